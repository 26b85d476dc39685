#include "core/undo/Garbage.h"

#include "core/agent/Engine.h"
#include "core/undo/PendingChange.h"
#include "core/undo/PrivateCopy.h"
#include "core/workspace/PrivateHome.h"
#include "sandbox/lifecycle/Instances.h"
#include "sandbox/snapshots/scan/LocalSite.h"

#include <QDir>

namespace paddock {

using namespace undo;
using snapshots::orThrow;

namespace {

QFileInfoList foldersIn(const QString &folder)
{
    return QDir(folder).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot | QDir::NoSymLinks);
}

class Collector {
public:
    Collector(const Paths &paths, bool dryRun) : m_paths(paths), m_dryRun(dryRun) {}

    Collected run()
    {
        // Folders are listed before threads, and a thread is added before its folders are used.
        const QFileInfoList own = foldersIn(m_paths.logs({})) + foldersIn(m_paths.homes());
        const QFileInfoList copies = foldersIn(m_paths.workspaces());
        const auto journal = orThrow(Journal::open(m_paths.database()));
        readUses(*journal);
        for (const QFileInfo &folder : own) {
            if (!isUsed(folder))
                drop(folder.filePath());
        }
        for (const QFileInfo &copy : copies) {
            if (!isUsed(copy))
                judgeCopy(copy);
        }
        collectObjects(*journal);
        return m_collected;
    }

private:
    void readUses(Journal &journal)
    {
        // Drafts count too, which Journal::threads() leaves out.
        orThrow(journal.database().run(
            "SELECT conversation, settings FROM threads", {}, [this](const Database::Row &row) {
                const auto settings = fromJson<Settings>(parseJson(row.bytes(1)).value_or(QJsonValue()));
                QStringList used{m_paths.logs(row.text(0)), privateHome(m_paths, settings.workspace),
                                 settings.workspace, settings.origin};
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

    void drop(const QString &folder)
    {
        m_collected.bytes += measureFolder(folder, !m_dryRun);
        m_collected.folders.append(folder);
    }

    void judgeCopy(const QFileInfo &copy)
    {
        if (copy.fileName().startsWith("trial-")) {
            if (copy.lastModified().addDays(1) < QDateTime::currentDateTime())
                drop(copy.filePath());
            return;
        }
        if (snapshots::attempt([&] { return holdsWork(copy.filePath()); }).value_or(true)) {
            m_collected.kept.append(copy.filePath());
            return;
        }
        drop(copy.filePath());
        if (!m_dryRun)
            QFile::remove(basesFile(m_paths, copy.filePath()));
    }

    // Files that differ from what was last applied, or commits, which no apply carries over.
    bool holdsWork(const QString &copy)
    {
        const QList<Base> bases = basesOf(m_paths, copy);
        if (bases.isEmpty())
            return !QDir(copy).isEmpty(QDir::AllEntries | QDir::Hidden | QDir::System | QDir::NoDotAndDotDot);
        Store store(m_paths.snapshots().toStdString());
        const Hash root =
            snapshots::Workspace(scan::localSite(copy.toStdString()), {.maxWatches = 0}).scan(store).root;
        const auto refsOf = [&](const Hash &tree) { return entryAt(store, tree, ".git/refs"); };
        bool found = !listChanges(store, rootHash(bases.last().root), root).isEmpty() ||
                     !snapshots::areSame(refsOf(root), refsOf(rootHash(bases.first().root)));
        forEachLeftOut(store, root, [&](const std::string &, const snapshots::Entry &entry) {
            found =
                found || entry.reason == scan::Reason::TooLarge || entry.reason == scan::Reason::Unreadable;
        });
        if (found)
            m_roots.append(rootText(root)); // or every gc would store it and free it again
        return found;
    }

    // With the store to itself, no snapshot lies between its objects and its event.
    void collectObjects(Journal &journal)
    {
        Store store(m_paths.snapshots().toStdString(), snapshots::FileLock::Mode::Exclusive);
        for (const Event &event : orThrow(journal.eventsOfType(event::Snapshot::type)))
            m_roots.append(event.data["root"].toString());
        for (const PendingChange &change : pendingChanges(m_paths))
            m_roots += {change.from, change.to, change.copyRoot};
        for (const QFileInfo &copy : foldersIn(m_paths.workspaces())) {
            for (const Base &base : m_collected.folders.contains(copy.filePath())
                                        ? QList<Base>()
                                        : basesOf(m_paths, copy.filePath()))
                m_roots.append(base.root);
        }
        std::vector<Hash> roots;
        for (const QString &root : std::as_const(m_roots))
            roots.push_back(snapshots::attempt([&] { return rootHash(root); }).value_or(Hash()));

        const Store::Freed freed = store.keepOnly(reachableFrom(store, roots), m_dryRun);
        m_collected.objects = static_cast<qint64>(freed.objects);
        m_collected.bytes += static_cast<qint64>(freed.bytes);
        // The stat caches name objects of the epoch that has just ended.
        for (const QFileInfo &cache : QDir(m_paths.snapshots()).entryInfoList({"*.cache"}, QDir::Files)) {
            if (freed.bytes > 0 && !m_dryRun)
                QFile::remove(cache.filePath());
        }
    }

    Paths m_paths;
    bool m_dryRun;
    std::set<QString> m_used;
    QStringList m_roots;
    Collected m_collected;
};

} // namespace

Task<Result<Collected>> collectGarbage(Engine &engine, bool dryRun)
{
    const Paths paths = engine.paths();
    if (!dryRun) {
        if (const auto removed = co_await removeOrphanInstances(paths.database()); !removed)
            emit engine.warned({}, removed.error().message);
    }
    co_return co_await snapshots::attemptOnWorker([&] { return Collector(paths, dryRun).run(); });
}

} // namespace paddock
