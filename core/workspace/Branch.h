#pragma once

#include "core/journal/Journal.h"

// A thread's events as a list, and the points at which a rewind or a fork can cut it.
// What can fail here throws Error, for use inside snapshots::attempt().

namespace paddock::undo {

using Branch = QList<Event>; // outlines, except that snapshots are whole

Branch readBranch(Journal &journal, qint64 head);
QList<event::Snapshot> snapshotsIn(const Branch &branch);
Result<event::Snapshot> findSnapshot(const QList<event::Snapshot> &snapshots, const QString &id);

struct Cut {
    Branch kept;
    std::optional<event::Snapshot> files; // the snapshot that goes with it, if the thread has any
    qint64 filesTime = 0;
    QList<Event> closing; // to be appended, so that the kept events can be gone on from
};

// Also finds snapshots of the branches that were set aside from this thread.
Cut cutAtSnapshot(Journal &journal, const Thread &thread, const QString &snapshot);
Cut cutBeforePrompt(Journal &journal, const Thread &thread, qint64 prompt);
Cut cutAfterEvent(Journal &journal, const Thread &thread, qint64 event);
Cut cutAtEnd(Journal &journal, const Thread &thread);

// Gives each open call a result, and withdraws each interrupt.
QList<Event> closingEvents(const Branch &branch);
// Points the thread at `head`, appends the events, and gives the new head.
qint64 continueFrom(Journal &journal, const QString &thread, qint64 head, const QList<Event> &events);
// The events of `branch` that `other` does not share.
Branch eventsBeyond(const Branch &branch, const Branch &other);

} // namespace paddock::undo
