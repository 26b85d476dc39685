#include "core/tools/IdleRules.h"

#include "core/config/RuleSources.h"
#include "core/policy/PathRule.h"
#include "core/text/Validation.h"
#include "core/tools/ToolNames.h"
#include "core/tools/builtin/BuiltinTools.h"
#include "core/tools/skills/Skills.h"
#include "sandbox/SandboxSpec.h"
#include "sandbox/layout/Layout.h"
#include "sandbox/layout/Repository.h"

namespace paddock {

namespace {

struct PlacedRule {
    Rule rule;
    QString place;
    bool denies = false;
    bool binds = true; // false for another agent's
};

QList<PlacedRule> placedRules(const Settings &settings, const Config &config)
{
    QList<PlacedRule> rules;
    for (const QString key : {"allow", "deny"}) {
        const auto add = [&](const QStringList &texts, const QString &place, bool binds) {
            for (const QString &text : texts) {
                if (const auto rule = Rule::parse(text))
                    rules << PlacedRule{*rule, place, key == "deny", binds};
            }
        };
        add(key == "deny" ? settings.deny : settings.allow, {}, true);
        add(fromJson<QStringList>(config.section(key)), QString("%1: `%2`: ").arg(config.sourceOf(key), key),
            true);
        for (const QString &agent : config.section("agents").toObject().keys())
            add(fromJson<QStringList>(config.agent(agent).value(key)),
                QString("%1: `agents.%2.%3`: ").arg(config.sourceOf("agents", agent), agent, key),
                agent == settings.agent);
    }
    return rules;
}

QString sentenceFor(const PlacedRule &placed, const QString &fault, const QString &advice = {})
{
    return placed.place +
           QString("The rule %1 %2, so it never applies.%3").arg(placed.rule.text, fault, advice);
}

bool takesPattern(const Rule &rule, const Tool &tool)
{
    const Json inputs = tool.inputSchema["properties"];
    if (!rule.pattern || rule.pattern == "*" || inputs["path"].isObject())
        return true;
    const QString first = tool.inputSchema["required"][0].toString();
    const QList<Json> choices = inputs[first]["enum"].items();
    return !first.isEmpty() && (choices.isEmpty() || std::ranges::any_of(choices, [&](const Json &one) {
                                    return !one.isString() || Wildcard(*rule.pattern).matches(one.toString());
                                }));
}

// Empty when one of the tools can match.
QString patternFault(const PlacedRule &placed, const QList<Tool> &named)
{
    if (std::ranges::any_of(named, [&](const Tool &tool) { return takesPattern(placed.rule, tool); }))
        return {};
    return sentenceFor(placed, QString("has a pattern that no input of %1 can match").arg(named.first().name),
                       " Leave out the brackets to mean every call.");
}

QList<Tool> toolsNamedBy(const Rule &rule, const Config &config, QList<Tool> tools)
{
    const QList<Rule> meanings = meaningsOf(rule, config);
    tools.removeIf([&](const Tool &tool) {
        return std::ranges::none_of(meanings,
                                    [&](const Rule &one) { return namesTool(one.tool, tool.name); });
    });
    return tools;
}

QStringList serversNamedBy(const Rule &rule, const Config &config)
{
    const QString name = meaningsOf(rule, config).last().tool.toLower();
    QStringList servers = config.section("mcpServers").toObject().keys();
    servers.removeIf([&](const QString &server) {
        const QString prefix = mcpPrefix(server).toLower();
        return !Wildcard(name).mayMatchAfter(prefix) || (!name.contains('*') && !name.startsWith(prefix));
    });
    return servers;
}

class Reviewer {
public:
    Reviewer(const Settings &settings, const Config &config)
        : m_settings(settings), m_config(config), m_tools(builtinTools())
    {
        const QJsonObject anyText{{"required", QJsonArray{"text"}}};
        for (const QString &name : QStringList{"Skill", "JavaScript",
                                               config.section("scripts")["id"].toString("sandbox.runScript")})
            m_tools << Tool{.name = name, .inputSchema = anyText};
        const QJsonObject custom = config.section("customTools").toObject();
        for (const QString &name : custom.keys())
            m_tools << Tool{.name = name, .inputSchema = custom[name]["input"].toObject()};

        SandboxSpec spec{.driver = settings.driver,
                         .workspace = settings.workspace,
                         .mounts = settings.mounts,
                         .network = settings.network};
        configure(spec, config.section("drivers").toObject(), {});
        m_sandbox = describe(spec);
    }

