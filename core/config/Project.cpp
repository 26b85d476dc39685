#include "core/config/Project.h"

#include "base/System.h"
#include "core/config/ConfigFile.h"

#include <QCryptographicHash>
#include <QDir>
#include <QDirIterator>

namespace paddock {

namespace {

QByteArray sha256Of(const QByteArray &bytes)
{
    return QCryptographicHash::hash(bytes, QCryptographicHash::Sha256).toHex();
}

QString projectFolderOf(const QString &workspace)
{
    return QDir(QFileInfo(workspace).canonicalFilePath()).filePath(".paddock");
}

// Holds the digest that was trusted. One file for each project, so that writers never collide.
QString trustRecordOf(const Paths &paths, const QString &folder)
{
    return paths.data + "/trusted/" + sha256Of(folder.toUtf8());
}

QString restrictionsRecordOf(const Paths &paths, const QString &folder)
{
    return trustRecordOf(paths, folder) + ".json";
}

QString serversRecordOf(const Paths &paths, const QString &folder)
{
    return trustRecordOf(paths, folder) + ".mcp";
}

QByteArray digestOfFolder(const Project &project)
{
    QByteArray listing;
    for (auto file = project.files.cbegin(); file != project.files.cend(); ++file)
        listing += file.key().toUtf8() + '\0' + sha256Of(*file);
    return sha256Of(listing);
}

Trust trustBy(const QString &record, const QByteArray &digest)
{
    const auto trusted = loadFile(record);
    return !trusted ? Trust::Untrusted : *trusted == digest ? Trust::Trusted : Trust::Changed;
}

QJsonObject restrictionsIn(const Project &project)
{
    const Json values = parseConfig({}, project.files["config.json"]).value_or(Json());
    QJsonObject restrictions;
    for (const char *key : {"deny", "mode"})
        restrictions.insert(key, values[key].toQt());
    return restrictions;
}

Result<> readProjectFiles(Project &project)
{
    if (QFileInfo(project.folder).isSymLink())
        return fail("it is a symbolic link. Make it a plain folder.");
    int entries = 0;
    qint64 bytesLeft = Project::maxBytes;
    QDirIterator walk(project.folder, QDir::AllEntries | QDir::Hidden | QDir::System | QDir::NoDotAndDotDot,
                      QDirIterator::Subdirectories);
    while (walk.hasNext()) {
        const QFileInfo entry = walk.nextFileInfo();
        const QString name = entry.filePath().mid(project.folder.size() + 1);
        if (entry.isSymLink() || (!entry.isFile() && !entry.isDir()))
            return fail(name +
                        " is a link or a special file, whose content could change. Make it a plain file.");
        bytesLeft -= entry.isFile() ? entry.size() : 0;
        if (++entries > Project::maxEntries || bytesLeft < 0)
            return fail(
                "it holds more than 500 files or 4 MiB, too much to review. Move the rest elsewhere.");
        if (entry.isDir())
            continue;
        const auto bytes = loadFile(entry.filePath());
        if (!bytes)
            return fail(bytes.error());
        project.files.insert(name, *bytes);
    }
    return {};
}

} // namespace

QList<std::pair<QString, QByteArray>> Project::shownFiles() const
{
    QList<std::pair<QString, QByteArray>> shown;
    for (const auto &[name, bytes] : files.asKeyValueRange())
        shown.insert(name == "config.json" ? 0 : shown.size(), {".paddock/" + name, bytes});
    if (servers)
        shown.append({".mcp.json", *servers});
    return shown;
}

Result<Project> readProject(const Paths &paths, const QString &workspace)
{
    Project project;
    if (workspace.isEmpty())
        return project;
    project.folder = projectFolderOf(workspace);
    if (QFileInfo::exists(workspace + "/.paddock/config.json") &&
        project.folder != QFileInfo(paths.config).canonicalFilePath()) {
        if (const auto read = readProjectFiles(project); !read)
            return fail(project.folder + " cannot be trusted: " + read.error().message);
        project.digest = digestOfFolder(project);
        project.trust = project.ownTrust =
            trustBy(trustRecordOf(paths, project.folder), project.digest.toLatin1());
    }
    if (const QFileInfo file(workspace + "/.mcp.json"); file.isFile() && file.size() <= Project::maxBytes) {
        project.servers = loadFile(file.filePath()).value_or(QByteArray());
        project.digest = sha256Of(project.digest.toLatin1() + sha256Of(*project.servers));
        project.serversTrust = trustBy(serversRecordOf(paths, project.folder), sha256Of(*project.servers));
        if (project.trust == Trust::NoProject || project.trust == Trust::Trusted)
            project.trust = project.serversTrust;
    }
    return project;
}

Result<> trustProject(const Paths &paths, const Project &project)
{
    Result<> saved = project.servers
                         ? saveFile(serversRecordOf(paths, project.folder), sha256Of(*project.servers))
                         : success();
    if (project.files.isEmpty() || !saved)
        return saved;
    return saveFile(restrictionsRecordOf(paths, project.folder), jsonText(restrictionsIn(project)))
        .and_then([&] { return saveFile(trustRecordOf(paths, project.folder), digestOfFolder(project)); });
}

Result<> distrustProject(const Paths &paths, const QString &workspace)
{
    const QString folder = projectFolderOf(workspace);
    for (const QString &path : {trustRecordOf(paths, folder), restrictionsRecordOf(paths, folder),
                                serversRecordOf(paths, folder)}) {
        if (QFile record(path); record.exists() && !record.remove())
            return fail(QString("Cannot remove %1: %2.").arg(path, record.errorString()));
    }
    return {};
}

QJsonObject trustedRestrictions(const Paths &paths, const QString &workspace)
{
    if (workspace.isEmpty())
        return {};
    const QString folder = projectFolderOf(workspace);
    if (const auto stored = loadFile(restrictionsRecordOf(paths, folder)).and_then(parseJson))
        return stored->toObject();
    // An older Paddock recorded only the digest, so the present file has to stand in.
    if (!QFileInfo::exists(trustRecordOf(paths, folder)))
        return {};
    return readProject(paths, workspace).map(restrictionsIn).value_or(QJsonObject());
}

} // namespace paddock
