#include "ui/changes/ChangesView.h"
#include "ui/changes/OfferUndo.h"
#include "ui/snapshots/ActionDialog.h"
#include "ui/snapshots/Dialogs.h"

#include <QBoxLayout>
#include <QPushButton>

namespace paddock {

namespace {

QString titleOf(const Workbench &workbench, const UndoRequest &request)
{
    if (const Call *call = workbench.timeline().call(request.call))
        return "Undo " + nameOfCall(*call);
    if (request.scope == UndoRequest::Scope::Thread)
        return "Undo all the agent's changes";
    return request.event ? "Undo this prompt's changes" : "Undo the last run";
}

void carryOutUndo(Workbench &workbench, ActionDialog *dialog, const UndoRequest &request)
{
    dialog->setWorking(true);
    withdrawUndo(workbench);
    workbench.inSession(
        [request](Session &session) { return undoChanges(session, request); }, dialog,
        [&workbench, dialog](const Result<Restored> &undone) {
            dialog->setWorking(false);
            if (!undone)
                return dialog->showFailure(undone.error());
            const qsizetype files = undone->changes.size();
            const QStringList text{files == 0 ? "Undone." : "Undone in " + countOf(files, "file") + '.'};
            workbench.select({});
            offerUndo(workbench, (text + conflictLines(undone->conflicts)).join(' '), *undone, "Redo");
            dialog->accept();
        });
}

} // namespace

QStringList conflictLines(const QList<FileConflict> &conflicts)
{
    constexpr qsizetype conflictsShown = 5;
    QStringList lines;
    for (const FileConflict &conflict : conflicts.mid(0, conflictsShown))
        lines.append(QString("Conflict in %1: %2").arg(conflict.path, conflict.resolution));
    if (conflicts.size() > conflictsShown)
        lines.append(QString("And %1 more.").arg(conflicts.size() - conflictsShown));
    return lines;
}

void askToUndo(Workbench &workbench, const UndoRequest &request)
{
    if (!checkIdle(workbench))
        return;
    auto *dialog = new ActionDialog(workbench, "undoDialog", titleOf(workbench, request), "Undo");
    dialog->setExplanation("Only what the agent did goes back. Your own edits and all other work stay.");
    auto *changes = new ChangesView(workbench);
    changes->setEmptyText("Comparing…", "Looking at the files as they are now.");
    dialog->body()->addWidget(framed(changes));
    dialog->makeRoomy();
    dialog->confirmButton()->setEnabled(false);
    QObject::connect(dialog->confirmButton(), &QPushButton::clicked, dialog,
                     [&workbench, dialog, request] { carryOutUndo(workbench, dialog, request); });
    workbench.inSession([request](Session &session) { return previewUndo(session, request); }, dialog,
                        [dialog, changes](const Result<RestorePreview> &preview) {
                            if (!preview)
                                return changes->setEmptyText("This cannot be done", preview.error().message);
                            changes->setEmptyText("Nothing to undo",
                                                  "It changed nothing, or that has been taken back already.");
                            changes->setRoots({preview->presentRoot, preview->resultRoot});
                            dialog->setWarnings(conflictLines(preview->conflicts) + preview->warnings);
                            dialog->confirmButton()->setEnabled(preview->presentRoot != preview->resultRoot ||
                                                                !preview->changes.isEmpty());
                        });
    dialog->open();
}

} // namespace paddock
