#include "core/policy/Policy.h"

#include "core/policy/BashRules.h"
#include "core/policy/PathRule.h"
#include "core/policy/RuleSources.h"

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

struct JudgedCall {
    const SandboxInfo &sandbox;
    const Tool &tool;
    const QJsonObject &input;
    Effect effect;

    bool isCommand() const { return tool.name == "Bash"; }
    bool hasPath() const { return tool.inputSchema["properties"]["path"].isObject(); }
    QString path() const { return input["path"].toString(); }

    // What a pattern is matched against, for a tool that has neither a command nor a path.
    QString subject() const
    {
        const QJsonValue value = input[tool.inputSchema["required"][0].toString()];
        return value.isString() ? value.toString() : QString(jsonText(value));
    }

    bool matches(const Rule &rule, PathRule::Kind kind) const
    {
        if (!rule.pattern)
            return true;
        if (hasPath())
            return PathRule(sandbox, *rule.pattern, kind).matches(RulePath(sandbox, path()));
        return Wildcard(*rule.pattern).matches(subject()) ||
               (rule.domain() && rule.namesHost(QUrl(subject()).host()));
    }

    std::optional<Verdict> denial(const QList<Rule> &deny) const
    {
        if (deny.isEmpty())
            return std::nullopt;
        if (isCommand())
            return denialOfCommand(deny, sandbox, input);
        for (const Rule &rule : rulesNaming(deny, tool.name)) {
            if (matches(rule, PathRule::Kind::Deny))
                return deniedBy(rule);
        }
        if (!hasPath() || tool.needs == Needs::Nothing)
            return std::nullopt;
        if (auto denial = effect == Effect::Reads ? std::nullopt : denialOfPath(deny, sandbox, path(), true))
            return denial;
        // Any other tool that changes a file may also tell what is in it.
        return tool.name == "Write" ? std::nullopt : denialOfPath(deny, sandbox, path(), false);
    }

    Verdict allowance(const QList<Rule> &allow) const
    {
        if (isCommand())
            return allowanceOfCommand(allow, sandbox, input);
        for (const Rule &rule : rulesNaming(allow, tool.name)) {
            if (matches(rule, PathRule::Kind::Allow))
                return {Action::Allow, "rule " + rule.text};
        }
        QString suggestion = Rule::parse(tool.name) ? tool.name : tool.wireName();
        if (hasPath() && tool.needs == Needs::Files) {
            const QString pattern = RulePath(sandbox, path()).suggestedPattern(false);
            if (pattern.isEmpty())
                return {};
            suggestion += '(' + pattern + ')';
        }
        return {.rules = {suggestion}};
    }

    // Empty when the mode lets it run.
    QString whyModeAsks(Mode mode) const
    {
        if (mode == Mode::AllowAll || effect == Effect::Reads || effect == Effect::Script || !tool.execute)
            return {};
        if (effect == Effect::Outside)
            return "This call reaches outside the sandbox.";
        if (mode != Mode::Auto)
            return tool.needs == Needs::Commands ? "Commands need your approval in this mode."
                                                 : "Changes need your approval in this mode.";
        if (!sandbox.isolating)
            return QString("The %1 driver does not isolate this call from your machine.").arg(sandbox.driver);
        if (tool.needs == Needs::Commands && sandbox.network == Network::On)
            return "The network is on, so this could reach outside the sandbox.";
        return {};
    }
};

} // namespace

Verdict decide(const Settings &settings, const Config &config, const SandboxInfo &sandbox, const Tool &tool,
               const QJsonObject &input)
{
    const JudgedCall call{sandbox, tool, input, tool.effectOf ? tool.effectOf(input) : tool.effect};
    const QString byMode = "mode " + nameOf(settings.mode);

    auto denial = call.denial(denyRules(settings, config));
    if (denial && denial->action == Action::Deny)
        return *denial;
    if (settings.mode == Mode::ReadOnly && call.effect != Effect::Reads && call.effect != Effect::Script)
        return {Action::Deny, byMode,
                QString("The mode is read-only, and %1 can change things. Say what you would do instead.")
                    .arg(tool.name)};
    if (denial && settings.mode == Mode::AllowAll) // nobody is asked in this mode, and deny rules hold
        return {Action::Deny, denial->by,
                denial->reason + " Write it out as plain commands, or leave that part out."};
    if (denial)
        return *denial;

    const QString reason = call.whyModeAsks(settings.mode);
    if (reason.isEmpty())
        return {Action::Allow, byMode};
    Verdict verdict = call.allowance(allowRules(settings, config));
    if (verdict.action == Action::Ask) {
        verdict.by = byMode;
        if (verdict.reason.isEmpty())
            verdict.reason = reason;
    }
    return verdict;
}

std::function<bool(const QString &path)> unsearchedPaths(const Settings &settings, const Config &config,
                                                         const SandboxInfo &sandbox)
{
    const QList<Rule> deny = denyRules(settings, config);
    QList<PathRule> rules;
    for (const Rule &rule : rulesNaming(deny, "Read") + rulesNaming(deny, "Grep")) {
        if (rule.pattern)
            rules.emplace_back(sandbox, *rule.pattern, PathRule::Kind::Deny);
    }
    return [rules, sandbox](const QString &path) {
        return std::ranges::any_of(
            rules, [&](const PathRule &rule) { return rule.matches(RulePath(sandbox, path)); });
    };
}

QStringList unreadablePatterns(const Settings &settings, const Config &config, const SandboxInfo &sandbox)
{
    return patternsFor("Read", denyRules(settings, config), sandbox, PathRule::Kind::Deny);
}

QStringList revealedPatterns(const Settings &settings, const Config &config, const SandboxInfo &sandbox)
{
    return patternsFor("Read", allowRules(settings, config), sandbox, PathRule::Kind::Reveal);
}

QStringList unsavedPatterns(const Settings &settings, const Config &config, const SandboxInfo &sandbox)
{
    return patternsFor("Write", allowRules(settings, config), sandbox, PathRule::Kind::Reveal);
}

std::optional<Verdict> denialOfHost(const Settings &settings, const Config &config, const QString &host)
{
    for (const Rule &rule : rulesNaming(denyRules(settings, config), "WebFetch")) {
        if (rule.namesHost(host))
            return deniedBy(rule);
    }
    return std::nullopt;
}

Result<> checkRule(const QString &rule)
{
    return Rule::parse(rule).map([](const Rule &) {});
}

} // namespace paddock
