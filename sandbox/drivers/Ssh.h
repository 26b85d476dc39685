#pragma once

#include "sandbox/drivers/HostCommand.h"

namespace paddock {

// The configuration's `drivers.ssh`: a host, and what can be done there without a guest.
struct SshHost {
    QString host;
    QStringList arguments;
    QString folder = ".cache/paddock";
    QString bubblewrap = "auto";

    HostCommand command(const QStringList &words) const;

    bool operator==(const SshHost &) const = default;
    PADDOCK_FIELDS(host, arguments, folder, bubblewrap)
};

// Private workspaces, which lie in Paddock's folder on the host. The first gives the absolute path.
Task<Result<QString>> makeWorkspaceOn(SshHost host, QString name);
Task<Result<>> removeWorkspaceOn(SshHost host, QString name);

} // namespace paddock
