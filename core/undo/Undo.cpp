#include "core/undo/Undo.h"

#include "core/engine/Session.h"
#include "core/undo/Restoration.h"
#include "core/workspace/PendingChange.h"
#include "core/workspace/Recording.h"

namespace paddock {

using namespace undo;
using snapshots::attemptOnWorker;
using snapshots::orThrow;

namespace {

Restoration restorationOf(const RestoreRequest &request)
{
    return {.findCut =
                [request](Journal &journal, const Thread &thread) {
                    return request.afterEvent ? cutAfterEvent(journal, thread, request.afterEvent)
                                              : cutAtSnapshot(journal, thread, request.snapshot);
                },
            .paths = request.paths,
            .includeGit = request.includeGit,
            .rewind = request.rewind};
}

Restoration restorationOf(const UndoRequest &request)
{
    constexpr std::array labels{"The changes of a run were undone", "The agent's changes were undone",
                                "The changes of a call were undone"};
    return {.findChanges = [request](const Branch &branch) { return changesFor(branch, request); },
            .label = labels.at(static_cast<size_t>(request.scope))};
}

Restoration restorationBefore(qint64 prompt)
{
    return {.findCut = [prompt](Journal &journal,
                                const Thread &thread) { return cutBeforePrompt(journal, thread, prompt); },
            .rewind = true,
            .label = "Rewound to edit a prompt"};
}

Hash treeWithoutHunk(Store &store, const Hash &present, const QString &toRoot, const QString &path,
                     const DiffHunk &hunk)
{
    const auto shown = entryAt(store, storedRoot(store, toRoot), pathBytes(path));
    const auto current = entryAt(store, present, pathBytes(path));
    if (!snapshots::isKind(shown, scan::Kind::File) || !snapshots::isKind(current, scan::Kind::File))
        throw Error{QString("%1 is not a file any more. Revert the whole file instead.").arg(path)};
    const QByteArray base = QByteArray::fromStdString(contentOf(store, *shown));
    const auto merged = mergeText(base, QByteArray::fromStdString(contentOf(store, *current)),
                                  orThrow(withoutHunk(base, hunk)), "now", "reverted");
    if (!merged || !merged->clean)
        throw Error{QString("These lines of %1 have changed again since. Revert the later change first, or "
                            "the whole file.")
                        .arg(path)};
    snapshots::Entry entry = storeContent(store, merged->bytes.toStdString(), current->mode);
    entry.takeLooksOf(*current);
    return withEntry(store, present, pathBytes(path), entry);
}

// A rewind and its undo each set a branch aside. One that holds nothing of its own is only clutter.
void dropIfNothingOwn(Journal &journal, const QString &aside, const QString &thread)
{
    const Branch own = eventsBeyond(readBranch(journal, orThrow(journal.thread(aside)).head),
                                    readBranch(journal, orThrow(journal.thread(thread)).head));
    const auto snapshots = snapshotsIn(own);
    const bool hasEdits = std::ranges::any_of(snapshots, [](const event::Snapshot &snapshot) {
        return snapshot.cause != SnapshotCause::Restore && !snapshot.files.isEmpty();
    });
    if (!hasEdits && std::ranges::none_of(own, &Event::is<event::Prompt>) &&
        std::ranges::none_of(own, &Event::is<event::Assistant>))
        orThrow(journal.deleteThread(aside));
}

Task<Result<event::Snapshot>> recordOnDemand(Session &session, event::Snapshot snapshot)
{
    const auto held = session.state.hold();
    if (held && !session.isRunning())
        co_await session.workspace.checkpoints.catchUp();
    const auto exclusive =
        held ? co_await takeExclusive(session.workspace.checkpoints.workspace()) : fail(held.error());
    if (!exclusive)
        co_return fail(exclusive.error());
    co_return co_await recordPresent(session.state, session.workspace.finder, exclusive->access,
                                     std::move(snapshot));
}

} // namespace

Task<Result<QList<event::Snapshot>>> snapshotsOf(Session &session)
{
    co_await settleInterruptedChange(session.workspace.checkpoints.workspace());
    co_return co_await attemptOnWorker(
        [database = session.state.paths().database(), thread = session.state.id()] {
            const auto journal = orThrow(Journal::open(database));
            return snapshotsIn(readBranch(*journal, orThrow(journal->thread(thread)).head));
        });
}

Task<Result<QString>> presentRoot(Session &session)
{
    LiveWorkspace &workspace = session.workspace.checkpoints.workspace();
    co_await settleInterruptedChange(workspace);
    const auto access = co_await workspace.access({}, true);
    if (!access)
        co_return fail(access.error());
    co_return co_await attemptOnWorker([&] { return rootText((*access)->scan().root); });
}

Task<Result<event::Snapshot>> takeNamedSnapshot(Session &session, QString label)
{
    constexpr qsizetype longestLabel = 200;
    if (label.trimmed().isEmpty() || label.size() > longestLabel)
        co_return fail("A snapshot's name needs 1 to 200 characters.", Error::Kind::Usage);
    co_return co_await recordOnDemand(session, {.cause = SnapshotCause::Named, .label = label.simplified()});
}

Task<Result<>> snapshotUserEdits(Session &session)
{
    // A run records them before its next call, and a thread without snapshots has nothing to compare with.
    const auto held = session.holdIdle();
    if (!held || session.state.timeline().snapshots().isEmpty() ||
        !session.state.config().section("snapshots")["enabled"].toBool(true))
        co_return success();
    co_return succeeded(co_await recordOnDemand(session, {.cause = SnapshotCause::User}));
}

Task<Result<RestorePreview>> previewRestore(Session &session, RestoreRequest request)
{
    return preview(session, restorationOf(request));
}

Task<Result<Restored>> restore(Session &session, RestoreRequest request)
{
    return carryOut(session, restorationOf(request));
}

Task<Result<RestorePreview>> previewUndo(Session &session, UndoRequest request)
{
    return preview(session, restorationOf(request));
}

Task<Result<Restored>> undoChanges(Session &session, UndoRequest request)
{
    return carryOut(session, restorationOf(request));
}

Task<Result<Restored>> undoRestore(Session &session, Restored restored)
{
    const bool rewind = !restored.setAside.isEmpty();
    Restoration restoration =
        restorationOf(RestoreRequest{restored.before.id, {}, restored.includeGit, rewind});
    if (!rewind)
        restoration.findChanges = [&](const Branch &) {
            return AgentChanges{{{restored.before.root, restored.afterRoot}}};
        };
    restoration.label = rewind ? "Rewind undone" : "Restore undone";
    auto undone = co_await carryOut(session, restoration);
    if (!undone || !rewind)
        co_return undone;
    // If this fails, only clutter stays.
    std::ignore = co_await attemptOnWorker(
        [&, database = session.state.paths().database(), thread = session.state.id()] {
            const auto journal = orThrow(Journal::open(database));
            dropIfNothingOwn(*journal, undone->setAside, thread);
            dropIfNothingOwn(*journal, restored.setAside, thread);
        });
    emit session.state.notifier().threadsChanged();
    co_return undone;
}

Task<Result<Restored>> revertFile(Session &session, QString root, QString path)
{
    return carryOut(session,
                    {.findTarget = [root](Store &store, const Hash &) { return storedRoot(store, root); },
                     .paths = {path},
                     .label = "Reverted " + path.toUtf8()});
}

Task<Result<Restored>> revertHunk(Session &session, QString toRoot, QString path, DiffHunk hunk)
{
    return carryOut(session, {.findTarget =
                                  [=](Store &store, const Hash &present) {
                                      return treeWithoutHunk(store, present, toRoot, path, hunk);
                                  },
                              .paths = {path},
                              .label = "Reverted a change in " + path.toUtf8()});
}

Task<Result<RestorePreview>> previewRewindBeforePrompt(Session &session, qint64 prompt)
{
    return preview(session, restorationBefore(prompt));
}

Task<Result<Restored>> rewindBeforePrompt(Session &session, qint64 prompt)
{
    return carryOut(session, restorationBefore(prompt));
}

} // namespace paddock
