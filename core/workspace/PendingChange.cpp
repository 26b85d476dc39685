#include "core/workspace/PendingChange.h"

#include "base/FolderSync.h"
#include "base/System.h"
#include "core/thread/Notifier.h"
#include "core/workspace/Branch.h"
#include "core/workspace/FullDisk.h"
#include "core/workspace/PrivateCopy.h"
#include "sandbox/snapshots/TreeMerge.h"

#include <QDir>

namespace paddock::undo {

using snapshots::attempt;
using snapshots::attemptOnWorker;
using snapshots::orThrow;

namespace {

QString pendingFile(const Paths &paths, const Place &place)
{
    return paths.snapshots() + '/' + keyOf(place) + ".pending";
}

PendingChange readPending(const QString &file)
{
    return fromJson<PendingChange>(loadFile(file).and_then(parseJson).value_or(QJsonValue()));
}

// From wherever between the two trees the folder is now.
void moveTowards(Access &access, const QString &from, const QString &to)
{
    const Hash present = access.scanAfter(from, true, true).root;
    const Hash result = completeChange(access.store(), rootHash(from), rootHash(to), present);
    access.files().commit(access.files().stage(access.store(), present, result));
}

// Carries the change out, or else takes back what there is of it and gives the cause. It throws when
// neither can be done, and the change then stays pending.
Result<> finishOrRollBack(Access &access, const PendingChange &change, const std::function<void()> &finish)
{
    const Paths &paths = access.owner().paths();
    const QString file = pendingFile(paths, access.owner().place());
    const Result<> finished = attempt(finish);
    if (!finished && !attempt([&] { moveTowards(access, change.to, change.from); }))
        throw Error{
            QString("%1 The files are only partly changed. Paddock tries again on their next use; to leave "
                    "them as they are, delete %2.")
                .arg(finished.error().message, file),
            finished.error().kind};
    if (finished && change.undoneBase)
        dropBase(paths, change.copy, change.undoneBase);
    else if (finished && !change.copy.isEmpty())
        addBase(paths, change.copy, {.root = change.copyRoot, .before = change.from, .after = change.to});
    removeForGood(file);
    if (!finished)
        return fail(finished.error().message + " The files are as they were before.");
    return success();
}

bool wasAnnounced(const Paths &paths, const PendingChange &change)
{
    const auto journal = orThrow(Journal::open(paths.database()));
    const auto thread = journal->thread(change.thread);
    // A deleted thread cannot say, and finishing is safe from any point.
    if (!thread && thread.error().kind == Error::Kind::NotFound)
        return true;
    return std::ranges::any_of(readBranch(*journal, orThrow(thread).head), [&](const Event &event) {
        return event.is<event::Notice>() && event.data["id"] == change.notice;
    });
}

} // namespace

Event PendingChange::announcement(const event::Notice &text) const
{
    Event event = Event::of(text);
    event.data["id"] = notice;
    return event;
}

Task<Result<>> changeFiles(std::shared_ptr<Access> access, PendingChange change, JournalSteps journal)
{
    const QString file = pendingFile(access->owner().paths(), access->owner().place());
    const auto steps = co_await attemptOnWorker([&] {
        access->store().commit();
        orThrow(saveFile(file, jsonText(toJson(change))));
        auto staged = attempt([&] {
            return access->files().stage(access->store(), rootHash(change.from), rootHash(change.to));
        });
        // What is to go may be what fills the disk.
        if (!staged && isFullDisk(staged.error()))
            return std::optional<std::vector<scan::Step>>();
        return std::optional(orThrow(std::move(staged)));
    });
    const auto finish = [&] {
        if (*steps)
            return access->files().commit(**steps);
        access->files().makeRoom(access->store(), rootHash(change.from), rootHash(change.to));
        moveTowards(*access, change.from, change.to);
    };
    if (const auto announced = steps.and_then([&](const auto &) { return journal.announce(); }); !announced) {
        std::ignore =
            co_await attemptOnWorker([&] { access->files().commit({}); }); // only clears the staging
        QFile::remove(file);
        co_return fail(announced.error().message + " No file was touched.", announced.error().kind);
    }

    const auto outcome = co_await attemptOnWorker([&] { return finishOrRollBack(*access, change, finish); });
    if (outcome && !*outcome)
        journal.retract(outcome->error());
    co_return outcome ? *outcome : fail(outcome.error());
}

Task<> settleInterruptedChange(LiveWorkspace &workspace)
{
    if (QFile::exists(pendingFile(workspace.paths(), workspace.place())))
        std::ignore = co_await workspace.lock(); // the next change reports a failure
}

Task<Result<>> finishInterruptedChange(LiveWorkspace &workspace)
{
    const QString file = pendingFile(workspace.paths(), workspace.place());
    if (!QFile::exists(file))
        co_return success();
    const auto access = co_await workspace.access();
    if (!access)
        co_return fail(access.error());

    const PendingChange change = readPending(file);
    const auto outcome = co_await attemptOnWorker([&]() -> Result<> {
        if (!change.notice.isEmpty() && wasAnnounced(workspace.paths(), change))
            return finishOrRollBack(**access, change, [&] { moveTowards(**access, change.from, change.to); });
        (*access)->files().commit({});
        QFile::remove(file);
        return success();
    });
    if (outcome && !*outcome)
        emit workspace.notifier().warned(change.thread,
                                         "An interrupted restore or apply could not be finished. " +
                                             outcome->error().message);
    emit workspace.notifier().filesChanged(change.thread);
    co_return succeeded(outcome);
}

QList<PendingChange> pendingChanges(const Paths &paths)
{
    QList<PendingChange> changes;
    for (const QFileInfo &file : QDir(paths.snapshots()).entryInfoList({"*.pending"}, QDir::Files))
        changes.append(readPending(file.filePath()));
    return changes;
}

} // namespace paddock::undo
