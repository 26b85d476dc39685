#include "core/policy/Policy.h"

#include "core/policy/BashRules.h"
#include "core/policy/PathRule.h"

#include <QUrl>

namespace paddock {

namespace {

using Action = Verdict::Action;

QStringList patternsFor(const QString &tool, const QList<Rule> &rules, const SandboxInfo &sandbox,
                        PathRule::Kind kind)
{
    QStringList patterns;
    for (const Rule &rule : rulesNaming(rules, tool)) {
        if (rule.pattern && !sandbox.workspace.isEmpty())
            patterns += PathRule(sandbox, *rule.pattern, kind).sandboxPatterns();
    }
    patterns.removeDuplicates();
    return patterns;
}

struct JudgedCall : CallFacts {
    const SandboxInfo &sandbox;

    bool isCommand() const { return shape.kind == CallKind::Command; }

    // As the rules for commands read it.
    QJsonObject commandInput() const
    {
        QJsonObject own = input;
        own["command"] = subject;
        return own;
    }

    // Those that name the tool count as rules of its kind.
    QList<Rule> forKind(QList<Rule> rules) const
    {
        for (Rule &rule : rules) {
            if (!shape.ownTool().isEmpty() && !namesTool(rule.tool, shape.ownTool()) &&
                namesTool(rule.tool, name))
                rule.tool = shape.ownTool();
        }
        return rules;
    }
    QString ruledAs() const { return shape.ownTool().isEmpty() ? name : shape.ownTool(); }

    bool matches(const Rule &rule, PathRule::Kind kind) const
    {
        if (!rule.pattern)
            return true;
        if (path)
            return PathRule(sandbox, *rule.pattern, kind).matches(RulePath(sandbox, *path));
        return Wildcard(*rule.pattern).matches(subject) ||
               (rule.domain() && rule.namesHost(QUrl(subject).host()));
    }

    std::optional<Verdict> denial(const QList<Rule> &deny) const
    {
        if (deny.isEmpty())
            return std::nullopt;
        if (isCommand())
            return denialOfCommand(deny, sandbox, commandInput());
        for (const Rule &rule : rulesNaming(deny, ruledAs())) {
            if (matches(rule, PathRule::Kind::Deny))
                return deniedBy(rule);
        }
        if (!path || needs == Needs::Nothing)
            return std::nullopt;
        if (auto denial = effect == Effect::Reads ? std::nullopt : denialOfPath(deny, sandbox, *path, true))
            return denial;
        // Any other tool that changes a file may also tell what is in it.
        return shape.kind == CallKind::Write ? std::nullopt : denialOfPath(deny, sandbox, *path, false);
    }

    Verdict allowance(const QList<Rule> &allow) const
    {
        if (isCommand())
            return allowanceOfCommand(allow, sandbox, commandInput());
        for (const Rule &rule : rulesNaming(allow, ruledAs())) {
            if (matches(rule, PathRule::Kind::Allow))
                return {Action::Allow, "rule " + rule.text};
        }
        QString suggestion = Rule::parse(ruledAs()) ? ruledAs() : wireName(name);
        if (shape.kind == CallKind::Fetch)
            suggestion += "(domain:" + QUrl(subject).host() + ')';
        if (path && needs == Needs::Files) {
            const QString pattern = RulePath(sandbox, *path).suggestedPattern(false);
            if (pattern.isEmpty())
                return {};
            suggestion += '(' + pattern + ')';
        }
        return {.rules = {suggestion}};
    }

