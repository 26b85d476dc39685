#include "ui/settings/Pages.h"

#include "core/config/ConfigFile.h"
#include "core/tools/skills/Skills.h"
#include "sandbox/SandboxSpec.h"
#include "sandbox/network/Addresses.h"
#include "ui/settings/EntryKinds.h"
#include "ui/settings/Fields.h"
#include "ui/settings/RowList.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QLabel>

namespace paddock {

namespace {

void fillSandboxPage(SettingsForm &form, Workbench &workbench)
{
    form.addHeading("New conversations",
                    "One that has begun keeps its own; click its sandbox in the status bar.");
    ValueEditor *driver =
        form.add("driver", "Driver", choiceEditor(driverChoices("Default: bwrap", form.initial())));
    form.add("drivers.container.image", "Image", textEditor("One that is already on this machine"));
    form.add("drivers.ssh.host", "Host", textEditor("user@host, or an alias of your ssh configuration"));
    form.add("drivers.ssh.workspace", "Folder there", textEditor("The same path as here"));
    form.add("drivers.kubernetes.image", "Image", textEditor("One that the cluster can pull"));
    form.add("drivers.kubernetes.context", "Context", textEditor("The current one of kubectl"));
    form.add("drivers.kubernetes.namespace", "Namespace", textEditor("That of the context"));
    showByKind(form, driver,
               {{"container", {"drivers.container"}},
                {"kubernetes", {"drivers.kubernetes"}},
                {"ssh", {"drivers.ssh"}}});
    form.add("network", "Network",
             choiceEditor(networkChoices("Default: ask in the window, off on the command line")));
    form.add("allowHosts", "Allowed hosts",
             listEditor("example.org, *.github.com or localhost:5432",
                        [](const QString &host) { return succeeded(parseDestination(host)); }));
    form.add("mounts", "Shared folders", mountsEditor());

    form.addHeading("Limits of a command");
    const QJsonObject defaults = toJson(Limits());
    const auto addLimit = [&](const QString &key, const QString &label, const QString &unit, qint64 scale) {
        form.add("limits." + key, label,
                 numberEditor(QString::number(defaults[key].toInteger() / scale), unit, scale));
    };
    addLimit("commandTimeoutMs", "Time", "seconds, unless the call gives its own", 1000);
    addLimit("outputCharacters", "Output", "characters of each stream, for the model", 1);
    addLimit("processes", "Processes", "at once", 1);
    addLimit("fileBytes", "File size", "MiB", 1 << 20);
    addLimit("workspaceBytes", "Workspace size", "GiB", 1 << 30);
    form.add("limits.memoryBytes", "Memory",
             numberEditor("2/3 of RAM", "GiB, of all commands together, with /tmp", 1 << 30));

    form.addHeading("Limits of a run");
    addRunLimitFields(form);
    form.addHeading(
        "Credentials",
        "Secrets that you can grant to a conversation's commands. Only where to find them is stored.");
    form.addWide(entriesEditor(workbench, credentialEntries()));
}

void fillApprovalsPage(SettingsForm &form, Workbench &)
{
    form.addHeading("New conversations");
    form.add("mode", "Mode", choiceEditor(modeChoices("Default: ask")));
    form.addHeading(
        "Rules for every conversation",
        "A rule is a tool's name, with a pattern for its path or command if you like. Every part of a "
        "compound command must be allowed. A deny rule wins, in any mode.");
    addRuleFields(form);
}

void fillToolsPage(SettingsForm &form, Workbench &workbench)
{
    form.addHeading("New conversations");
    addToolFields(form, form.initial());
    form.addHeading("Your own tools",
                    "A command, an HTTP request, a TypeScript function, or a question for you.");
    form.addWide(entriesEditor(workbench, customToolEntries()));
    form.addHeading("Context values",
                    "What those tools may be given for a run, such as a token. The values are never stored.");
    form.addWide(entriesEditor(workbench, contextEntries()));
}

void fillMcpPage(SettingsForm &form, Workbench &workbench)
{
    form.addHeading("Servers",
                    "Their tools are offered to the model beside Paddock's own. A server starts with a "
                    "conversation's first prompt, and its calls need approval like any other.");
    form.addWide(entriesEditor(workbench, mcpServerEntries()));
}

Task<Result<SkillSet>> skillsFor(Paths paths, QString folder)
{
    const auto config = Config::load(paths, folder, {});
    if (!config)
        co_return fail(config.error());
    const Settings settings{.workspace = folder};
    SkillSet skills = findPersonalSkills(*config, settings);
    if (!folder.isEmpty())
        skills = co_await withProjectSkills(skills, *config, settings, {folder});
    co_return skills;
}

void fillSkillsPage(SettingsForm &form, Workbench &workbench)
{
    form.addHeading("Instructions", "Added to every system prompt, as is a project's AGENTS.md.");
    form.add("instructions", "Yours",
             proseEditor("Such as: answer briefly, and never add dependencies unasked."));
    form.addHeading("Skills",
                    "Each is a folder with a SKILL.md, in .agents/skills or .claude/skills of your home "
                    "folder or the project. The model sees their descriptions, and loads one when it fits.");
    ValueEditor *folders = form.add("skills", "More folders", foldersEditor());
    auto *found = named(new RowList, "foundSkills", "Skills found");
    QLabel *note = named(wrappedLabel({}, Role::Muted), "skillsNote", "About the skills found");
    form.addWide(found);
    form.addWide(note);

    const auto list = [&workbench, found, note] {
        workbench.core().inEngine(
            [folder = workbench.folder()](Engine &engine) { return skillsFor(engine.paths(), folder); },
            found,
            [found, note](const Result<SkillSet> &result) {
                const SkillSet skills = result ? *result : SkillSet{{}, {result.error().message}};
                QList<SettingRow> rows;
                for (const Skill &skill : skills.byName)
                    rows << SettingRow{skill.name, skill.description};
                found->setRows(rows);
                note->setText(rows.isEmpty() && skills.problems.isEmpty()
                                  ? "No skills yet. Those found will be listed here."
                                  : skills.problems.join('\n'));
            });
    };
    // Queued, so that it follows the save.
    QObject::connect(folders, &ValueEditor::edited, found, list, Qt::QueuedConnection);
    list();
}

void fillAgentsPage(SettingsForm &form, Workbench &workbench)
{
    form.addHeading("Named agents",
                    "An agent is a prompt, a model, tools, a mode and a sandbox under one name. Choose "
                    "it below the composer, or with --agent.");
    form.addWide(entriesEditor(workbench, agentEntries()));
    form.addHeading("New conversations");
    form.add("agent", "Agent", changingChoiceEditor([paths = workbench.paths()] {
                 return agentChoices(readUserConfig(paths).value_or(QJsonObject()));
             }));
}

QWidget *settingsPage(Workbench &workbench, void (*fill)(SettingsForm &, Workbench &))
{
    const auto values = readUserConfig(workbench.paths());
    if (!values)
        return named(new EmptyState("warning", "The configuration cannot be read",
                                    values.error().message + " Mend the file, then open Settings again."),
                     "brokenConfig", "Problem");
    auto *form = new SettingsForm(*values);
    fill(*form, workbench);
    form->saveEditsTo(workbench);
    return form;
}

} // namespace

void addSettingsPages(Workbench &workbench)
{
    const auto add = [&workbench](SettingsPage page, void (*fill)(SettingsForm &, Workbench &)) {
        page.create = [&workbench, fill] { return settingsPage(workbench, fill); };
        workbench.frame().addSettingsPage(page);
    };
    add({"sandbox", "Sandbox", "sandbox", 20}, fillSandboxPage);
    add({"approvals", "Approvals", "shield", 30}, fillApprovalsPage);
    add({"tools", "Tools", "tool", 40}, fillToolsPage);
    add({"mcp", "MCP servers", "plug", 50}, fillMcpPage);
    add({"skills", "Skills", "skill", 60}, fillSkillsPage);
    add({"agents", "Agents", "user", 70}, fillAgentsPage);
}

} // namespace paddock
