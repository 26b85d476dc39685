#include "core/thread/Folders.h"

#include "sandbox/lifecycle/Owners.h"

#include <QDir>

namespace paddock {

namespace {

bool isOnThisMachine(const Settings &settings)
{
    return QStringList{"bwrap", "local", "files", "container", "kubernetes"}.contains(settings.driver);
}

Result<QString> managedWorkspace(const Thread &thread, const Paths &paths)
{
    const auto scope = enumFromName<Scope>(thread.settings.scope);
    if (!scope)
        return fail(QString("There is no scope \"%1\". Choose installation, actor, conversation or thread.")
                        .arg(thread.settings.scope),
                    Error::Kind::Usage);
    if (scope == Scope::Actor && thread.settings.actor.isEmpty())
        return fail("The scope \"actor\" needs a name: add --actor NAME.", Error::Kind::Usage);
    const QString name = scope == Scope::Actor          ? thread.settings.actor
                         : scope == Scope::Conversation ? thread.conversation
                         : scope == Scope::Thread       ? thread.id
                                                        : QString();
    return workspaceOf({*scope, name}, paths.managedWorkspaces());
}

Result<QString> resolveWorkspace(const Settings &settings)
{
    if (settings.workspace.isEmpty())
        return fail(
            "This thread has no workspace. Give it one: paddock run --thread THREAD --workspace DIR PROMPT.");
    const QFileInfo folder(settings.workspace);
    if (!isOnThisMachine(settings))
        return QDir::cleanPath(folder.absoluteFilePath());
    if (!folder.exists())
        return fail(QString("The workspace folder %1 does not exist. Create or restore it, or choose another "
                            "with --workspace.")
                        .arg(settings.workspace));
    if (!folder.isDir())
        return fail(QString("The workspace %1 is not a folder. Choose the folder that holds it.")
                        .arg(settings.workspace));
    return folder.canonicalFilePath();
}

} // namespace

Result<> checkWorkspace(const Settings &settings)
{
    if (QFileInfo(settings.workspace).isDir())
        return {};
    return succeeded(resolveWorkspace(settings));
}

Result<> assignWorkspace(Thread &thread, const Paths &paths, bool copy)
{
    Settings &settings = thread.settings;
    const auto folder =
        settings.scope.isEmpty() ? resolveWorkspace(settings) : managedWorkspace(thread, paths);
    if (!folder)
        return fail(folder.error());
    settings.workspace = *folder;
    if (!copy)
        return {};

    const QString privateCopy = paths.workspaces() + '/' + thread.id;
    if (!QDir().mkpath(privateCopy))
        return fail(QString("Cannot create %1. Check that its disk is writable.").arg(privateCopy));
    settings.origin = std::exchange(settings.workspace, QFileInfo(privateCopy).canonicalFilePath());
    return {};
}

Result<> adoptWorkspace(Settings &settings, const Paths &paths)
{
    return resolveWorkspace(settings).map([&](const QString &folder) {
        settings.workspace = folder;
        // A folder of the user's is no private copy, so `apply` must not merge it anywhere.
        if (!folder.startsWith(QFileInfo(paths.data).canonicalFilePath() + '/'))
            settings.origin = settings.scope = settings.actor = {};
    });
}

Result<QString> defaultWorkspace()
{
    QString here = QDir::current().canonicalPath();
    if (here == "/" || here == QDir::home().canonicalPath())
        return fail(
            QString(
                "An agent would get all of %1. Change to a project's folder, or name one with --workspace.")
                .arg(here),
            Error::Kind::Usage);
    return here;
}

QString projectFolder(const Settings &settings)
{
    return settings.origin.isEmpty() ? settings.workspace : settings.origin;
}

Result<Config> loadConfigFor(const Settings &settings, const Paths &paths)
{
    return Config::load(paths, projectFolder(settings), settings.configFile);
}

} // namespace paddock
