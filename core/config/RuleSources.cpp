#include "core/config/RuleSources.h"
#include "core/config/OutsideAgents.h"

namespace paddock {

namespace {

QString notebooksIn(const QString &pattern)
{
    if (pattern.endsWith("**"))
        return pattern + "/*.ipynb";
    if (pattern.endsWith('/'))
        return pattern + "**/*.ipynb";
    return pattern.endsWith('*') ? pattern + ".ipynb" : pattern;
}

// Paddock's own sources of rules have checked their form.
QList<Rule> gatherRules(const QStringList &own, const Settings &settings, const Config &config,
                        const char *key)
{
    QList<Rule> rules;
    for (const QString &text : own + fromJson<QStringList>(config.agent(settings.agent).value(key)) +
                                   fromJson<QStringList>(config.section(key))) {
        if (const auto rule = Rule::parse(text))
            rules += meaningsOf(*rule, config);
    }
    return rules;
}

} // namespace

QList<Rule> meaningsOf(const Rule &rule, const Config &config)
{
    static const QHash<QString, QStringList> alsoMeans{{"askuserquestion", {"Ask"}},
                                                       {"edit", {"Write"}},
                                                       {"glob", {"List"}},
                                                       {"ls", {"List"}},
                                                       {"multiedit", {"Edit", "Write"}},
                                                       {"notebookedit", {"Edit", "Write"}},
                                                       {"task", {"Agent"}}};
    QList<Rule> meanings{rule};
    if (config.section("customTools").toObject().keys().contains(rule.tool, Qt::CaseInsensitive))
        return meanings;
    const QString name = rule.tool.toLower();
    for (const QString &tool : alsoMeans.value(name))
        meanings << Rule{rule.text, tool,
                         name == "notebookedit" ? notebooksIn(rule.pattern.value_or("**")) : rule.pattern};
    if (name == "skill" && rule.pattern && (rule.pattern->endsWith(" *") || rule.pattern->endsWith(":*")))
        meanings << Rule{rule.text, rule.tool, rule.pattern->chopped(2)};
    if (!name.startsWith("mcp__"))
        return meanings;
    for (const QString &server : config.section("mcpServers").toObject().keys()) {
        const QString prefix = mcpPrefix(server);
        for (const QString &spelling : {"mcp__" + server.toLower(), prefix.chopped(2).toLower()}) {
            if (name == spelling || name == spelling + "__*")
                return meanings << Rule{rule.text, prefix + '*', rule.pattern};
        }
    }
    return meanings;
}

Rules rulesOf(const Settings &settings, const Config &config)
{
    const bool isClaudeCode = outsideAgentOf(settings.model) == outsideAgentNamed("claude-code");
    return {settings.mode, gatherRules(settings.allow, settings, config, "allow"),
            gatherRules(isClaudeCode ? settings.deny + config.claudeCodeDenies() : settings.deny, settings,
                        config, "deny")};
}

QString mcpPrefix(const QString &server)
{
    return wireName("mcp__" + server) + "__";
}

} // namespace paddock
