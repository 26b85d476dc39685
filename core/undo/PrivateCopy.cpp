#include "core/undo/PrivateCopy.h"

#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "core/undo/PendingChange.h"
#include "core/workspace/RemoteCopy.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/base/System.h"
#include "sandbox/snapshots/RestorePlan.h"

#include <QDir>
#include <filesystem>
#include <sys/stat.h>

namespace paddock::undo {

namespace fs = std::filesystem;
using snapshots::attemptOnWorker;

namespace {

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

QString warningOf(const std::vector<std::string> &missing)
{
    return missing.empty() ? "" : "Too large or unreadable, and so not copied: " + fewOf(missing) + '.';
}

QString markFile(const Paths &paths, const QString &copy)
{
    return paths.workspaces() + '/' + QFileInfo(copy).fileName() + ".unfilled";
}

// The copy's own scan gives its base, which is then right whatever happens in the origin meanwhile.
Task<Result<QString>> copyPresent(std::shared_ptr<LiveWorkspace> origin, QString copy)
{
    Engine &engine = origin->engine();
    const Place from = origin->place();
    const Paths paths = engine.paths();
    co_await settleInterruptedChange(origin);
    std::optional<snapshots::FileLock> turn; // another process may have opened the thread
    const auto isOurs = co_await attemptOnWorker([&] {
        turn.emplace((paths.locks() + "/copy-" + QFileInfo(copy).fileName()).toStdString()).lock();
        for (const std::string &name :
             isUnfilled(paths, copy) ? layout::namesIn(copy.toStdString()) : std::vector<std::string>())
            scan::removeWhole(*scan::openFolder(copy.toStdString()), name);
        return isUnfilled(paths, copy);
    });
    if (!isOurs || !*isOurs)
        co_return isOurs.map([](bool) { return QString(); });
    const auto reached = from.ssh ? (co_await origin->access()).map([](const auto &) {}) : success();
    const auto place = reached ? co_await makeCopysFolder(from, copy, from.folder) : fail(reached.error());
    if (!place)
        co_return fail(place.error());
    co_return co_await visitFolder(engine, *place, [&](Access &target) {
        if (!from.ssh)
            scan::openFolder(from.folder.toStdString());
        const auto missing = target.files().copyFrom(from.folder.toStdString(), from.rules(paths));
        addBase(paths, copy, {.root = rootText(target.scan().root)});
        QFile::remove(markFile(paths, copy));
        return warningOf(missing);
    });
}

QString basesFile(const Paths &paths, const QString &copy)
{
    return paths.workspaces() + '/' + QFileInfo(copy).fileName() + ".json";
}

void saveBases(const Paths &paths, const QString &copy, const QList<Base> &bases)
{
    snapshots::orThrow(
        saveFile(basesFile(paths, copy), jsonText(QJsonObject{{"bases", toJsonValue(bases)}})));
}

} // namespace

QList<Base> basesOf(const Paths &paths, const QString &copy)
{
    if (!isPrivateWorkspace(paths, copy))
        return {};
    return fromJson<QList<Base>>(
        loadFile(basesFile(paths, copy)).and_then(parseJson).value_or(QJsonValue())["bases"]);
}

void addBase(const Paths &paths, const QString &copy, Base base)
{
    base.time = now();
    saveBases(paths, copy, basesOf(paths, copy) << base);
}

void dropBase(const Paths &paths, const QString &copy, qint64 time)
{
    QList<Base> bases = basesOf(paths, copy);
    bases.removeIf([&](const Base &base) { return base.time == time && !base.after.isEmpty(); });
    saveBases(paths, copy, bases);
}

Result<> markUnfilled(const Paths &paths, const QString &copy)
{
    QDir().mkpath(copy);
    return saveFile(markFile(paths, copy), {});
}

bool isUnfilled(const Paths &paths, const QString &copy)
{
    return isPrivateWorkspace(paths, copy) && QFile::exists(markFile(paths, copy));
}

Result<> checkCanCopy(const Place &source)
{
    if (source.host.isEmpty() || source.ssh)
        return success();
    return fail("A fork or --copy needs a second folder, which Paddock cannot make for a custom driver whose "
                "workspace is remote. Work in the folder itself, and rewind to try another way.",
                Error::Kind::Usage);
}

Task<Result<Filled>> fillCopy(std::shared_ptr<Access> source, std::optional<Hash> snapshot, QString copy,
                              QString origin)
{
    Engine &engine = source->owner().engine();
    const Place from = source->owner().place();
    const auto place = co_await makeCopysFolder(from, copy, origin);
    if (!place)
        co_return fail(place.error());
    co_return co_await visitFolder(engine, *place, [&](Access &target) {
        const auto before = snapshots::attempt([&] { return source->scan().root; });
        const auto missing = target.files().copyFrom(from.folder.toStdString(), from.rules(engine.paths()));
        // If the source has held still, the copy need not be read.
        const bool isSame = before && missing.empty() && *before == source->scan().root;
        Hash root = isSame ? *before : target.scan().root;
        if (snapshot) {
            Store &store = target.store();
            const Hash present = root;
            root = planRestore(store, present, *snapshot,
                               {.includeGit = snapshots::isKind(entryAt(store, *snapshot, snapshots::gitName),
                                                                scan::Kind::Folder)})
                       .result;
            store.commit();
            target.files().commit(target.files().stage(store, present, root));
        }
        return Filled{*place, root, warningOf(missing)};
    });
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
    if (filled && !filled->isEmpty())
        emit engine.warned(session->id(), *filled);
    co_return filled.map([](const QString &) {});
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
    QFile::remove(markFile(paths, copy));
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
