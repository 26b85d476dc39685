#pragma once

#include <QString>

namespace paddock {

// Where Paddock keeps things. PADDOCK_HOME holds all of it when set; otherwise the XDG folders do.
struct Paths {
    QString data;
    QString config;

    static Paths fromEnvironment();

    QString configFile() const { return config + "/config.json"; }
    QString database() const { return data + "/paddock.db"; }
    QString snapshots() const { return data + "/snapshots"; }
    QString workspaces() const { return data + "/workspaces"; }
    QString managedWorkspaces() const { return data + "/managed"; }
    QString homes() const { return data + "/homes"; }
    QString locks() const { return data + "/locks"; }
    // The capped logs of a conversation's commands.
    QString logs(const QString &conversation) const { return data + "/logs/" + conversation; }
};

} // namespace paddock
