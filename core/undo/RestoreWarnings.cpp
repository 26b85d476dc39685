#include "core/undo/RestoreWarnings.h"

#include "core/undo/AgentChanges.h"
#include "sandbox/snapshots/GitState.h"

namespace paddock::undo {

namespace {

QString branchIn(Store &store, const QString &root)
{
    const std::string head = snapshots::textAt(store, rootHash(root), ".git/HEAD");
    return QString::fromStdString(head).trimmed().remove("ref: refs/heads/");
}

QStringList amongChanges(const RestorePreview &preview, const QSet<QString> &paths)
{
    QStringList shared;
    for (const SnapshotChange &change : preview.changes) {
        if (paths.contains(change.path))
            shared.append(change.path);
    }
    return shared;
}

} // namespace

QStringList warningsOfLeftOut(const snapshots::RestorePlan &plan)
{
    QStringList warnings;
    if (!plan.blocked.empty())
        warnings.append("Left as it is, because what is there now is left out of snapshots: " +
                        fewOf(plan.blocked) + ". Move it away to get the snapshot's version.");
    if (!plan.lost.empty())
        warnings.append("Left out of the snapshot, so it cannot be brought back: " + fewOf(plan.lost) + '.');
    return warnings;
}

QStringList warningsOfOthers(Store &store, const RestorePreview &preview, const Branch &branch,
                             const event::Snapshot &target, const QList<OtherThreadsChanges> &threads)
{
    if (preview.changes.isEmpty())
        return {};
    QStringList warnings;
    const QString then = branchIn(store, target.root);
    if (const QString now = branchIn(store, preview.resultRoot);
        now != then && !now.isEmpty() && !then.isEmpty())
        warnings.append(
            QString(
                "The branch was %1 then, and is %2 now. It stays %2, but its files are replaced or deleted.")
                .arg(then, now));

    QSet<QString> byHand;
    for (const Change &change : othersChangesSince(branch, target.id, preview.presentRoot)) {
        // An older snapshot's damage must not stop this restore.
        const auto listed = snapshots::attempt([&] {
            return listChanges(store, storedRoot(store, change.before), storedRoot(store, change.after));
        });
        for (const SnapshotChange &file : listed.value_or(QList<SnapshotChange>()))
            byHand.insert(file.path);
    }
    for (const auto &[thread, changed] : threads) {
        const QStringList shared = amongChanges(preview, changed);
        if (!shared.isEmpty() || changed.contains(""))
            warnings.append(
                QString("This also takes back changes that the thread %1 (%2) made in the same folder%3.")
                    .arg(thread.id, thread.title, shared.isEmpty() ? QString() : ": " + fewOf(shared)));
        byHand -= changed;
    }
    if (const QStringList shared = amongChanges(preview, byHand); !shared.isEmpty())
        warnings.append("This also takes back changes that are not the agent's: " + fewOf(shared) +
                        ". Undo would keep those.");
    return warnings;
}

} // namespace paddock::undo
