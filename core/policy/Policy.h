#pragma once

#include "core/policy/CallFacts.h"
#include "core/policy/Mode.h"
#include "core/policy/Rule.h"
#include "sandbox/SandboxInfo.h"

namespace paddock {

struct Rules {
    Mode mode = Mode::Ask;
    QList<Rule> allow;
    QList<Rule> deny;
};

struct Verdict {
    enum class Action { Allow, Ask, Deny };

    Action action = Action::Ask;
    QString by;        // such as "mode ask" or "rule Bash(git status *)"
    QString reason;    // one sentence, for the person asked or the model denied
    QStringList rules; // when asking: what "always allow" would add
};

// Weighs the mode and the rules. The strictest wins.
Verdict decide(const Rules &rules, const SandboxInfo &sandbox, const CallFacts &facts);

// Tells which files the deny rules keep out of a search that starts above them.
std::function<bool(const QString &path)> unsearchedPaths(const Rules &rules, const SandboxInfo &sandbox);

// What Read(...) deny rules keep from every program, as absolute patterns for layout::PathPatterns::covers().
QStringList unreadablePatterns(const Rules &rules, const SandboxInfo &sandbox);
// Likewise, the files whose secrets Read(...) allow rules let through.
QStringList revealedPatterns(const Rules &rules, const SandboxInfo &sandbox);

// Likewise, the files that Write(...) and Edit(...) allow rules let calls change though no snapshot holds
// them.
QStringList unsavedPatterns(const Rules &rules, const SandboxInfo &sandbox);

// The WebFetch(domain:...) deny rule that keeps commands from a host.
std::optional<Verdict> denialOfHost(const Rules &rules, const QString &host);

// The allow rule that lets WebFetch, and no command, reach a host. A private one must be named in full.
std::optional<Verdict> allowanceOfFetch(const Rules &rules, const QString &host, bool isPublic);

// Checks the form of one rule.
Result<> checkRule(const QString &rule);

} // namespace paddock
