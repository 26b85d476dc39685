#include "core/workspace/Toolchains.h"

#include <QDir>

namespace paddock {

namespace {

struct KnownToolchain {
    const char *name;
    const char *folder;    // below the home folder
    const char *variable;  // that names the folder, where the toolchain would look under HOME
    const char *companion; // another folder that it needs
};

constexpr KnownToolchain knownToolchains[] = {
    {"rustup", ".cargo", nullptr, ".rustup"},      {"rustup", ".rustup", "RUSTUP_HOME", nullptr},
    {"nvm", ".nvm", "NVM_DIR", nullptr},           {"nvm", ".config/nvm", "NVM_DIR", nullptr},
    {"pyenv", ".pyenv", "PYENV_ROOT", nullptr},    {"rbenv", ".rbenv", "RBENV_ROOT", nullptr},
    {"asdf", ".asdf", "ASDF_DATA_DIR", nullptr},   {"volta", ".volta", "VOLTA_HOME", nullptr},
    {"SDKMAN!", ".sdkman", "SDKMAN_DIR", nullptr}, {"GHCup", ".ghcup", nullptr, nullptr},
    {"elan", ".elan", "ELAN_HOME", nullptr},       {"opam", ".opam", "OPAMROOT", nullptr},
};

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
                                             ".conda/tokens"};
constexpr const char *credentialsInAnyMount[] = {".npmrc",   "etc/npmrc", ".condarc", "condarc",
                                                 "pip.conf", ".pypirc",   ".netrc"};

bool isMounted(const QString &path, const QList<Mount> &mounts)
{
    return std::ranges::any_of(mounts, [&](const Mount &mount) { return isWithin(path, mount.path); });
}

// Also when a symlink gives the file or a mount another name.
bool isShown(const QString &file, const QList<Mount> &mounts)
{
    const QString real = QFileInfo(file).canonicalFilePath();
    return !real.isEmpty() && std::ranges::any_of(mounts, [&](const Mount &mount) {
        const QString folder = QFileInfo(mount.path).canonicalFilePath();
        return !folder.isEmpty() && real != folder && isWithin(real, folder);
    });
}

Toolchain toolchainOf(const QString &programs, const QString &home)
{
    for (const KnownToolchain &known : knownToolchains) {
        if (!isWithin(programs, home + '/' + known.folder))
            continue;
        Toolchain toolchain{known.name, {home + '/' + known.folder}};
        if (known.companion && QFileInfo::exists(home + '/' + known.companion))
            toolchain.folders.append(home + '/' + known.companion);
        return toolchain;
    }
    // An installation's programs need the rest of it, but ~/.local also holds personal data.
    const QString prefix = QFileInfo(programs).path();
    const bool hasOwnPrefix = prefix != home && prefix != home + "/.local";
    if (hasOwnPrefix && QFileInfo::exists(prefix + "/conda-meta"))
        return {"conda", {prefix}};
    const bool isInstallation =
        hasOwnPrefix && programs.endsWith("/bin") && QFileInfo::exists(prefix + "/lib");
    const QString folder = isInstallation ? prefix : programs;
    return {'~' + folder.mid(home.size()), {folder}};
}

} // namespace

HostAccount HostAccount::current()
{
    QStringList path = qEnvironmentVariable("PATH").split(':', Qt::SkipEmptyParts);
    std::ranges::transform(path, path.begin(), &QDir::cleanPath);
    path.removeDuplicates();
    return {QDir::homePath(), path};
}

bool Toolchain::isGrantedBy(const QList<Mount> &mounts) const
{
    return std::ranges::all_of(folders, [&](const QString &folder) { return isMounted(folder, mounts); });
}

QList<Toolchain> findToolchains(const HostAccount &account)
{
    QList<Toolchain> found;
    QList<Mount> covered;
    for (const QString &programs : account.path) {
        if (!programs.startsWith(account.home + '/') || isMounted(programs, covered) ||
            !QFileInfo(programs).isDir())
            continue;
        found.append(toolchainOf(programs, account.home));
        for (const QString &folder : found.last().folders)
            covered.append({folder});
    }
    return found;
}

QMap<QString, QString> toolchainVariables(const QList<Mount> &mounts, const HostAccount &account)
{
    QMap<QString, QString> variables;
    for (const KnownToolchain &known : knownToolchains) {
        const QString folder = account.home + '/' + known.folder;
        if (known.variable && isMounted(folder, mounts) && QFileInfo::exists(folder))
            variables.insert(known.variable, folder);
    }
    return variables;
}

QStringList credentialFilesIn(const QList<Mount> &mounts, const HostAccount &account)
{
    QStringList files;
    for (const char *name : credentialsInHome)
        files.append(account.home + '/' + name);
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
