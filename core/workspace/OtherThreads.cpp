#include "core/workspace/OtherThreads.h"

#include "core/workspace/Branch.h"
#include "sandbox/snapshots/Attempt.h"

#include <QDir>

namespace paddock::undo {

QList<Thread> threadsSharingFolder(Journal &journal, const Thread &thread)
{
    const QString own = thread.settings.workspace + '/';
    QList<Thread> threads = snapshots::orThrow(journal.threads());
    threads.removeIf([&](const Thread &other) {
        const QString theirs = other.settings.workspace + '/';
        return other.id == thread.id || theirs == "/" || !(theirs.startsWith(own) || own.startsWith(theirs));
    });
    return threads;
}

QList<OtherThreadsChanges> otherThreadsChanges(Journal &journal, const Thread &thread, qint64 since)
{
    QList<OtherThreadsChanges> found;
    for (const Thread &other : threadsSharingFolder(journal, thread)) {
        if (other.conversation == thread.conversation || other.updatedAt < since)
            continue;
        QSet<QString> paths;
        for (const Event &event : readBranch(journal, other.head)) {
            const auto snapshot =
                event.is<event::Snapshot>() ? event.as<event::Snapshot>() : event::Snapshot();
            if (event.time < since || snapshot.cause != SnapshotCause::Call)
                continue;
            for (const FileChange &file : snapshot.files)
                paths.insert(QDir(thread.settings.workspace)
                                 .relativeFilePath(other.settings.workspace + '/' + file.path));
            if (snapshot.added + snapshot.changed + snapshot.deleted > snapshot.files.size())
                paths.insert("");
        }
        found.append({other, paths});
    }
    return found;
}

} // namespace paddock::undo
