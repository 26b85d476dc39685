#pragma once

#include "sandbox/SandboxInfo.h"

#include <QMap>
#include <QStringList>

namespace paddock {

// The `limits` key of the configuration: fromJson<Limits>(section).
struct Limits {
    qint64 commandTimeoutMs = 120'000;
    qint64 outputCharacters = 30'000;   // of each stream, for the model; the tools apply it
    qint64 logBytes = 8LL << 20;        // of a command's stored log; the tools apply it
    qint64 fileBytes = 2LL << 30;       // of any one file that is written
    qint64 workspaceBytes = 20LL << 30; // of the whole workspace
    qint64 processes = 512;             // of one command, with its descendants
    qint64 memoryBytes = 0;             // of the whole sandbox; 0 is layout::memoryLimit()
    double cpus = 0;                    // containers only; 0 is all of them

    bool operator==(const Limits &) const = default;
    PADDOCK_FIELDS(commandTimeoutMs, outputCharacters, logBytes, fileBytes, workspaceBytes, processes,
                   memoryBytes, cpus)
};

// Everything that decides what a sandbox is. Paths are absolute and appear inside at the same place.
struct SandboxSpec {
    QString driver = "bwrap";
    QJsonObject options; // the driver's entry under `drivers`
    QString workspace;
    QString origin; // of a private copy, on the same machine
    QString alias;  // the user's spelling of one of those, where that leads through a symlink
    QString home;   // the private HOME, made when missing; empty for one that ends with the sandbox
    QList<Mount> mounts;
    QStringList skillRoots;             // read-only
    QStringList hidden;                 // files and folders inside the above that must not be seen
    QStringList unreadable;             // layout::PathPatterns for what no program or tool may read
    QMap<QString, QString> environment; // added to the allowlist: credentials, or a longer PATH
    Network network = Network::Off;
    Limits limits;
    bool toolchains = false; // the user's own are shown read-only, where the system's folders are
    bool throwAway = false;  // writes to the workspace go to an overlay that ends with the sandbox
    bool readOnly = false;   // the workspace and all mounts are

    // Containers and custom instances are recorded in this database's `instances` table, under this
    // owner (a thread's id), so that they are found again after a crash.
    QString database;
    QString owner;

    bool operator==(const SandboxSpec &) const = default;
};

// Sets `options` and `limits` from the configuration's `drivers` and `limits` keys. Set `driver` first.
void configure(SandboxSpec &spec, const QJsonObject &drivers, const QJsonObject &limits);

// The built-in drivers, then the custom ones.
QStringList driverNames(const QJsonObject &drivers);

// Starts nothing. The shell of a container or remote host is known only from Sandbox::info(), once started.
SandboxInfo describe(const SandboxSpec &spec);

} // namespace paddock
