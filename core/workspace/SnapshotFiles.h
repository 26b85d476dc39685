#pragma once

#include "base/Async.h"
#include "core/config/Paths.h"
#include "core/journal/Events.h"
#include "core/text/secrets/Screen.h"

// Reads snapshots without touching a workspace. Each function works on a worker and resumes on the thread
// that called it, which may be any with an event loop. A snapshot is named by its event's `root`; an empty
// root is an empty tree. Paths are relative to the workspace, and "" is the workspace itself.

namespace paddock {

struct SnapshotEntry {
    enum class Kind { File, Folder, Link, LeftOut };

    QString path;
    Kind kind = Kind::File;
    int mode = 0;    // permission bits
    qint64 size = 0; // of a file
    QString reason;  // why it was left out

    QString name() const { return path.section('/', -1); }
};

struct SnapshotChange {
    enum class Kind { Added, Changed, Deleted };

    QString path;
    Kind kind = Kind::Changed;
    std::optional<SnapshotEntry> before;
    std::optional<SnapshotEntry> after;
};
constexpr auto enumNames(SnapshotChange::Kind)
{
    return std::array{"added", "changed", "deleted"};
}

// Sorted by name. Error::Kind::NotFound when the snapshot has no such folder.
Task<Result<QList<SnapshotEntry>>> listSnapshotFolder(Paths paths, QString root, QString folder);

// A file's first `limit` bytes, or a link's target. Error::Kind::NotFound when the snapshot has neither.
Task<Result<QByteArray>> readSnapshotFile(Paths paths, QString root, QString path, qint64 limit = 16 << 20);

// The files, links and empty folders that differ, in the order of a walk. `.git` folders are passed over,
// and a folder of dependencies is one change.
Task<Result<QList<SnapshotChange>>> snapshotChanges(Paths paths, QString fromRoot, QString toRoot);

// How git's branches, tags, stashes and HEAD differ, in words.
Task<Result<QStringList>> snapshotMoves(Paths paths, QString fromRoot, QString toRoot);

// The screen, once it also knows the secrets in the changed files and at the top of either snapshot.
Task<Result<secrets::Screen>> screenBetween(Paths paths, secrets::Screen screen, QString fromRoot,
                                            QString toRoot);

// The changes as a patch for `git apply`, handed over file by file on the worker. It gives the paths whose
// part is only a comment, since the screen hides some of it.
Task<Result<QStringList>> writeSnapshotPatch(Paths paths, secrets::Screen screen, QString fromRoot,
                                             QString toRoot, std::function<void(const QByteArray &)> write);

Task<Result<QList<SnapshotEntry>>> leftOutOfSnapshot(Paths paths, QString root);

// The root, with each of these paths as it is under another. One whose root is gone stays as it is.
Task<Result<QString>> rootWithVersions(Paths paths, QString root, QMap<QString, QString> rootByPath);

// Those of a thread's snapshots, given oldest first, in which the path differs from the one before. Their
// `key` names the call that changed it; without one, `cause` says what did.
Task<Result<QList<event::Snapshot>>> snapshotsThatChanged(Paths paths, QList<event::Snapshot> snapshots,
                                                          QString path);

} // namespace paddock
