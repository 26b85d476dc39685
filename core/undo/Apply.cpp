// The part of Fork.h that brings a private workspace's changes home.
#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "core/undo/Checkpoints.h"
#include "core/undo/Fork.h"
#include "core/undo/PendingChange.h"
#include "core/undo/PrivateCopy.h"
#include "core/undo/Restoration.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/base/System.h"
#include "sandbox/snapshots/TreeMerge.h"

namespace paddock {

using namespace undo;

namespace {

struct Merge {
    Applied applied;
    QString copyRoot;
    qint64 undoneBase = 0;
};
using MergeFunction = Merge (*)(Access &copy, Access &origin, const QString &folder);

Merge takeBackFromOrigin(Access &copy, Access &origin, const QString &folder)
{
    const QList<Base> bases = basesOf(copy.owner().engine().paths(), folder);
    if (bases.isEmpty() || bases.last().after.isEmpty())
        throw Error{"This thread has no apply to undo.", Error::Kind::NotFound};
    const Base &last = bases.last();
    const Hash present = origin.scanAfter(last.after, false, true).root;
    const Undone undone = withoutChanges(origin.store(), present, {{last.before, last.after}});
    origin.store().commit();
    return {{origin.owner().place().shown(), rootText(present), rootText(undone.root),
             listChanges(origin.store(), present, undone.root), undone.conflicts},
            {},
            last.time};
}

Merge mergeIntoOrigin(Access &copy, Access &origin, const QString &folder)
{
    const QList<Base> bases = basesOf(copy.owner().engine().paths(), folder);
    if (bases.isEmpty())
        throw Error{
            QString("It is not known what %1 was copied from, so copy its files by hand.").arg(folder)};
    const Hash theirs = copy.scan(true).root;
    const Hash present = origin.scan(true).root;
    Store &store = origin.store();
    const snapshots::MergedTree merged =
        mergeTrees(store, storedRoot(store, bases.last().root), present, theirs);
    store.commit();

    Applied applied{origin.owner().place().shown(), rootText(present), rootText(merged.root),
                    listChanges(store, present, merged.root)};
    for (const snapshots::Conflict &conflict : merged.conflicts)
        applied.conflicts.append({pathText(conflict.path), QString::fromStdString(conflict.resolution)});
    return {applied, rootText(theirs)};
}

Task<Result<Applied>> mergeAndWrite(std::shared_ptr<Session> session, std::shared_ptr<LiveWorkspace> home,
                                    MergeFunction mergeWith, bool write)
{
    const auto copy = co_await takeExclusive(session->checkpoints().workspace());
    const auto origin = copy ? co_await takeExclusive(home) : copy;
    if (!origin)
        co_return fail(origin.error());
    const Settings settings = session->settings();
    const auto merge = co_await snapshots::attemptOnWorker(
        [&] { return mergeWith(*copy->access, *origin->access, settings.workspace); });
    if (!merge)
        co_return fail(merge.error());
    const Applied &applied = merge->applied;
    if (!write ||
        (!merge->undoneBase && applied.presentRoot == applied.resultRoot && applied.conflicts.isEmpty() &&
         basesOf(session->engine().paths(), settings.workspace).last().root == merge->copyRoot))
        co_return applied;

    const PendingChange change{applied.presentRoot, applied.resultRoot, session->id(),    randomId(),
                               settings.workspace,  merge->copyRoot,    merge->undoneBase};
    const event::Notice notice{QString(merge->undoneBase
                                           ? "The apply to %1 was undone. Changes: %2. Conflicts: %3."
                                           : "Applied to %1. Changes: %2. Conflicts: %3.")
                                   .arg(applied.origin, QString::number(applied.changes.size()),
                                        QString::number(applied.conflicts.size())),
                               false, !applied.conflicts.isEmpty()};
    const auto changed = co_await changeFiles(
        origin->access, change,
        {[&] { return session->record(change.announcement(notice)).map([](const Event &) {}); },
         [&](const Error &error) {
             session->record(event::Notice{"That apply failed. " + error.message, false, true});
         }});
    for (const auto &other : session->engine().openSessions()) {
        if (other->settings().workspace == settings.origin)
            emit session->engine().filesChanged(other->id());
    }
    co_return changed.map([&] { return applied; });
}

Task<Result<Applied>> applyOrPreview(std::shared_ptr<Session> session, MergeFunction mergeWith, bool write)
{
    if (const Result<> located = session->sandbox().checkLocation(); !located)
        co_return fail(located.error());
    if (session->sandbox().origin().isEmpty())
        co_return fail(
            "This thread works in its folder directly, so there is nothing to apply. Only a fork, or a "
            "thread started with --copy, has a private workspace.");
    const Place place = Place::of(*session);
    const auto held = checkCanCopy(place).and_then([&] { return holdIdle(*session); });
    if (!held)
        co_return fail(held.error());
    const auto origin = std::make_shared<LiveWorkspace>(session->engine(), session->id(),
                                                        place.beside(session->sandbox().origin()));
    const auto applied = co_await mergeAndWrite(session, origin, mergeWith, write);
    co_await origin->close();
    co_return applied;
}

} // namespace

Task<Result<Applied>> previewApply(std::shared_ptr<Session> session)
{
    return applyOrPreview(std::move(session), mergeIntoOrigin, false);
}

Task<Result<Applied>> applyToOrigin(std::shared_ptr<Session> session)
{
    return applyOrPreview(std::move(session), mergeIntoOrigin, true);
}

Task<Result<Applied>> undoApply(std::shared_ptr<Session> session, bool dryRun)
{
    return applyOrPreview(std::move(session), takeBackFromOrigin, !dryRun);
}

Task<bool> hasJustApplied(std::shared_ptr<Session> session)
{
    const Paths paths = session->engine().paths();
    const QList<Base> bases = basesOf(paths, session->settings().workspace);
    if (bases.isEmpty() || bases.last().after.isEmpty())
        co_return false;
    const auto isLast = co_await snapshots::attemptOnWorker([&, head = session->thread().head] {
        return std::ranges::none_of(
            readBranch(*snapshots::orThrow(Journal::open(paths.database())), head),
            [&](const Event &event) { return event.time > bases.last().time && event.is<event::Prompt>(); });
    });
    co_return isLast.value_or(false);
}

} // namespace paddock
