#include "core/git/Branch.h"
#include "core/undo/Fork.h"
#include "core/workspace/Naming.h"
#include "ui/changes/ChangesView.h"
#include "ui/changes/OfferUndo.h"
#include "ui/snapshots/ActionDialog.h"
#include "ui/snapshots/Dialogs.h"
#include "ui/theme/Widgets.h"

#include <QFileInfo>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace paddock {

namespace {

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

// The conflicts are in the folder that the copy came from, so a task there takes them on.
void resolveInOrigin(Workbench &workbench, const QList<FileConflict> &conflicts)
{
    const Thread thread = workbench.currentThread();
    const QString prompt =
        conflictPrompt("Merging in the work of the task “" + thread.title + "”", conflicts);
    QJsonObject options = toJson(thread.settings); // its rules and limits hold there too
    options["workspace"] = options.take("origin");
    options.remove("helps");
    workbench.newConversation(options, [&workbench, prompt] { workbench.sendPrompt({prompt}); });
}

void carryOutApply(Workbench &workbench, ActionDialog *dialog)
{
    dialog->setWorking(true);
    workbench.inSession([](Session &session) { return applyToOrigin(session); }, dialog,
                        [&workbench, dialog](const Result<Applied> &applied) {
                            dialog->setWorking(false);
                            if (!applied)
                                return dialog->showFailure(applied.error());
                            QList<BannerButton> buttons{{"Undo", [&workbench] { takeApplyBack(workbench); }}};
                            if (!applied->conflicts.isEmpty())
                                buttons.append(
                                    {"Resolve with the agent", [&workbench, conflicts = applied->conflicts] {
                                         resolveInOrigin(workbench, conflicts);
                                     }});
                            announceApply(workbench, "Applied to %1.", *applied, buttons);
                            dialog->accept();
                        });
}

} // namespace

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

void askToApplyAsBranch(Workbench &workbench)
{
    const Thread &thread = workbench.currentThread();
    auto *dialog =
        new ActionDialog(workbench, "branchDialog", "Bring it home as a branch", "Make the branch");
    dialog->setExplanation(
        QString("%1 gets a new branch with this copy's commits, and one more for what is uncommitted. "
                "Its files and its current branch stay as they are.")
            .arg(thread.settings.origin));
    auto *name = named(new QLineEdit(branchNameFor(thread.title)), "branchName", "Branch");
    auto *message = named(new QLineEdit(thread.title), "branchMessage", "Message of that commit");
    auto *form = new QFormLayout;
    form->addRow("&Branch", name);
    form->addRow("&Message", message);
    dialog->body()->addLayout(form);
    dialog->confirmButton()->setDefault(true);
    dialog->resize(560, 0);
    QObject::connect(dialog->confirmButton(), &QPushButton::clicked, dialog, [=, &workbench] {
        const QString branch = name->text().trimmed();
        dialog->setWorking(true);
        workbench.inSession(
            [branch, text = message->text()](Session &session) {
                return applyAsBranch(session, branch, text, session.tasks.cancellation());
            },
            dialog,
            [=, &workbench](const Result<BranchMade> &made) {
                dialog->setWorking(false);
                if (!made)
                    return dialog->showFailure(made.error());
                const QString leftOut =
                    made->leftOut.isEmpty()
                        ? QString()
                        : " Not committed, since they may hold secrets: " + undo::fewOf(made->leftOut) + '.';
                workbench.frame().showBanner(
                    {"applied", revealHidden(made->origin + " has the new branch " + branch + '.' + leftOut),
                     Color::Success});
                dialog->accept();
            });
    });
    dialog->open();
}

} // namespace paddock
