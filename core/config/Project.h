#pragma once

#include "core/config/Config.h"
#include <QFileInfo>

#include <QMap>

namespace paddock {

// A workspace's .paddock/ folder and its .mcp.json, read whole, so that what is shown, trusted and used are
// the same bytes.
struct Project {
    static constexpr int maxEntries = 500;
    static constexpr qint64 maxBytes = 4 << 20;

    QString folder;
    QMap<QString, QByteArray> files; // by path below the folder
    std::optional<QByteArray> servers;
    QString digest;
    Trust trust = Trust::NoProject; // of both; each counts by itself
    Trust ownTrust = Trust::NoProject;
    Trust serversTrust = Trust::NoProject;

    QString serversFile() const { return QFileInfo(folder).path() + "/.mcp.json"; }
    QString name() const
    {
        return files.isEmpty() ? serversFile() : servers ? folder + ", with .mcp.json," : folder;
    }
    // All that is to be trusted, by paths from the workspace, with the configuration first.
    QList<std::pair<QString, QByteArray>> shownFiles() const;
};

Result<Project> readProject(const Paths &paths, const QString &workspace);
// Trusts exactly the content that was read, in that folder.
Result<> trustProject(const Paths &paths, const Project &project);
Result<> distrustProject(const Paths &paths, const QString &workspace);
// The `deny` and `mode` of the project as it was last trusted; empty when it is not, or no longer, on record.
QJsonObject trustedRestrictions(const Paths &paths, const QString &workspace);

} // namespace paddock
