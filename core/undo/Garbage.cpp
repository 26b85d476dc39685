#include "core/undo/Garbage.h"

#include "core/engine/Engine.h"
#include "core/journal/Purge.h"
#include "core/workspace/PendingChange.h"
#include "core/workspace/PrivateCopy.h"
#include "core/workspace/PrivateHome.h"
#include "sandbox/drivers/Instances.h"
#include "sandbox/protocol/Guarding.h"

#include <QDir>

namespace paddock {

using namespace undo;
using snapshots::attemptOnWorker;
using snapshots::orThrow;

namespace {

QFileInfoList foldersIn(const QString &folder)
{
    return QDir(folder).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot | QDir::NoSymLinks);
}

bool hasNoFiles(const QString &folder)
{
    return QDir(folder).isEmpty(QDir::AllEntries | QDir::Hidden | QDir::System | QDir::NoDotAndDotDot);
}

// In any repository, nested ones too.
bool hasOwnCommits(Store &store, const Hash &first, const Hash &root)
{
    bool found = false;
    const auto compare = [&](const std::string &path, const auto &before, const auto &after) {
        if (!('/' + path).ends_with("/.git"))
            return;
        for (const char *name : {"HEAD", "refs", "packed-refs", "reftable", "modules"})
            found = found || !snapshots::areSame(entryAt(store, snapshots::folderOf(before), name),
                                                 entryAt(store, snapshots::folderOf(after), name));
    };
    forEachChange(store, first, root, snapshots::GitFolders::AsOneChange, compare);
    return found;
}

// Files that differ from what was last applied, or what no apply carries over.
bool holdsWork(Store &store, const Place &place, const QList<Base> &bases, const Hash &root)
{
    if (snapshots::isEmptyFolder(root))
        return false;
    bool found = !listChanges(store, rootHash(bases.last().root), root).isEmpty() ||
                 hasOwnCommits(store, rootHash(bases.first().root), root);
    // No tree tells whether these have changed since they were copied.
    for (const Hash &tree : {root, rootHash(bases.last().root)}) {
        forEachLeftOut(store, tree, [&](const std::string &path, const snapshots::Entry &entry) {
            const QFileInfo file(place.folder + '/' + QFile::decodeName(path.c_str()));
            if (entry.reason == scan::Reason::TooLarge && place.site->isLocal())
                found = found ||
                        (file.exists() && file.metadataChangeTime().toMSecsSinceEpoch() > bases.first().time);
            else if (tree == root)
                found = found || entry.reason == scan::Reason::TooLarge ||
                        entry.reason == scan::Reason::Unreadable;
        });
    }
    return found;
}

class Collector {
public:
    Collector(Engine &engine, bool dryRun) : m_engine(engine), m_paths(engine.paths()), m_dryRun(dryRun) {}

    Task<Result<Collected>> run()
    {
        const auto copies = co_await attemptOnWorker([this] { return sweepFolders(); });
        if (!copies)
            co_return fail(copies.error());
        for (const QFileInfo &copy : *copies)
            co_await judgeCopy(copy);
        // The database comes last, since its rewrite needs the room that the rest has freed.
        co_return (co_await attemptOnWorker([this] {
            collectObjects();
            collectPages();
        })).map([this] { return m_collected; });
    }

private:
    // Drops unused logs and homes, and gives the unused private workspaces.
    QFileInfoList sweepFolders()
    {
        // Folders are listed before threads, and a thread is added before its folders are used.
        const QFileInfoList own = foldersIn(m_paths.logs({})) + foldersIn(m_paths.homes());
        const QFileInfoList managed = foldersIn(m_paths.managedWorkspaces());
        QFileInfoList copies = foldersIn(m_paths.workspaces());
        readUses(*orThrow(Journal::open(m_paths.database())));

        for (const QFileInfo &folder : own) {
            if (isUsed(folder))
                continue;
            count(folder.filePath(), measureFolder(folder.filePath(), !m_dryRun));
            if (!m_dryRun)
                QFile::remove(folder.filePath() + wire::wardenMemorySuffix);
        }
        // An actor's or the installation's workspace is found again by the next thread; these never are.
        for (const QFileInfo &folder : managed) {
            const bool endedWithOwner =
                folder.fileName().startsWith("thread-") || folder.fileName().startsWith("conversation-");
            if (endedWithOwner && !isUsed(folder) && !hasNoFiles(folder.filePath()))
                m_collected.kept.append(folder.filePath());
        }
        copies.removeIf([this](const QFileInfo &copy) {
            const bool mayBeOnTrial = copy.fileName().startsWith("trial-") &&
                                      copy.lastModified().addDays(1) > QDateTime::currentDateTime();
            return mayBeOnTrial || isUsed(copy);
        });
        return copies;
    }

