#pragma once

#include "core/undo/LiveWorkspace.h"

// The workspaces of copies and forks. What blocks here throws, for use inside snapshots::attempt().

namespace paddock::undo {

// What a private workspace and its origin last had in common, from some time on.
struct Base {
    qint64 time = 0;
    QString root;

    void fields(auto &field)
    {
        field("time", time);
        field("root", root);
    }
};

QList<Base> basesOf(const Paths &paths, const QString &copy); // oldest first; none for any other folder
void addBase(const Paths &paths, const QString &copy, const QString &root);

struct Filled {
    Place place;
    Hash root{};       // of the snapshot's files alone
    QString notCopied; // a warning, or empty
};

Result<> checkCanCopy(const Place &source);
// Makes the private workspace `copy` on the source's machine: a snapshot, with the folders of dependencies
// that the source has now. `origin` is the folder there that its changes go home to.
Task<Result<Filled>> fillCopy(std::shared_ptr<Access> source, Hash root, QString copy, QString origin);
Task<Result<>> fillFromOrigin(std::shared_ptr<Session> session);
// Deletes it, wherever it is, and gives the bytes freed on this machine.
Task<Result<qint64>> discardCopy(Paths paths, QString copy);

// The bytes beneath a folder of Paddock's own; with `remove`, it is deleted. Symlinks are not followed.
qint64 measureFolder(const QString &folder, bool remove);

} // namespace paddock::undo
