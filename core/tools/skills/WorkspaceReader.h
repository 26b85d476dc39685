#pragma once

#include "base/Async.h"
#include "base/Result.h"
#include "sandbox/client/Files.h"

namespace paddock {

class Sandbox;

// Reads what the prompt needs from a workspace, and nothing that a symlink places outside it.
// A local workspace is read directly, so that the first request need not wait for the sandbox.
struct WorkspaceReader {
    QString workspace;
    QString shown;                   // where the model finds it
    std::shared_ptr<Sandbox> remote; // set when the workspace is not on this machine

    Task<Result<FileBytes>> read(QString path, qint64 maxBytes) const;
    Task<QStringList> namesIn(QString folder, FileType type = FileType::Folder) const;
};

// A regular file of this machine that lies below `root` once its links are followed.
Result<FileBytes> readBeneath(const QString &root, const QString &path, qint64 maxBytes);

} // namespace paddock
