#pragma once

#include "core/journal/Journal.h"

#include <QSet>

// The threads that work in, around or inside one thread's folder. These block, and throw.

namespace paddock::undo {

QList<Thread> threadsSharingFolder(Journal &journal, const Thread &thread);

struct OtherThreadsChanges {
    Thread thread;
    QSet<QString> paths; // from this thread's folder; "" when not all are known
};
// What the calls of other conversations have changed there.
QList<OtherThreadsChanges> otherThreadsChanges(Journal &journal, const Thread &thread, qint64 since);

} // namespace paddock::undo
