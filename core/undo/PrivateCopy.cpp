#include "core/undo/PrivateCopy.h"

#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "core/undo/PendingChange.h"
#include "sandbox/base/System.h"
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
        snapshots::Workspace(scan::localSite("/proc/self/fd/" + std::to_string(*folder)),
                             {.leftOutNames = {"__pycache__"}, .maxWatches = 0})
            .scan(store);
    return Entry{.kind = scan::Kind::Folder,
                 .mode = static_cast<uint16_t>(info.st_mode & 07777),
                 .size = scanned.leftOut,
                 .hash = scanned.root};
}

} // namespace

QString basesFile(const Paths &paths, const QString &copy)
{
    return paths.workspaces() + '/' + QFileInfo(copy).fileName() + ".json";
}

QList<Base> basesOf(const Paths &paths, const QString &copy)
{
    if (QFileInfo(copy).dir() != QDir(paths.workspaces()))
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

Filled fillFolder(Store &store, const Hash &root, const QString &source, const QString &folder)
{
    Hash whole = root;
    std::vector<std::string> notCopied;
    forEachLeftOut(store, root, [&](const std::string &path, const Entry &entry) {
        if (entry.reason == scan::Reason::TooLarge || entry.reason == scan::Reason::Unreadable)
            notCopied.push_back(path);
        if (entry.reason != scan::Reason::Named || entry.name == "__pycache__" || !QFileInfo::exists(source))
            return;
        if (const auto captured = captureFolder(store, source, path))
            whole = withEntry(store, whole, path, *captured);
    });
    const Hash own = planRestore(store, {}, root).result;
    snapshots::Workspace files(scan::localSite(folder.toStdString()), {});
    files.commit(files.stage(store, {}, whole));
    store.commit();
    return {own, notCopied.empty() ? QString()
                                   : "Too large or unreadable, and so not copied: " + fewOf(notCopied) + '.'};
}

std::shared_ptr<LiveWorkspace> originOf(Session &session)
{
    Place place = Place::of(session);
    place.folder = session.settings().origin;
    return std::make_shared<LiveWorkspace>(session.engine(), session.id(), std::move(place));
}

Task<Result<>> fillFromOrigin(std::shared_ptr<Session> session)
{
    Engine &engine = session->engine();
    const Settings settings = session->settings();
    const auto origin = originOf(*session);

    Result<Filled> filled = fail("--copy needs a workspace on this machine, which this driver does not have.",
                                 Error::Kind::Usage);
    if (origin->place().host.isEmpty()) {
        co_await settleInterruptedChange(origin);
        const auto access = co_await origin->access();
        filled = !access ? fail(access.error()) : co_await attemptOnWorker([&] {
            const Filled done =
                fillFolder((*access)->store(), (*access)->scan().root, settings.origin, settings.workspace);
            addBase(engine.paths(), settings.workspace, rootText(done.root));
            return done;
        });
    }
    co_await origin->close();
    if (!filled)
        co_await onWorker([&] { return measureFolder(settings.workspace, true); });
    else if (!filled->notCopied.isEmpty())
        emit engine.warned(session->id(), filled->notCopied);
    co_return filled.map([](const Filled &) {});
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
