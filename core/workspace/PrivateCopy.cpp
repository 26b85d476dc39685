#include "core/workspace/PrivateCopy.h"

#include "base/FolderSync.h"
#include "base/System.h"
#include "core/workspace/PendingChange.h"
#include "sandbox/snapshots/RestorePlan.h"

#include <QDir>
#include <climits>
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
    co_return (co_await source.site->makeCopy(copy, origin)).map([&](const QString &folder) {
        return source.beside(folder);
    });
}

QString warningOf(const std::vector<std::string> &missing)
{
    return missing.empty()
               ? ""
               : "Unreadable or too large for the disk, and so not copied: " + fewOf(missing) + '.';
}

// A snapshot holds a repository outside the workspace apart, and without its objects. This puts the branches,
// HEAD and index of then into the repository that the copy has been given.
Hash withRepositoryAsIn(Store &store, const Hash &snapshot, Hash copy)
{
    const Hash common = snapshots::folderOf(entryAt(store, snapshot, layout::outsideGitName));
    const auto link = entryAt(store, snapshot, snapshots::gitName);
    const bool isLinked = snapshots::isKind(link, scan::Kind::File);
    const std::string repository = isLinked ? snapshots::gitName : layout::outsideGitName;
    if (snapshots::isEmptyFolder(common) ||
        !snapshots::isKind(entryAt(store, copy, repository), scan::Kind::Folder))
        return copy;
    const auto take = [&](const Hash &from, const std::vector<std::string> &names) {
        for (const std::string &name : names) {
            if (const auto entry = entryAt(store, from, name);
                entry || entryAt(store, copy, scan::joined(repository, name)))
                copy = withEntry(store, copy, scan::joined(repository, name), entry);
        }
    };
    take(common, {"refs", "packed-refs", "reftable", "logs"});
    Hash own = common;
    if (isLinked) {
        const QByteArray target = QByteArray::fromStdString(contentOf(store, *link, PATH_MAX)).trimmed();
        if (const auto worktree = entryAt(store, common, "worktrees/" + layout::nameIn(target.toStdString())))
            own = snapshots::folderOf(worktree);
    } else {
        take(common, {"worktrees"});
    }
    take(own, {"HEAD", "logs/HEAD", "index", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge",
               "rebase-apply", "sequencer"});
    return copy;
}

QString markFile(const Paths &paths, const QString &copy)
{
    return paths.workspaces() + '/' + QFileInfo(copy).fileName() + ".unfilled";
}

// The copy's own scan gives its base, which is then right whatever happens in the origin meanwhile.
Task<Result<QString>> copyPresent(LiveWorkspace &origin, QString copy)
{
    const Place from = origin.place();
    const Paths paths = origin.paths();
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
    const auto reached = from.site->isLocal() ? success() : succeeded(co_await origin.access());
    const auto place = reached ? co_await makeCopysFolder(from, copy, from.folder) : fail(reached.error());
    if (!place)
        co_return fail(place.error());
    co_return co_await visitFolder(paths, origin.notifier(), *place, [&](Access &target) {
        if (from.site->isLocal())
            scan::openFolder(from.folder.toStdString());
        const auto missing = target.files().copyFrom(from.folder.toStdString(), scanRulesOf(from, paths));
        addBase(paths, copy, {.root = rootText(target.scan().root)});
        removeForGood(markFile(paths, copy));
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

Task<Result<Filled>> fillCopy(std::shared_ptr<Access> source, std::optional<Hash> snapshot, QString copy,
                              QString origin)
{
    const Paths paths = source->owner().paths();
    const Place from = source->owner().place();
    const auto place = co_await makeCopysFolder(from, copy, origin);
    if (!place)
        co_return fail(place.error());
    co_return co_await visitFolder(paths, source->owner().notifier(), *place, [&](Access &target) {
        const auto before = snapshots::attempt([&] { return source->scan().root; });
        const auto missing = target.files().copyFrom(from.folder.toStdString(), scanRulesOf(from, paths));
        // If the source has held still, and has its repository inside, the copy need not be read.
        const bool isSame = before && missing.empty() && *before == source->scan().root &&
                            !entryAt(target.store(), *before, layout::outsideGitName);
        Hash root = isSame ? *before : target.scan().root;
        if (snapshot) {
            Store &store = target.store();
            const Hash present = root;
            const bool hasGit =
                snapshots::isKind(entryAt(store, *snapshot, snapshots::gitName), scan::Kind::Folder);
            root = withRepositoryAsIn(store, *snapshot,
                                      planRestore(store, present, *snapshot, {.includeGit = hasGit}).result);
            store.commit();
            target.files().learnTimesOf(source->files());
            target.files().commit(target.files().stage(store, present, root));
        }
        return Filled{*place, root, warningOf(missing)};
    });
}

Task<Result<>> fillFromOrigin(ThreadState &thread, Place own)
{
    const QString copy = thread.settings().workspace;
    // Until the copy is made, a remote driver names the configured folder, if there is one.
    const bool isConfigured = !own.site->isLocal() && own.folder != copy;
    LiveWorkspace origin(thread.paths(), thread.notifier(), thread.id(),
                         isConfigured ? own : own.beside(thread.settings().origin));
    const Result<> possible = own.site->checkCanCopy();
    const auto filled = possible ? co_await copyPresent(origin, copy) : fail(possible.error());
    co_await origin.close();
    if (filled && !filled->isEmpty())
        thread.warn(*filled);
    co_return succeeded(filled);
}

Task<Result<qint64>> discardCopy(Paths paths, QString copy)
{
    const Place place = Place::ofCopy(copy);
    if (const auto removed = co_await place.site->removeCopy(copy); !removed)
        co_return fail(removed.error());
    const qint64 bytes = co_await onWorker([&] { return measureFolder(copy, true); });
    QFile::remove(basesFile(paths, copy));
    QFile::remove(markFile(paths, copy));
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
