#include "core/undo/PrivateCopy.h"

#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "core/undo/PendingChange.h"
#include "core/workspace/RemoteCopy.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/base/System.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/snapshots/RestorePlan.h"
#include "sandbox/snapshots/scan/LocalSite.h"

#include <QDir>
#include <filesystem>
#include <sys/stat.h>

namespace paddock::undo {

namespace fs = std::filesystem;
using snapshots::attemptOnWorker;
using snapshots::Entry;

namespace {

// A sandbox may be at work in the source, so no symlink on the way is followed.
std::optional<Entry> captureFolder(Store &store, const QString &source, const std::string &path)
{
    scan::Descriptor folder = scan::openFolder(source.toStdString());
    for (const fs::path &name : fs::path(path))
        folder = scan::openSubfolder(*folder, name);
    struct stat info{};
    if (!folder || fstat(*folder, &info) != 0)
        return std::nullopt;
    const scan::Scanned scanned =
        snapshots::Workspace(
            scan::localSite(layout::pathOf(*folder)),
            {.leftOutNames = {"__pycache__"}, .maxFileBytes = scan::largestFileBytes, .maxWatches = 0})
            .scan(store);
    return Entry{.kind = scan::Kind::Folder,
                 .mode = static_cast<uint16_t>(info.st_mode & 07777),
                 .size = scanned.leftOut,
                 .hash = scanned.root};
}

// What a snapshot leaves out that a copy would miss.
struct Missing {
    std::vector<std::string> dependencies;
    std::vector<std::string> files;
};

Missing missingFrom(Store &store, const Hash &root)
{
    Missing missing;
    forEachLeftOut(store, root, [&](const std::string &path, const Entry &entry) {
        if (entry.reason == scan::Reason::TooLarge || entry.reason == scan::Reason::Unreadable)
            missing.files.push_back(path);
        if (entry.reason == scan::Reason::Named && entry.name != "__pycache__")
            missing.dependencies.push_back(path);
    });
    return missing;
}

Hash withDependencies(Store &store, Hash root, const QString &source, const std::vector<std::string> &paths)
{
    for (const std::string &path : paths) {
        if (const auto captured =
                QFileInfo::exists(source) ? captureFolder(store, source, path) : std::nullopt)
            root = withEntry(store, root, path, *captured);
    }
    return root;
}

// On the host itself, so that they do not cross the network twice, and in a sandbox, for the symlinks' sake.
Task<Result<>> copyDependenciesOver(SandboxSpec copy, QString source, std::vector<std::string> paths)
{
    QStringList arguments{"sh", "-c", R"(for p; do [ ! -d "$0/$p" ] || cp -a "$0/$p" "./$p" || exit; done)",
                          source};
    std::ranges::transform(paths, std::back_inserter(arguments), pathText);
    copy.mounts = {{source}};
    const auto sandbox = Sandbox::create(copy);
    const auto output = co_await sandbox->run({.arguments = arguments, .timeoutMs = 0});
    co_await sandbox->stop();
    co_return output.and_then([](const ProcessOutput &done) {
        return done.end.exitCode == 0 ? success() : fail(done.err.left(500).trimmed() + done.end.explanation);
    });
}

Task<Result<Place>> makeCopysFolder(Place source, QString copy, QString origin)
{
    if (!QDir().mkpath(copy))
        co_return fail(QString("Cannot create %1. Check that its disk is writable.").arg(copy));
    if (!source.ssh)
        co_return source.beside(copy);
    const SshHost host = *source.ssh;
    co_return (co_await makeWorkspaceOn(host, QFileInfo(copy).fileName()))
        .and_then([&](const QString &folder) {
            return saveFile(remoteCopyFile(copy), jsonText(toJson(RemoteCopy{host, folder, origin})))
                .map([&] { return source.beside(folder); });
        });
}

Task<Result<Filled>> copyPresent(std::shared_ptr<LiveWorkspace> origin, QString copy)
{
    co_await settleInterruptedChange(origin);
    const auto access = co_await origin->access();
    const auto root =
        access ? co_await attemptOnWorker([&] { return (*access)->scan().root; }) : fail(access.error());
    const auto filled =
        root ? co_await fillCopy(*access, *root, copy, origin->place().folder) : fail(root.error());
    if (!filled)
        co_return filled;
    co_return co_await attemptOnWorker([&] {
        addBase(origin->engine().paths(), copy, rootText(filled->root));
        return *filled;
    });
}

QString basesFile(const Paths &paths, const QString &copy)
{
    return paths.workspaces() + '/' + QFileInfo(copy).fileName() + ".json";
}

} // namespace

QList<Base> basesOf(const Paths &paths, const QString &copy)
{
    if (!isPrivateWorkspace(paths, copy))
        return {};
    return fromJson<QList<Base>>(
        loadFile(basesFile(paths, copy)).and_then(parseJson).value_or(QJsonValue())["bases"]);
}

void addBase(const Paths &paths, const QString &copy, const QString &root)
{
    const QList<Base> bases = basesOf(paths, copy) + QList{Base{now(), root}};
    snapshots::orThrow(
        saveFile(basesFile(paths, copy), jsonText(QJsonObject{{"bases", toJsonValue(bases)}})));
}

Result<> checkCanCopy(const Place &source)
{
    if (source.host.isEmpty() || source.ssh)
        return success();
    return fail("A fork or --copy needs a second folder, which Paddock cannot make for a custom driver whose "
                "workspace is remote. Work in the folder itself, and rewind to try another way.",
                Error::Kind::Usage);
}

Task<Result<Filled>> fillCopy(std::shared_ptr<Access> source, Hash root, QString copy, QString origin)
{
    Engine &engine = source->owner().engine();
    const Place from = source->owner().place();
    const auto place = co_await makeCopysFolder(from, copy, origin);
    if (!place)
        co_return fail(place.error());

    Missing missing;
    const auto own = co_await visitFolder(engine, *place, [&](Access &target) {
        Store &store = source->store();
        missing = missingFrom(store, root);
        const Hash whole = from.ssh ? root : withDependencies(store, root, from.folder, missing.dependencies);
        target.files().commit(target.files().stage(store, {}, whole));
        const Hash result = planRestore(store, {}, root).result;
        store.commit();
        return result;
    });
    if (!own)
        co_return fail(own.error());

    QStringList warnings;
    if (!missing.files.empty())
        warnings.append("Too large or unreadable, and so not copied: " + fewOf(missing.files) + '.');
    if (from.ssh && !missing.dependencies.empty()) {
        const auto copied =
            co_await copyDependenciesOver(place->sshSpec(engine.paths()), from.folder, missing.dependencies);
        if (!copied)
            warnings.append("Not copied whole: " + fewOf(missing.dependencies) + ". " +
                            copied.error().message);
    }
    co_return Filled{*place, *own, warnings.join(' ')};
}

Task<Result<>> fillFromOrigin(std::shared_ptr<Session> session)
{
    Engine &engine = session->engine();
    const Settings settings = session->settings();
    const Place own = Place::of(*session);
    // Until the copy is made, the ssh driver names the configured folder, if there is one.
    const bool isConfigured = own.ssh && own.folder != settings.workspace;
    const auto origin = std::make_shared<LiveWorkspace>(engine, session->id(),
                                                        isConfigured ? own : own.beside(settings.origin));
    const Result<> possible = checkCanCopy(own);
    const auto filled = possible ? co_await copyPresent(origin, settings.workspace) : fail(possible.error());
    co_await origin->close();
    session->sandbox().reconsider();
    if (!filled)
        co_await discardCopy(engine.paths(), settings.workspace);
    else if (!filled->notCopied.isEmpty())
        emit engine.warned(session->id(), filled->notCopied);
    co_return filled.map([](const Filled &) {});
}

Task<Result<qint64>> discardCopy(Paths paths, QString copy)
{
    if (const std::optional<RemoteCopy> remote = remoteCopyOf(copy)) {
        if (const auto removed = co_await removeWorkspaceOn(remote->host, QFileInfo(copy).fileName());
            !removed)
            co_return fail(removed.error());
    }
    const qint64 bytes = co_await onWorker([&] { return measureFolder(copy, true); });
    QFile::remove(basesFile(paths, copy));
    QFile::remove(remoteCopyFile(copy));
    co_return bytes;
}

qint64 measureFolder(const QString &folder, bool remove)
{
    const fs::path top = folder.toStdString();
    std::error_code error;
    qint64 bytes = 0;
    for (fs::recursive_directory_iterator entry(top, fs::directory_options::skip_permission_denied, error),
         end;
         entry != end; entry.increment(error)) {
        struct stat info{};
        if (lstat(entry->path().c_str(), &info) != 0)
            continue;
        bytes += info.st_blocks * 512;
        // Some package caches are read-only.
        if (remove && S_ISDIR(info.st_mode))
            fs::permissions(*entry, fs::perms::owner_all, fs::perm_options::add | fs::perm_options::nofollow,
                            error);
    }
    if (remove)
        fs::remove_all(top, error);
    return bytes;
}

} // namespace paddock::undo
