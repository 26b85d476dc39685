#include "core/config/OutsideAgents.h"
#include "core/engine/Session.h"
#include "core/undo/Fork.h"
#include "ui/changes/ChangesView.h"
#include "ui/snapshots/ActionDialog.h"
#include "ui/snapshots/Dialogs.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QComboBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

namespace paddock {

namespace {

// The thread's own model, those that other threads use, and the installed agents. A typed name stays on the
// same server.
QComboBox *forkModelChooser(const Workbench &workbench)
{
    auto *chooser = named(new QComboBox, "forkModel", "Model");
    chooser->setEditable(true);
    chooser->setInsertPolicy(QComboBox::NoInsert);
    const auto add = [chooser](const ModelChoice &model) {
        if (!model.name.isEmpty() && chooser->findText(titleOf(model)) < 0)
            chooser->addItem(titleOf(model), toJson(model));
    };
    for (const Thread &thread : QList{workbench.currentThread()} + workbench.threads())
        add(thread.settings.model);
    for (const OutsideAgent &agent : outsideAgents())
        add(agent.findProgram().isEmpty() ? ModelChoice() : agent.choice());
    return chooser;
}

QJsonObject forkOptions(const QComboBox &chooser)
{
    const QString name = chooser.currentText().trimmed();
    const int known = chooser.findText(name);
    if (name.isEmpty())
        return {};
    return {{"model", known >= 0 ? chooser.itemData(known).toJsonObject() : QJsonObject{{"name", name}}}};
}

void announceApply(Workbench &workbench, const QString &what, const Applied &applied,
                   const QList<BannerButton> &buttons)
{
    const QStringList text = QStringList(what.arg(applied.origin)) + conflictLines(applied.conflicts);
    workbench.frame().showBanner({"applied", revealHidden(text.join(' ')),
                                  applied.conflicts.isEmpty() ? Color::Success : Color::Warning, buttons});
}

void takeApplyBack(Workbench &workbench)
{
    workbench.inSession([](Session &session) { return undoApply(session); }, &workbench,
                        [&workbench](const Result<Applied> &undone) {
                            if (undone)
                                announceApply(workbench, "The apply to %1 was undone.", *undone, {});
                            else
                                workbench.showError(undone.error());
                        });
}

void carryOutApply(Workbench &workbench, ActionDialog *dialog)
{
    dialog->setWorking(true);
    workbench.inSession([](Session &session) { return applyToOrigin(session); }, dialog,
                        [&workbench, dialog](const Result<Applied> &applied) {
                            dialog->setWorking(false);
                            if (!applied)
                                return dialog->showFailure(applied.error());
                            announceApply(workbench, "Applied to %1.", *applied,
                                          {{"Undo", [&workbench] { takeApplyBack(workbench); }}});
                            dialog->accept();
                        });
}

} // namespace

void askToFork(Workbench &workbench, const ThreadPoint &point)
{
    auto *dialog = new ActionDialog(workbench, "forkDialog", "Fork from " + point.description, "Fork");
    dialog->setExplanation(
        "The fork gets the conversation so far and its own copy of the files. Both threads can run at once.");
    auto *title = named(new QLineEdit("Fork: " + workbench.currentThread().title), "forkTitle", "Title");
    title->setCursorPosition(0);
    QComboBox *model = forkModelChooser(workbench);
    auto *prompt = named(new QPlainTextEdit, "forkPrompt", "Prompt");
    prompt->setPlaceholderText("What should it do differently? Without a prompt, the fork waits for you.");
    prompt->setTabChangesFocus(true);
    setRole(prompt, Role::Card);
    auto *form = new QFormLayout;
    form->addRow("&Title", title);
    form->addRow("&Model", model);
    form->addRow("&Prompt", prompt);
    dialog->body()->addLayout(form);
    dialog->resize(560, 340);

    QObject::connect(dialog->confirmButton(), &QPushButton::clicked, dialog, [=, &workbench] {
        dialog->setWorking(true);
        const ForkRequest request{point.snapshot, point.afterEvent, forkOptions(*model),
                                  title->text().trimmed()};
        workbench.core().inEngine(
            [request, thread = workbench.currentThread().id](Engine &engine) {
                return forkThread(engine, thread, request);
            },
            dialog,
            [=, &workbench](const Result<Thread> &fork) {
                dialog->setWorking(false);
                if (!fork)
                    return dialog->showFailure(fork.error());
                workbench.openThread(fork->id, [&workbench, text = prompt->toPlainText().trimmed()] {
                    if (!text.isEmpty())
                        workbench.sendPrompt({text});
                });
                dialog->accept();
            });
    });
    dialog->open();
    prompt->setFocus();
}

void askToApply(Workbench &workbench)
{
    const QString origin = workbench.currentThread().settings.origin;
    auto *dialog = new ActionDialog(workbench, "applyDialog", "Apply to " + QFileInfo(origin).fileName(),
                                    "Apply changes");
    dialog->setExplanation(
        QString("Merges this thread's changes into %1. Changes made there meanwhile stay.").arg(origin));
    auto *changes = new ChangesView(workbench);
    changes->setEmptyText("Comparing…", "Looking at both folders as they are now.");
    dialog->body()->addWidget(framed(changes));
    dialog->makeRoomy();
    dialog->confirmButton()->setEnabled(false);
    QObject::connect(dialog->confirmButton(), &QPushButton::clicked, dialog,
                     [&workbench, dialog] { carryOutApply(workbench, dialog); });
    workbench.inSession(
        [](Session &session) { return previewApply(session); }, dialog,
        [dialog, changes](const Result<Applied> &preview) {
            if (!preview)
                return changes->setEmptyText("This cannot be done", preview.error().message);
            changes->setEmptyText("Nothing to apply", "The folder already has all of this thread's changes.");
            changes->setRoots({preview->presentRoot, preview->resultRoot});
            dialog->setWarnings(conflictLines(preview->conflicts));
            dialog->confirmButton()->setEnabled(!preview->changes.isEmpty() || !preview->conflicts.isEmpty());
        });
    dialog->open();
}

} // namespace paddock
