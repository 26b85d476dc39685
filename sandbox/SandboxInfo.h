#pragma once

#include "base/Json.h"

namespace paddock {

enum class Network { Off, Ask, On };
constexpr auto enumNames(Network)
{
    return std::array{"off", "ask", "on"};
}

// A folder of the host that appears in the sandbox at its own path.
struct Mount {
    QString path;
    bool writable = false;

    bool operator==(const Mount &) const = default;
    PADDOCK_FIELDS(path, writable)
};

// What policy, tool descriptions and the window may know of a sandbox without starting it.
struct SandboxInfo {
    QString driver;
    QString workspace;
    QString origin; // of a copy that commands find at this path as well
    bool isolating = false;
    bool runsCommands = true;
    bool remote = false;     // the workspace is not a folder of this machine
    bool toolchains = false; // commands have those of the user's home folder
    QString shell = "bash";
    Network network = Network::Off;
    QList<Mount> mounts;
    qint64 commandTimeoutMs = 0;

    QString shownWorkspace() const { return origin.isEmpty() ? workspace : origin; }

    bool operator==(const SandboxInfo &) const = default;
    PADDOCK_FIELDS(driver, workspace, isolating, runsCommands, remote, shell, network, mounts,
                   commandTimeoutMs)
};

} // namespace paddock
