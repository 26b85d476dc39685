#include "ui/settings/Fields.h"

#include "core/config/InsideAgents.h"
#include "core/policy/Policy.h"
#include "core/tools/ToolNames.h"
#include "sandbox/SandboxSpec.h"
#include "ui/composer/ModePicker.h"

namespace paddock {

QList<ValueChoice> modeChoices(const QString &unset)
{
    QList<ValueChoice> choices{{"", unset}};
    for (const Mode mode : {Mode::ReadOnly, Mode::Ask, Mode::Edits, Mode::Auto, Mode::AllowAll})
        choices << ValueChoice{nameOf(mode), describeMode(mode)};
    return choices;
}

QList<ValueChoice> networkChoices(const QString &unset)
{
    return {{"", unset}, {"off", "Off"}, {"ask", "Ask for each host"}, {"on", "On"}};
}

QList<ValueChoice> driverChoices(const QString &unset, const QJsonObject &config)
{
    static const QHash<QString, QString> meanings{{"bwrap", "isolated with bubblewrap"},
                                                  {"local", "no isolation"},
                                                  {"files", "file tools only, no commands"},
                                                  {"container", "in Podman or Docker"},
                                                  {"ssh", "on another machine"},
                                                  {"kubernetes", "commands in a pod"}};
    QList<ValueChoice> choices{{"", unset}};
    for (const QString &name : driverNames(config["drivers"].toObject()))
        choices << ValueChoice{name, name + ": " + meanings.value(name, "your own driver")};
    return choices;
}

QList<ValueChoice> agentChoices(const QJsonObject &config)
{
    QList<ValueChoice> choices{{"", "None"}};
    QJsonObject agents = installedAgentPresets();
    for (const QString &name : config["agents"].toObject().keys())
        agents[name] = config["agents"][name];
    for (const QString &name : agents.keys()) {
        const QString description = agents.value(name)["description"].toString().simplified();
        choices << ValueChoice{name, description.isEmpty() ? name : name + ": " + description.left(80)};
    }
    return choices;
}

void addToolFields(SettingsForm &form, const QJsonObject &config, std::function<bool(const QString &)> usable)
{
    QStringList names = builtinToolNames() + config["customTools"].toObject().keys();
    names.removeDuplicates();
    for (const QString &server : config["mcpServers"].toObject().keys())
        names << "mcp__" + server + "__*";
    form.add("tools", "Active tools", toolsEditor(names, std::move(usable)));
    form.add("scriptOnly", "", flagEditor("Offer them only through one script tool"));
}

void addRuleFields(SettingsForm &form)
{
    form.add("allow", "Allow", listEditor("Edit(src/**) or Bash(git status *)", checkRule));
    form.add("deny", "Deny", listEditor("Read(.env) or Bash(git push *)", checkRule));
}

void addRunLimitFields(SettingsForm &form)
{
    form.add("maxSteps", "Steps", numberEditor(QString::number(Settings().maxSteps), "model requests"));
    form.add("maxTokens", "Tokens", numberEditor("No limit"));
    form.add("maxCost", "Cost", numberEditor("No limit", "US dollars", 0));
}

void showByKind(SettingsForm &form, ValueEditor *kind, const QMap<QString, QStringList> &keysOfKind)
{
    const auto update = [&form, kind, keysOfKind] {
        const QStringList shown = keysOfKind.value(kind->value()->toString());
        for (const QStringList &keys : keysOfKind) {
            for (const QString &key : keys)
                form.setShown(key, shown.contains(key));
        }
    };
    QObject::connect(kind, &ValueEditor::edited, &form, update);
    update();
}

} // namespace paddock
