#include "ui/composer/Commands.h"

#include "core/engine/Session.h"
#include "core/tools/skills/Skills.h"
#include "ui/workbench/AgentWatch.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

namespace {

const QList<SlashCommand> &ownCommands()
{
    static const QList<SlashCommand> commands{
        {"attempts", "Try a prompt in several copies at once", "attemptPrompt"},
        {"changes", "Show what has changed", "showChanges"},
        {"check", "Set the command that decides whether the work is done", "editCheck"},
        {"commit", "Commit, push, and open a pull request", "commitChanges"},
        {"compact", "Summarise the conversation to free up context", "compactNow"},
        {"fork", "Go on in a thread of its own", "forkThread"},
        {"model", "Choose a model or an agent", "chooseModel"},
        {"new", "Start a new task", "newConversation"},
        {"undo", "Take back the last run's changes", "undoChanges"}};
    return commands;
}

// A remote sandbox is not started just for this.
Task<QList<SlashCommand>> skillsOf(Session &session)
{
    const Settings settings = session.state.settings();
    const Config config = session.state.config();
    const SandboxInfo info = session.workspace.sandbox.info();
    const WorkspaceReader reader{session.workspace.sandbox.isFilling() ? settings.origin : info.workspace,
                                 info.shownWorkspace(),
                                 info.remote ? session.workspace.sandbox.running() : nullptr};
    SkillSet skills = findPersonalSkills(config, settings);
    if (!info.remote || reader.remote)
        skills = co_await withProjectSkills(skills, config, settings, reader);
    QList<SlashCommand> commands;
    for (const Skill &skill : std::as_const(skills.byName))
        commands.append({skill.name, skill.description});
    co_return commands;
}

} // namespace

void findSlashCommands(Workbench &workbench, std::function<void(const QList<SlashCommand> &)> found)
{
    workbench.inSession([](Session &session) { return skillsOf(session); }, &workbench,
                        [&workbench, found = std::move(found)](const Result<QList<SlashCommand>> &skills) {
                            QList<SlashCommand> all = skills.value_or(QList<SlashCommand>()) + ownCommands();
                            for (const AgentOffer::Command &command :
                                 AgentWatch::of(workbench).offer().commands)
                                all.append({command.name, command.description});
                            QList<SlashCommand> distinct;
                            for (const SlashCommand &command : std::as_const(all)) {
                                if (std::ranges::count(distinct, command.name, &SlashCommand::name) == 0)
                                    distinct.append(command);
                            }
                            found(distinct);
                        });
}

bool isPaddocksCommand(const QString &prompt)
{
    return std::ranges::any_of(ownCommands(),
                               [&](const SlashCommand &own) { return prompt.trimmed() == '/' + own.name; });
}

} // namespace paddock
