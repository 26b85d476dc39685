#pragma once

#include "core/config/Config.h"
#include "core/tools/Tool.h"

namespace paddock {

struct Verdict {
    enum class Action { Allow, Ask, Deny };

    Action action = Action::Ask;
    QString by;        // such as "mode ask" or "rule Bash(git status *)"
    QString reason;    // one sentence, for the person asked or the model denied
    QStringList rules; // when asking: what "always allow" would add
};

// Weighs the mode and the rules of the thread and the configuration. The strictest wins.
Verdict decide(const Settings &settings, const Config &config, const SandboxInfo &sandbox, const Tool &tool,
               const QJsonObject &input);

// Tells which files the deny rules keep out of a search that starts above them.
std::function<bool(const QString &path)> unsearchedPaths(const Settings &settings, const Config &config,
                                                         const SandboxInfo &sandbox);

// What Read(...) deny rules keep from every program, as absolute patterns for layout::PathPatterns::covers().
QStringList unreadablePatterns(const Settings &settings, const Config &config, const SandboxInfo &sandbox);
// Likewise, the files whose secrets Read(...) allow rules let through.
QStringList revealedPatterns(const Settings &settings, const Config &config, const SandboxInfo &sandbox);

// Likewise, the files that Write(...) and Edit(...) allow rules let calls change though no snapshot holds
// them.
QStringList unsavedPatterns(const Settings &settings, const Config &config, const SandboxInfo &sandbox);

// The WebFetch(domain:...) deny rule that keeps commands from a host.
std::optional<Verdict> denialOfHost(const Settings &settings, const Config &config, const QString &host);

// Checks the form of one rule.
Result<> checkRule(const QString &rule);

} // namespace paddock
