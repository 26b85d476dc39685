#include "core/undo/Storage.h"

#include "core/thread/Folders.h"
#include "core/workspace/Branch.h"
#include "core/workspace/PrivateCopy.h"
#include "core/workspace/PrivateHome.h"

namespace paddock {

using namespace undo;
using snapshots::orThrow;

namespace {

struct Uses {
    std::vector<Hash> roots;
    QSet<QString> copies;
    QSet<QString> other;
};

qint64 sizeOf(const QSet<QString> &folders)
{
    qint64 bytes = 0;
    for (const QString &folder : folders)
        bytes += measureFolder(folder, false);
    return bytes;
}

} // namespace

Task<Result<QList<ProjectStorage>>> storageByProject(Paths paths)
{
    return snapshots::attemptOnWorker([paths] {
        const auto journal = orThrow(Journal::open(paths.database()));
        QMap<QString, Uses> projects;
        for (const Thread &thread : orThrow(journal->threads())) {
            const QString &workspace = thread.settings.workspace;
            if (workspace.isEmpty())
                continue;
            Uses &uses = projects[projectFolder(thread.settings)];
            uses.other += {paths.logs(thread.conversation), privateHome(paths, workspace),
                           privateHome(paths, thread.id)};
            if (isPrivateWorkspace(paths, workspace))
                uses.copies += workspace;
            for (const event::Snapshot &snapshot : snapshotsIn(readBranch(*journal, thread.head)))
                uses.roots.push_back(
                    snapshots::attempt([&] { return rootHash(snapshot.root); }).value_or(Hash()));
        }
        Store store(paths.snapshots().toStdString());
        QList<ProjectStorage> found;
        for (const auto &[folder, uses] : projects.asKeyValueRange())
            found.append({folder, static_cast<qint64>(store.storedBytes(reachableFrom(store, uses.roots))),
                          sizeOf(uses.copies), sizeOf(uses.other)});
        std::ranges::sort(found, std::greater(), &ProjectStorage::total);
        return found;
    });
}

} // namespace paddock
