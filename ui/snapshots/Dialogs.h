#pragma once

#include "ui/workbench/Requests.h"

// Each opens a dialog for the current thread, and returns at once.

namespace paddock {

class Workbench;
struct FileConflict;
struct ModelChoice;
struct SnapshotChange;
struct UndoRequest;

// A point of the thread, as core takes it.
struct ThreadPoint {
    QString snapshot;
    qint64 afterEvent = 0;
    QString description;
};
ThreadPoint pointOf(const Workbench &workbench, const Selection &moment);

// "1 added, 2 deleted"
QString summarizeChanges(const QList<SnapshotChange> &changes);

// "Conflict in a.txt: ...", for the first few.
QStringList conflictLines(const QList<FileConflict> &conflicts);

// The thread's own model, those that other threads use, and the installed agents.
QList<ModelChoice> modelsAtHand(const Workbench &workbench);

void askToUndo(Workbench &workbench, const UndoRequest &request);
void askToRestore(Workbench &workbench, const ThreadPoint &point, bool rewind);
void askToReplacePrompt(Workbench &workbench, qint64 promptEvent, const event::Prompt &prompt);
void askToFork(Workbench &workbench, const ThreadPoint &point);
// False, with a word to the user, while the agent works.
bool checkIdle(Workbench &workbench);
void askToApply(Workbench &workbench);
void askToApplyAsBranch(Workbench &workbench);
void askForSnapshotName(Workbench &workbench);
void askToFreeStorage(Workbench &workbench);
void showLeftOut(Workbench &workbench, const QString &root);
void showTrial(Workbench &workbench, const event::Interrupt &interrupt, const QJsonObject &input);

} // namespace paddock
