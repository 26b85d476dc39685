#include "core/tools/ToolNames.h"

#include "core/policy/Rule.h"
#include "core/text/Validation.h"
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
               names, [&](const QString &known) { return !known.isEmpty() && namesTool(name, known); });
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

bool mayBeReplaced(const QString &name)
{
    return QStringList{"Agent", "WebFetch", "apply_patch"}.contains(name, Qt::CaseInsensitive);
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

Result<> checkToolsOf(const Config &config)
{
    const auto checkOwner = [&](const QJsonValue &owner, const QString &agent) {
        const QString place =
            agent.isEmpty() ? config.sourceOf("tools") + ": `tools`: "
                            : QString("%1: `agents.%2.tools`: ").arg(config.sourceOf("agents", agent), agent);
        return checkToolNames(fromJson<QStringList>(owner["tools"]), config)
            .map_error([&](const Error &error) { return Error{place + error.message, error.kind}; });
    };
    Result<> checked = config.settingsFor({})
                           .and_then([&](const Settings &) { return checkCustomTools(config); })
                           .and_then([&] { return checkOwner(config.values(), {}); });
    for (const QString &agent : config.section("agents").toObject().keys())
        checked = checked.and_then([&] { return checkOwner(config.agent(agent), agent); });
    return checked;
}

} // namespace paddock
