#include "core/workspace/HostAccount.h"

#include "core/config/OutsideAgents.h"
#include "sandbox/layout/Toolchains.h"

#include <QDir>

namespace paddock {

namespace {

constexpr const char *credentialsInHome[] = {".ssh",
                                             ".gnupg",
                                             ".aws",
                                             ".azure",
                                             ".kube",
                                             ".docker",
                                             ".config/gh",
                                             ".config/gcloud",
                                             ".git-credentials",
                                             ".config/git/credentials",
                                             ".local/share/keyrings",
                                             ".cargo/credentials",
                                             ".cargo/credentials.toml",
                                             ".gem/credentials",
                                             ".m2/settings.xml",
                                             ".gradle/gradle.properties",
                                             ".config/pip",
                                             ".conda/tokens",
                                             ".claude.json"};
constexpr const char *credentialsInAnyMount[] = {".npmrc",   "etc/npmrc", ".condarc", "condarc",
                                                 "pip.conf", ".pypirc",   ".netrc"};

// Also when a symlink gives the file or a mount another name.
bool isShown(const QString &file, const QList<Mount> &mounts)
{
    const QString real = QFileInfo(file).canonicalFilePath();
    return !real.isEmpty() && std::ranges::any_of(mounts, [&](const Mount &mount) {
        const QString folder = QFileInfo(mount.path).canonicalFilePath();
        return !folder.isEmpty() && real != folder && isWithin(real, folder);
    });
}

} // namespace

HostAccount HostAccount::current()
{
    QStringList path = qEnvironmentVariable("PATH").split(':', Qt::SkipEmptyParts);
    std::ranges::transform(path, path.begin(), &QDir::cleanPath);
    path.removeDuplicates();
    return {QDir::homePath(), path};
}

QMultiMap<QString, QString> toolchainPaths()
{
    QMultiMap<QString, QString> paths;
    for (const layout::Toolchain &toolchain : layout::findToolchains()) {
        for (const std::string &path : toolchain.paths)
            paths.insert(QString::fromStdString(toolchain.name), QString::fromStdString(path));
    }
    return paths;
}

QStringList credentialFilesIn(const QList<Mount> &mounts, const HostAccount &account)
{
    QStringList files;
    for (const char *name : credentialsInHome)
        files.append(account.home + '/' + name);
    // The folder as well: a login is renewed by a rename, which would uncover the file alone.
    for (const OutsideAgent &agent : outsideAgents())
        files << agent.home() << agent.home() + '/' + agent.loginFile;
    QStringList prefixes{account.home};
    for (const Mount &mount : mounts)
        prefixes.append(mount.path);
    for (const QString &programs : account.path)
        prefixes.append(QFileInfo(programs).path());
    for (const QString &prefix : prefixes) {
        for (const char *name : credentialsInAnyMount)
            files.append(prefix + '/' + name);
    }
    files.removeDuplicates();
    files.removeIf([&](const QString &file) {
        return !isShown(file, mounts) || std::ranges::count(mounts, file, &Mount::path) > 0;
    });
    return files;
}

bool isWithin(const QString &path, const QString &folder)
{
    return path == folder || path.startsWith(folder.endsWith('/') ? folder : folder + '/');
}

} // namespace paddock