    void readUses(Journal &journal)
    {
        // Drafts count too, which Journal::threads() leaves out.
        orThrow(journal.database().run(
            "SELECT conversation, settings, id FROM threads", {}, [this](const Database::Row &row) {
                const auto settings = fromJson<Settings>(parseJson(row.bytes(1)).value_or(QJsonValue()));
                QStringList used{m_paths.logs(row.text(0)), privateHome(m_paths, settings.workspace),
                                 privateHome(m_paths, row.text(2)), settings.workspace, settings.origin};
                for (const Mount &mount : settings.mounts)
                    used.append(mount.path);
                for (const QString &path : std::as_const(used))
                    m_used.insert(QFileInfo(path).canonicalFilePath() + '/');
            }));
    }

    bool isUsed(const QFileInfo &folder) const
    {
        const QString prefix = folder.canonicalFilePath() + '/';
        const auto next = m_used.lower_bound(prefix);
        return next != m_used.end() && next->startsWith(prefix);
    }

    void count(const QString &folder, qint64 bytes)
    {
        m_collected.bytes += bytes;
        m_collected.folders.append(folder);
    }

    Task<> judgeCopy(QFileInfo copy)
    {
        const QString folder = copy.filePath();
        const Place place = Place::ofCopy(folder);
        if (!m_dryRun) // a remote one that was deleted by hand is then seen to be empty
            std::ignore = co_await place.site->makeCopy(folder, {});
        if (!copy.fileName().startsWith("trial-") && !isUnfilled(m_paths, folder) &&
            co_await mustKeep(place, basesOf(m_paths, folder))) {
            m_collected.kept.append(place.shown());
            co_return;
        }
        const Result<qint64> bytes = m_dryRun
                                         ? co_await onWorker([&] { return measureFolder(folder, false); })
                                         : co_await discardCopy(m_paths, folder);
        if (bytes)
            count(folder, *bytes);
        else
            emit m_engine.notifier().warned({}, bytes.error().message);
    }

    // A copy without a base was never made whole. One that cannot be looked at is kept.
    Task<bool> mustKeep(Place place, QList<Base> bases)
    {
        if (bases.isEmpty())
            co_return place.site->isLocal() && !hasNoFiles(place.folder);
        const Result<bool> found =
            co_await visitFolder(m_paths, m_engine.notifier(), place, [&](Access &access) {
                const Hash root = access.scan().root;
                const bool holds = holdsWork(access.store(), place, bases, root);
                if (holds)
                    m_roots.append(rootText(root)); // or every gc would store it and free it again
                return holds;
            });
        co_return found.value_or(true);
    }

    // With the store to itself, no snapshot lies between its objects and its event.
    void collectObjects()
    {
        const auto journal = orThrow(Journal::open(m_paths.database()));
        if (!m_dryRun) // on a full disk this fails, and collectPages() tries again
            std::ignore = deleteOrphanRows(journal->database());
        Store store(m_paths.snapshots().toStdString(), snapshots::FileLock::Mode::Exclusive);
        for (const Event &event : orThrow(journal->eventsOfType(event::Snapshot::type)))
            m_roots.append(event.data["root"].toString());
        for (const PendingChange &change : pendingChanges(m_paths))
            m_roots += {change.from, change.to, change.copyRoot};
        for (const QFileInfo &copy : foldersIn(m_paths.workspaces())) {
            for (const Base &base : m_collected.folders.contains(copy.filePath())
                                        ? QList<Base>()
                                        : basesOf(m_paths, copy.filePath()))
                m_roots += {base.root, base.before, base.after};
        }
        std::vector<Hash> roots;
        for (const QString &root : std::as_const(m_roots))
            roots.push_back(snapshots::attempt([&] { return rootHash(root); }).value_or(Hash()));

        const std::vector<Hash> live = reachableFrom(store, roots);
        const Store::Freed freed = store.keepOnly(live, true);
        m_collected.objects = static_cast<qint64>(freed.objects);
        m_collected.bytes += static_cast<qint64>(freed.bytes);
        if (m_dryRun || freed.bytes == 0)
            return;
        // The stat caches name files, and objects of the epoch that now ends. They go first, since the gc
        // after a kill may find nothing left to free.
        for (const QFileInfo &cache : QDir(m_paths.snapshots()).entryInfoList({"*.cache*"}, QDir::Files))
            QFile::remove(cache.filePath());
        store.keepOnly(live, false);
    }

    void collectPages()
    {
        const auto journal = orThrow(Journal::open(m_paths.database()));
        m_collected.bytes += orThrow(unusedBytes(journal->database()));
        if (m_dryRun)
            return;
        orThrow(purgeDeleted(journal->database()).map_error([](Error error) {
            error.message += " Until gc succeeds, the text of deleted conversations may remain in that file.";
            return error;
        }));
    }

    Engine &m_engine;
    Paths m_paths;
    bool m_dryRun;
    std::set<QString> m_used;
    QStringList m_roots;
    Collected m_collected;
};

} // namespace

Task<Result<Collected>> collectGarbage(Engine &engine, bool dryRun)
{
    if (!dryRun) {
        if (const auto removed = co_await removeOrphanInstances(engine.paths().database()); !removed)
            emit engine.notifier().warned({}, removed.error().message);
    }
    Collector collector(engine, dryRun);
    co_return co_await collector.run();
}

} // namespace paddock
