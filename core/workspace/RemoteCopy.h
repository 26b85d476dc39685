#pragma once

#include "core/config/Paths.h"
#include "sandbox/drivers/Ssh.h"

namespace paddock {

// Where a private workspace's files are when the ssh driver made it. Its folder on this machine stays empty.
struct RemoteCopy {
    SshHost host;
    QString folder;
    QString origin; // on that host

    void fields(auto &field)
    {
        field("host", host);
        field("folder", folder);
        field("origin", origin);
    }
};

bool isPrivateWorkspace(const Paths &paths, const QString &workspace);

// These two are for a private workspace.
QString remoteCopyFile(const QString &workspace);
std::optional<RemoteCopy> remoteCopyOf(const QString &workspace);

} // namespace paddock
