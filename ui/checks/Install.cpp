#include "ui/checks/CheckDialogs.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Panes.h"
#include "ui/workbench/Workbench.h"

#include <QAction>
#include <QToolButton>

namespace paddock {

namespace {

StatusLook lookOfCheck(const Workbench &workbench)
{
    const QString &command = workbench.currentThread().settings.check;
    const std::optional<event::Checked> &verdict = workbench.timeline().verdict();
    if (command.isEmpty())
        return {"No check", "flask"};
    if (workbench.activity().kind == Activity::Kind::Check)
        return {"Checking", "running", Color::Accent};
    if (!verdict || verdict->command != command)
        return {"Not checked", "flask", Color::Accent};
    if (!verdict->ok)
        return {"Failed", "failed", Color::Danger};
    return verdict->mayBeWeakened() ? StatusLook{"Passed, tests changed", "warning", Color::Warning}
                                    : StatusLook{"Passed", "done", Color::Success};
}

} // namespace

void installChecks(Workbench &workbench)
{
    Frame &frame = workbench.frame();
    QAction *edit = frame.addCommand({"editCheck", "Check…", Menu::Run, "Ctrl+Alt+V", "flask"},
                                     [&workbench] { askForCheck(workbench); });
    QObject::connect(&workbench.requests(), &Requests::bisect, &workbench,
                     [&workbench](const QString &command) { showBisect(workbench, command); });
    QToolButton *button =
        textButton("checkButton", "flask", {}, "The command that decides whether the work is done");
    QObject::connect(button, &QToolButton::clicked, edit, &QAction::trigger);
    const auto refresh = [&workbench, button, edit] {
        edit->setEnabled(!workbench.currentThread().settings.workspace.isEmpty());
        if (const StatusLook look = lookOfCheck(workbench); look.word != button->text()) {
            button->setText(look.word);
            button->setIcon(Theme::icon(look.icon, look.color));
        }
    };
    for (const auto signal :
         {&Workbench::threadOpened, &Workbench::threadChanged, &Workbench::activityChanged})
        QObject::connect(&workbench, signal, button, refresh);
    QObject::connect(&workbench, &Workbench::eventAdded, button, refresh);
    refresh();
    frame.addComposerWidget(button, 70);
}

} // namespace paddock
