// The part of Fork.h that brings a private workspace's changes home.
#include "base/System.h"
#include "core/engine/Session.h"
#include "core/undo/Fork.h"
#include "core/undo/Restoration.h"
#include "core/workspace/PendingChange.h"
#include "core/workspace/PrivateCopy.h"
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
    const QList<Base> bases = basesOf(copy.owner().paths(), folder);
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
    const QList<Base> bases = basesOf(copy.owner().paths(), folder);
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

Task<Result<Applied>> mergeAndWrite(Session &session, LiveWorkspace &home, MergeFunction mergeWith,
                                    bool write)
{
    const auto copy = co_await takeExclusive(session.workspace.checkpoints.workspace());
    const auto origin = copy ? co_await takeExclusive(home) : copy;
    if (!origin)
        co_return fail(origin.error());
    const Settings settings = session.state.settings();
    const auto merge = co_await snapshots::attemptOnWorker([&] {
        Merge merged = mergeWith(*copy->access, *origin->access, settings.workspace);
        if (write && !merged.undoneBase)
            origin->access->files().learnTimesOf(copy->access->files());
        return merged;
    });
    if (!merge)
        co_return fail(merge.error());
    const Applied &applied = merge->applied;
    if (!write ||
        (!merge->undoneBase && applied.presentRoot == applied.resultRoot && applied.conflicts.isEmpty() &&
         basesOf(session.state.paths(), settings.workspace).last().root == merge->copyRoot))
        co_return applied;

    const PendingChange change{applied.presentRoot, applied.resultRoot, session.state.id(), randomId(),
                               settings.workspace,  merge->copyRoot,    merge->undoneBase};
    const event::Notice notice{QString(merge->undoneBase
                                           ? "The apply to %1 was undone. Changes: %2. Conflicts: %3."
                                           : "Applied to %1. Changes: %2. Conflicts: %3.")
                                   .arg(applied.origin, QString::number(applied.changes.size()),
                                        QString::number(applied.conflicts.size())),
                               false, !applied.conflicts.isEmpty()};
    const auto changed = co_await changeFiles(
        origin->access, change,
        {[&] { return session.state.record(change.announcement(notice)); },
         [&](const Error &error) {
             session.state.note(event::Notice{"That apply failed. " + error.message, false, true});
         }});
    for (const Thread &other : session.state.journal().threads().value_or(QList<Thread>())) {
        if (other.settings.workspace == settings.origin)
            emit session.state.notifier().filesChanged(other.id);
    }
    emit session.state.notifier().threadsChanged();
    co_return changed.map([&] { return applied; });
}

Task<Result<Applied>> applyOrPreview(Session &session, MergeFunction mergeWith, bool write)
{
    if (const Result<> located = session.workspace.sandbox.checkLocation(); !located)
        co_return fail(located.error());
    if (session.workspace.sandbox.origin().isEmpty())
        co_return fail(
            "This thread works in its folder directly, so there is nothing to apply. Only a fork, or a "
            "thread started with --copy, has a private workspace.");
    const Place place = session.workspace.sandbox.place();
    const auto held = place.site->checkCanCopy().and_then([&] { return session.holdIdle(); });
    if (!held)
        co_return fail(held.error());
    LiveWorkspace origin(session.state.paths(), session.state.notifier(), session.state.id(),
                         place.beside(session.workspace.sandbox.origin()));
    const auto applied = co_await mergeAndWrite(session, origin, mergeWith, write);
    co_await origin.close();
    co_return applied;
}

} // namespace

Task<Result<Applied>> previewApply(Session &session)
{
    return applyOrPreview(session, mergeIntoOrigin, false);
}

Task<Result<Applied>> applyToOrigin(Session &session)
{
    return applyOrPreview(session, mergeIntoOrigin, true);
}

Task<Result<Applied>> undoApply(Session &session, bool dryRun)
{
    return applyOrPreview(session, takeBackFromOrigin, !dryRun);
}

Task<bool> hasJustApplied(Session &session)
{
    const Paths paths = session.state.paths();
    const QList<Base> bases = basesOf(paths, session.state.settings().workspace);
    if (bases.isEmpty() || bases.last().after.isEmpty())
        co_return false;
    const auto isLast = co_await snapshots::attemptOnWorker([&, head = session.state.thread().head] {
        return std::ranges::none_of(
            readBranch(*snapshots::orThrow(Journal::open(paths.database())), head),
            [&](const Event &event) { return event.time > bases.last().time && event.is<event::Prompt>(); });
    });
    co_return isLast.value_or(false);
}

} // namespace paddock
