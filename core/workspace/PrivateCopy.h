#pragma once

#include "core/thread/ThreadState.h"
#include "core/workspace/LiveWorkspace.h"

// The workspaces of copies and forks. What blocks here throws, for use inside snapshots::attempt().

namespace paddock::undo {

// What a private workspace and its origin last had in common, from some time on.
struct Base {
    qint64 time = 0;
    QString root;
    QString before; // after an apply: the origin's roots
    QString after;

    PADDOCK_FIELDS(time, root, before, after)
};

QList<Base> basesOf(const Paths &paths, const QString &copy); // oldest first; none for any other folder
void addBase(const Paths &paths, const QString &copy, Base base);
// Once the apply that made it has been undone.
void dropBase(const Paths &paths, const QString &copy, qint64 time);

struct Filled {
    Place place;
    Hash root{};
    QString notCopied; // a warning, or empty
};

// Makes the private workspace `copy` on the source's machine, with all that the source has now, or with the
// files of a snapshot in their place. `origin` is the folder there that its changes go home to.
Task<Result<Filled>> fillCopy(std::shared_ptr<Access> source, std::optional<Hash> snapshot, QString copy,
                              QString origin);

// A new thread's copy is marked until it is whole, so that it can be made in the background, and made again
// after a crash.
Result<> markUnfilled(const Paths &paths, const QString &copy);
bool isUnfilled(const Paths &paths, const QString &copy);
Task<Result<>> fillFromOrigin(ThreadState &thread, Place own);

// Deletes it, wherever it is, and gives the bytes freed on this machine.
Task<Result<qint64>> discardCopy(Paths paths, QString copy);

// The bytes beneath a folder of Paddock's own; with `remove`, it is deleted. Symlinks are not followed.
qint64 measureFolder(const QString &folder, bool remove);

} // namespace paddock::undo