    // Empty for a rule that can match.
    QString faultOf(const PlacedRule &placed) const
    {
        const Rule &rule = placed.rule;
        if (!serversNamedBy(rule, m_config).isEmpty())
            return {};
        const QList<Tool> named = toolsNamedBy(rule, m_config, m_tools);
        if (named.isEmpty())
            return faultOfName(placed);
        if (rule.domain() && placed.denies && placed.binds && named.first().name == "WebFetch" &&
            m_sandbox.network == Network::On)
            return placed.place + QString("The rule %1 does not bind commands while the network is `on`. Set "
                                          "`network` to `ask`, with a driver that limits it.")
                                      .arg(rule.text);
        const bool isAboutFiles =
            std::ranges::all_of(named, [](const Tool &tool) { return tool.needs == Needs::Files; });
        return isAboutFiles && rule.pattern ? faultOfPath(placed, *rule.pattern)
                                            : patternFault(placed, named);
    }

private:
    QString faultOfName(const PlacedRule &placed) const
    {
        const QString &name = placed.rule.tool;
        if (name.startsWith("mcp__", Qt::CaseInsensitive))
            return sentenceFor(
                placed, "names no server of `mcpServers`",
                didYouMean(name.section("__", 1, 1), m_config.section("mcpServers").toObject().keys()));
        return sentenceFor(placed, "names no tool", didYouMean(name, knownToolNames(m_config)));
    }

    QString faultOfPath(const PlacedRule &placed, const QString &pattern) const
    {
        if (pattern.startsWith('!'))
            return sentenceFor(placed, "starts with !, which makes no exception here");
        if (pattern.startsWith("file_path:"))
            return sentenceFor(placed, "has a label before its path", " Leave out `file_path:`.");
        if (!placed.binds || m_settings.workspace.isEmpty() || !m_sandbox.isolating)
            return {};
        static const QStringList system =
            QStringList(layout::systemFolders.begin(), layout::systemFolders.end())
            << "/dev" << "/proc" << "/tmp" << layout::homeInside;
        const QString tree = QString::fromStdString(layout::treeAround(m_sandbox.workspace.toStdString()));
        const PathRule rule(m_sandbox, pattern, placed.denies ? PathRule::Kind::Deny : PathRule::Kind::Allow);
        if (rule.reaches(system) || rule.reaches(skillFolders()) || (!tree.isEmpty() && rule.reaches({tree})))
            return {};
        if (!placed.denies && PathRule(m_sandbox, pattern, PathRule::Kind::Deny).reaches(system))
            return sentenceFor(
                placed, "is read as a plain path that the sandbox does not see",
                " Start a path of the workspace with ./, and elsewhere use no wildcard but *.");
        return sentenceFor(placed, "names a path outside all that the sandbox sees");
    }

    QStringList skillFolders() const
    {
        QStringList folders;
        for (const SkillSet skills = findPersonalSkills(m_config, m_settings);
             const Skill &skill : skills.byName)
            folders << skill.folder;
        return folders;
    }

    const Settings &m_settings;
    const Config &m_config;
    QList<Tool> m_tools;
    SandboxInfo m_sandbox;
};

} // namespace

QStringList idleRules(const Settings &settings, const Config &config)
{
    const Reviewer reviewer(settings, config);
    QStringList sentences;
    for (const PlacedRule &placed : placedRules(settings, config))
        sentences << reviewer.faultOf(placed);
    sentences.removeAll(QString());
    return sentences;
}

QStringList idleMcpRules(const Settings &settings, const Config &config, const QList<Tool> &mcpTools)
{
    const auto isRunning = [&](const QString &server) {
        return std::ranges::any_of(mcpTools, [prefix = mcpPrefix(server)](const Tool &tool) {
            return tool.name.startsWith(prefix);
        });
    };
    QStringList sentences;
    for (const PlacedRule &placed : placedRules(settings, config)) {
        if (!placed.binds || !placed.rule.tool.startsWith("mcp__", Qt::CaseInsensitive))
            continue;
        const QStringList servers = serversNamedBy(placed.rule, config);
        if (servers.isEmpty() || !std::ranges::all_of(servers, isRunning))
            continue;
        QStringList names;
        for (const Tool &tool : mcpTools)
            names << tool.name;
        const QList<Tool> named = toolsNamedBy(placed.rule, config, mcpTools);
        sentences << (named.isEmpty() ? sentenceFor(placed, "names no tool of that server",
                                                    didYouMean(placed.rule.tool, names))
                                      : patternFault(placed, named));
    }
    sentences.removeAll(QString());
    return sentences;
}

} // namespace paddock
