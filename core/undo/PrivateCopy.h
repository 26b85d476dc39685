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

QString basesFile(const Paths &paths, const QString &copy);
QList<Base> basesOf(const Paths &paths, const QString &copy); // oldest first; none for any other folder
void addBase(const Paths &paths, const QString &copy, const QString &root);

struct Filled {
    Hash root{};       // of the snapshot's files alone
    QString notCopied; // a warning, or empty
};
// Writes a snapshot into an empty folder, with the folders of dependencies that `source` has now.
Filled fillFolder(Store &store, const Hash &root, const QString &source, const QString &folder);

// The folder that the thread's workspace came from. Close it after use.
std::shared_ptr<LiveWorkspace> originOf(Session &session);
Task<Result<>> fillFromOrigin(std::shared_ptr<Session> session);

// The bytes beneath a folder of Paddock's own; with `remove`, it is deleted. Symlinks are not followed.
qint64 measureFolder(const QString &folder, bool remove);

} // namespace paddock::undo
