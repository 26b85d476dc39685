#include "core/tools/ToolNames.h"

#include "core/policy/Rule.h"
#include "core/tools/Validation.h"
#include "core/tools/builtin/BuiltinTools.h"
#include "core/tools/custom/CustomTools.h"

namespace paddock {

namespace {

bool meansSomeTool(const QString &name, const Config &config)
{
    QStringList names = knownToolNames(config);
    names << "sandbox.runScript" << config.section("scripts")["id"].toString();
    return name.contains('*') || name.startsWith("mcp__", Qt::CaseInsensitive) ||
           std::ranges::any_of(
               names, [&](const QString &known) { return !known.isEmpty() && namesTool(name, Tool{known}); });
}

} // namespace

QStringList builtinToolNames()
{
    static const QStringList names = [] {
        QStringList found;
        for (const Tool &tool : builtinTools())
            found << tool.name;
        return found << "Skill" << "JavaScript";
    }();
    return names;
}

QStringList knownToolNames(const Config &config)
{
    return builtinToolNames() + config.section("customTools").toObject().keys();
}

Result<> checkToolNames(const QStringList &names, const Config &config)
{
    for (const QString &name : names) {
        if (!meansSomeTool(name, config))
            return fail(
                QString("There is no tool \"%1\".%2 The tools are: %3.")
                    .arg(name, didYouMean(name, knownToolNames(config)), knownToolNames(config).join(", ")),
                Error::Kind::Usage);
    }
    return {};
}

QStringList idleRules(const QStringList &rules, const Config &config)
{
    QStringList sentences;
    for (const QString &text : rules) {
        if (const auto rule = Rule::parse(text); rule && !meansSomeTool(rule->tool, config))
            sentences << QString("The rule %1 names no tool, so it never applies.%2")
                             .arg(text, didYouMean(rule->tool, knownToolNames(config)));
    }
    return sentences;
}

Result<QStringList> checkToolsOf(const Config &config)
{
    QStringList warnings;
    const auto checkOwner = [&](const QJsonValue &owner, const QString &agent) -> Result<> {
        const auto placeOf = [&](const QString &key) {
            return agent.isEmpty()
                       ? QString("%1: `%2`: ").arg(config.sourceOf(key), key)
                       : QString("%1: `agents.%2.%3`: ").arg(config.sourceOf("agents", agent), agent, key);
        };
        for (const char *key : {"allow", "deny"}) {
            for (const QString &sentence : idleRules(fromJson<QStringList>(owner[key]), config))
                warnings << placeOf(key) + sentence;
        }
        return checkToolNames(fromJson<QStringList>(owner["tools"]), config)
            .map_error(
                [&](const Error &error) { return Error{placeOf("tools") + error.message, error.kind}; });
    };
    Result<> checked = config.settingsFor({})
                           .and_then([&](const Settings &) { return checkCustomTools(config); })
                           .and_then([&] { return checkOwner(config.values(), {}); });
    for (const QString &agent : config.section("agents").toObject().keys())
        checked = checked.and_then([&] { return checkOwner(config.agent(agent), agent); });
    return checked.map([&] { return warnings; });
}

} // namespace paddock