    // Empty when the mode lets it run.
    QString whyModeAsks(Mode mode) const
    {
        if (mode == Mode::AllowAll || effect == Effect::Reads || effect == Effect::Script || asksPerson)
            return {};
        if (effect == Effect::Outside)
            return "This call reaches outside the sandbox.";
        if (mode != Mode::Auto && (mode != Mode::Edits || needs != Needs::Files))
            return needs == Needs::Commands ? "Commands need your approval in this mode."
                                            : "Changes need your approval in this mode.";
        if (!sandbox.isolating)
            return QString("The %1 driver does not isolate this call from your machine.").arg(sandbox.driver);
        if (needs == Needs::Commands && sandbox.network == Network::On)
            return "The network is on, so this could reach outside the sandbox.";
        return {};
    }
};

// The strictest of the verdicts on its files.
Verdict decideOnPatch(Rules rules, const SandboxInfo &sandbox, const QString &tool,
                      const QList<CallFacts> &changes)
{
    for (QList<Rule> *list : {&rules.allow, &rules.deny}) {
        for (const Rule &rule : rulesNaming(*list, tool))
            *list << Rule{rule.text, "Edit", rule.pattern} << Rule{rule.text, "Write", rule.pattern};
    }
    Verdict strictest{Action::Allow};
    QStringList missing;
    for (const CallFacts &change : changes) {
        const Verdict verdict = decide(rules, sandbox, change);
        if (verdict.action == Action::Ask)
            missing += verdict.rules.isEmpty() ? QStringList{QString()} : verdict.rules;
        if (verdict.action >= strictest.action)
            strictest = verdict;
    }
    missing.removeDuplicates();
    strictest.rules = missing.contains(QString()) ? QStringList() : missing;
    return strictest;
}

} // namespace

Verdict decide(const Rules &rules, const SandboxInfo &sandbox, const CallFacts &facts)
{
    if (const auto changes =
            facts.shape.kind == CallKind::Patch ? changesOfPatch(facts.subject) : QList<CallFacts>();
        !changes.isEmpty())
        return decideOnPatch(rules, sandbox, facts.name, changes);
    const JudgedCall call{facts, sandbox};
    const QString byMode = "mode " + nameOf(rules.mode);

    auto denial = call.denial(call.forKind(rules.deny));
    if (denial && denial->action == Action::Deny)
        return *denial;
    if (rules.mode == Mode::ReadOnly && call.effect != Effect::Reads && call.effect != Effect::Script)
        return {Action::Deny, byMode,
                QString("The mode is read-only, and %1 can change things. Say what you would do instead.")
                    .arg(facts.name)};
    if (denial && rules.mode == Mode::AllowAll) // nobody is asked in this mode, and deny rules hold
        return {Action::Deny, denial->by,
                denial->reason + " Write it out as plain commands, or leave that part out."};
    if (denial)
        return *denial;

    const QString reason = call.whyModeAsks(rules.mode);
    if (reason.isEmpty())
        return {Action::Allow, byMode};
    Verdict verdict = call.allowance(call.forKind(rules.allow));
    if (verdict.action == Action::Ask) {
        verdict.by = byMode;
        if (verdict.reason.isEmpty())
            verdict.reason = reason;
    }
    return verdict;
}

std::function<bool(const QString &path)> unsearchedPaths(const Rules &rules, const SandboxInfo &sandbox)
{
    QList<PathRule> denied;
    for (const Rule &rule : rulesNaming(rules.deny, "Read") + rulesNaming(rules.deny, "Grep")) {
        if (rule.pattern)
            denied.emplace_back(sandbox, *rule.pattern, PathRule::Kind::Deny);
    }
    return [denied, sandbox](const QString &path) {
        return std::ranges::any_of(
            denied, [&](const PathRule &rule) { return rule.matches(RulePath(sandbox, path)); });
    };
}

QStringList unreadablePatterns(const Rules &rules, const SandboxInfo &sandbox)
{
    return patternsFor("Read", rules.deny, sandbox, PathRule::Kind::Deny);
}

QStringList revealedPatterns(const Rules &rules, const SandboxInfo &sandbox)
{
    return patternsFor("Read", rules.allow, sandbox, PathRule::Kind::Reveal);
}

QStringList unsavedPatterns(const Rules &rules, const SandboxInfo &sandbox)
{
    return patternsFor("Write", rules.allow, sandbox, PathRule::Kind::Reveal);
}

std::optional<Verdict> denialOfHost(const Rules &rules, const QString &host)
{
    for (const Rule &rule : rulesNaming(rules.deny, "WebFetch")) {
        if (rule.namesHost(host))
            return deniedBy(rule);
    }
    return std::nullopt;
}

std::optional<Verdict> allowanceOfFetch(const Rules &rules, const QString &host, bool isPublic)
{
    for (const Rule &rule : rulesNaming(rules.allow, "WebFetch")) {
        if (rule.pattern ? rule.namesHost(host) && (isPublic || !rule.pattern->contains('*')) : isPublic)
            return Verdict{Action::Allow, "rule " + rule.text};
    }
    return std::nullopt;
}

Result<> checkRule(const QString &rule)
{
    return succeeded(Rule::parse(rule));
}

} // namespace paddock
