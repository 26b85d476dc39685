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

// The folders and programs of the user's toolchains, by the name of each.
QMultiMap<QString, QString> toolchainPaths();

// The well-known credential files inside the mounts. One that is itself mounted was meant to be seen.
QStringList credentialFilesIn(const QList<Mount> &mounts, const HostAccount &account);

// Whether the path is the folder or lies below it. Both are clean and absolute.
bool isWithin(const QString &path, const QString &folder);

} // namespace paddock
