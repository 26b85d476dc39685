#include "ui/workbench/Panes.h"

#include "core/undo/Undo.h"
#include "ui/changes/Moments.h"
#include "ui/snapshots/Dialogs.h"
#include "ui/snapshots/SnapshotsPane.h"
#include "ui/workbench/Workbench.h"

#include <QAction>

namespace paddock {

namespace {

// With nothing selected, going back means undoing the last change to the files.
Selection momentToGoBackTo(const Workbench &workbench)
{
    const QList<event::Snapshot> &snapshots = workbench.timeline().snapshots();
    if (workbench.selection().kind != Selection::Kind::None || snapshots.isEmpty())
        return workbench.selection();
    qsizetype last = snapshots.size() - 1;
    while (last > 0 && snapshots[last].added + snapshots[last].changed + snapshots[last].deleted == 0)
        --last;
    return Selection::snapshot(snapshots[std::max<qsizetype>(last - 1, 0)].id);
}

void showChangesOfSelection(Workbench &workbench)
{
    const Selection selection = workbench.selection();
    const qsizetype index = indexOfSnapshot(workbench.timeline(), selection.id);
    if (selection.kind == Selection::Kind::Call)
        emit workbench.requests().showCallChanges(selection.id);
    else if (index > 0)
        emit workbench.requests().showChanges(workbench.timeline().snapshots()[index - 1].id, selection.id);
    else
        emit workbench.requests().showChanges({}, {});
}

SnapshotActions addSnapshotCommands(Workbench &workbench)
{
    const auto add = [&](const char *id, const char *text, const char *shortcut, const char *icon,
                         std::function<void()> run) {
        return workbench.frame().addCommand({id, text, Menu::History, shortcut, icon}, std::move(run));
    };
    const SnapshotActions actions{
        add("undoChanges", "Undo the selected call, or the last run…", "Ctrl+Alt+U", "undo",
            [&] { emit workbench.requests().undo(workbench.selection()); }),
        add("undoAllChanges", "Undo all the agent's changes…", "Ctrl+Alt+Shift+U", "undo",
            [&] { askToUndo(workbench, {UndoRequest::Scope::Thread}); }),
        add("restoreFiles", "Restore files…", "Ctrl+Alt+Z", "restore",
            [&] { emit workbench.requests().restore(momentToGoBackTo(workbench)); }),
        add("rewindThread", "Rewind…", "Ctrl+Alt+Shift+Z", "rewind",
            [&] { emit workbench.requests().rewind(momentToGoBackTo(workbench)); }),
        add("forkThread", "Fork…", "Ctrl+Alt+Y", "fork",
            [&] { emit workbench.requests().fork(workbench.selection()); }),
        add("snapshotChanges", "Show the snapshot's changes", "Ctrl+Alt+Shift+D", "diff",
            [&] { showChangesOfSelection(workbench); }),
        add("takeSnapshot", "Take snapshot…", "Ctrl+Alt+Shift+S", "tag",
            [&] { askForSnapshotName(workbench); }),
        add("applyCopy", "Apply to the original folder…", "Ctrl+Alt+Shift+A", "merge",
            [&] { askToApply(workbench); }),
        add("showLeftOut", "Show what snapshots leave out", "Ctrl+Alt+Shift+L", "info", [&] {
            const QString root = rootAt(workbench, workbench.selection());
            showLeftOut(workbench, root.isEmpty() ? rootsOfThread(workbench.timeline()).to : root);
        })};
    add("freeStorage", "Storage…", "Ctrl+Alt+Shift+G", "trash", [&] { askToFreeStorage(workbench); });
    return actions;
}

void enableSnapshotCommands(const Workbench &workbench, const SnapshotActions &actions)
{
    const Settings &settings = workbench.currentThread().settings;
    const bool hasFiles = !settings.workspace.isEmpty();
    const bool hasSnapshots = !workbench.timeline().snapshots().isEmpty();
    for (QAction *action : {actions.undo, actions.undoAll, actions.restore, actions.rewind})
        action->setEnabled(hasFiles && hasSnapshots && !workbench.isRunning());
    for (QAction *action : {actions.changes, actions.leftOut})
        action->setEnabled(hasSnapshots);
    actions.fork->setEnabled(hasFiles && !workbench.events().isEmpty());
    actions.take->setEnabled(hasFiles);
    actions.apply->setEnabled(!settings.origin.isEmpty() && !workbench.isRunning());
}

void serveSnapshotRequests(Workbench &workbench)
{
    const auto serve = [&](auto request, auto handler) {
        QObject::connect(&workbench.requests(), request, &workbench, handler);
    };
    serve(&Requests::undo, [&](const Selection &moment) {
        using Scope = UndoRequest::Scope;
        askToUndo(workbench, moment.kind == Selection::Kind::Call ? UndoRequest{Scope::Call, moment.id}
                                                                  : UndoRequest{.event = moment.event});
    });
    serve(&Requests::restore,
          [&](const Selection &moment) { askToRestore(workbench, pointOf(workbench, moment), false); });
    serve(&Requests::rewind,
          [&](const Selection &moment) { askToRestore(workbench, pointOf(workbench, moment), true); });
    serve(&Requests::fork,
          [&](const Selection &moment) { askToFork(workbench, pointOf(workbench, moment)); });
    serve(&Requests::apply, [&](bool asBranch) {
        if (workbench.currentThread().settings.origin.isEmpty())
            workbench.frame().showMessage("This task works in its folder, not in a copy.");
        else if (checkIdle(workbench))
            (asBranch ? askToApplyAsBranch : askToApply)(workbench);
    });
    serve(&Requests::replacePrompt,
          [&](qint64 event, const event::Prompt &prompt) { askToReplacePrompt(workbench, event, prompt); });
    serve(&Requests::tryFirst, [&](const event::Interrupt &interrupt, const QJsonObject &input) {
        showTrial(workbench, interrupt, input);
    });
}

} // namespace

void installSnapshots(Workbench &workbench)
{
    const SnapshotActions actions = addSnapshotCommands(workbench);
    const auto enable = [&workbench, actions] { enableSnapshotCommands(workbench, actions); };
    enable();
    auto *pane = new SnapshotsPane(workbench, actions);
    QObject::connect(&workbench, &Workbench::threadOpened, pane, enable);
    QObject::connect(&workbench, &Workbench::threadChanged, pane, enable);
    QObject::connect(&workbench, &Workbench::eventAdded, pane, enable);
    workbench.frame().addDock({"snapshots", "Snapshots", "snapshot", DockPlace::Bottom, "Alt+8", 40}, pane);
    serveSnapshotRequests(workbench);
    installHousekeeping(workbench);
}

} // namespace paddock
