#pragma once

#include "sandbox/SandboxInfo.h"

#include <QMap>

namespace paddock {

// The user's home folder and PATH, which a sandbox does not have.
struct HostAccount {
    QString home;
    QStringList path;

    static HostAccount current();
};

// Programs under the home folder that are on PATH, such as rustup's, nvm's, pyenv's or conda's.
struct Toolchain {
    QString name;
    QStringList folders; // to be mounted read-only

    bool isGrantedBy(const QList<Mount> &mounts) const;
};

QList<Toolchain> findToolchains(const HostAccount &account);

// What tells mounted toolchains where they are, now that HOME is elsewhere.
QMap<QString, QString> toolchainVariables(const QList<Mount> &mounts, const HostAccount &account);
// The well-known credential files inside the mounts. One that is itself mounted was meant to be seen.
QStringList credentialFilesIn(const QList<Mount> &mounts, const HostAccount &account);

// Whether the path is the folder or lies below it. Both are clean and absolute.
bool isWithin(const QString &path, const QString &folder);

} // namespace paddock
