#include "core/undo/Restoration.h"

#include "base/System.h"
#include "core/engine/Session.h"
#include "core/undo/RestoreWarnings.h"
#include "core/workspace/FullDisk.h"
#include "core/workspace/PendingChange.h"
#include "core/workspace/Recording.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/snapshots/TreeMerge.h"

#include <QDir>
#include <QRegularExpression>
#include <filesystem>

namespace paddock::undo {

using snapshots::attempt;
using snapshots::attemptOnWorker;
using snapshots::orThrow;

namespace {

constexpr qsizetype conflictsNamed = 10;

QString withoutSnapshotId(QString label)
{
    static const QRegularExpression id(" to (snapshot )?[0-9a-f]{12}");
    return label.remove(id);
}

// Where a restoration leads, as far as the journal says.
struct Destination {
    Thread thread;
    QString folder;
    Branch branch;
    Cut cut;
    AgentChanges undoing;
    QList<OtherThreadsChanges> othersChanges;
    QStringList warnings;
};

struct Planned {
    snapshots::RestorePlan plan;
    RestorePreview preview;
};

Destination findDestination(const LiveWorkspace &workspace, const QString &thread,
                            const Restoration &restoration)
{
    const auto journal = orThrow(Journal::open(workspace.paths().database()));
    Destination found{orThrow(journal->thread(thread)), workspace.place().folder};
    found.branch = readBranch(*journal, found.thread.head);
    if (restoration.findCut)
        found.cut = restoration.findCut(*journal, found.thread);
    if (restoration.findChanges)
        found.undoing = restoration.findChanges(found.branch);
    else if (found.cut.files)
        found.othersChanges = otherThreadsChanges(*journal, found.thread, found.cut.filesTime);
    return found;
}

std::vector<std::string> chosenPaths(Store &store, const QStringList &paths, const QString &workspace,
                                     const std::array<Hash, 2> &roots)
{
    std::vector<std::string> chosen;
    for (const QString &given : paths) {
        const QString path = pathInWorkspace(given, workspace);
        if (path.isEmpty() && !given.isEmpty())
            return {};
        chosen.push_back(pathBytes(path));
        if (path.isEmpty() ||
            (!entryAt(store, roots[0], chosen.back()) && !entryAt(store, roots[1], chosen.back())))
            throw Error{
                QString("Neither the snapshot nor the workspace has \"%1\". Paths start at the workspace.")
                    .arg(given),
                Error::Kind::NotFound};
    }
    return chosen;
}

Planned planFrom(Store &store, const Hash &present, const Restoration &restoration,
                 const Destination &destination)
{
    const QList<Change> &changes = destination.undoing.changes;
    const Hash target = restoration.findTarget  ? restoration.findTarget(store, present)
                        : !changes.isEmpty()    ? storedRoot(store, changes.first().before)
                        : destination.cut.files ? filesOf(store, *destination.cut.files)
                                                : present;
    const auto paths = chosenPaths(store, restoration.paths, destination.folder, {present, target});
    // An undo needs of this only what stands in its way.
    Planned planned{planRestore(store, present, target, {paths, restoration.includeGit})};
    RestorePreview &preview = planned.preview;
    if (restoration.findChanges) {
        const Undone undone = withoutChanges(store, present, changes);
        planned.plan.result = undone.root;
        preview.conflicts = undone.conflicts;
    }
    const Hash &result = planned.plan.result;
    preview.presentRoot = rootText(present);
    preview.resultRoot = rootText(result);
    preview.changes = listChanges(store, present, result,
                                  restoration.findChanges ? snapshots::GitFolders::PassOver
                                                          : snapshots::GitFolders::AsOneChange);
    preview.moves = listMoves(store, present, result);
    preview.warnings =
        restoration.findChanges ? destination.undoing.warnings : warningsOfLeftOut(planned.plan);
    if (!changes.isEmpty() && result == present && preview.conflicts.isEmpty())
        preview.warnings.append(
            "What the agent changed is not here now. It was taken back by hand, is on another "
            "branch or in a stash, or was a cache, which no snapshot holds.");
    if (destination.cut.files && !restoration.findChanges)
        preview.warnings += warningsOfOthers(store, preview, destination.branch, *destination.cut.files,
                                             destination.othersChanges);
    for (const Event &event :
         restoration.rewind ? eventsBeyond(destination.branch, destination.cut.kept) : Branch()) {
        preview.promptsSetAside += event.is<event::Prompt>();
        preview.callsSetAside += event.is<event::ToolResult>();
    }
    store.commit();
    return planned;
}

QString lastRootOf(const Destination &destination)
{
    const QList<event::Snapshot> snapshots = snapshotsIn(destination.branch);
    return snapshots.isEmpty() ? QString() : snapshots.last().root;
}

// With what stands in the way for its size or a tag, so that it is captured before it is replaced.
Planned scanAndPlan(Access &access, const Restoration &restoration, const Destination &destination)
{
    Planned planned = planFrom(access.store(), access.scanAfter(lastRootOf(destination), false, true).root,
                               restoration, destination);
    if (planned.plan.uncaptured.empty())
        return planned;
    return planFrom(access.store(), access.scan(false, planned.plan.uncaptured).root, restoration,
                    destination);
}

// A command such as `chmod -R 000 .` hides files from the scan. They get the snapshot's modes first, level
// by level, so that what they hold is captured before it is replaced.
void scanUnlocking(Access &access, const Restoration &restoration, const Destination &destination)
{
    const Place &place = access.owner().place();
    if (place.site->isLocal() && QDir().mkpath(place.folder)) {
        namespace fs = std::filesystem;
        std::error_code ignored; // not its owner
        fs::permissions(place.folder.toStdString(), fs::perms::owner_all, fs::perm_options::add, ignored);
    }
    for (QString last;;) {
        const Planned planned = scanAndPlan(access, restoration, destination);
        if (planned.plan.unreadable.empty() ||
            std::exchange(last, planned.preview.presentRoot) == planned.preview.presentRoot)
            return;
        for (const auto &hidden : planned.plan.unreadable)
            std::ignore = attempt(
                [&] { access.files().unlock(access.store(), rootHash(last), hidden.first, hidden.second); });
    }
}

// Gives the files that must go before anything can be stored, or else throws the error.
std::vector<std::string> filesInTheWay(Access &access, const Restoration &restoration,
                                       const Destination &destination, const Error &error)
{
    const bool goesBack =
        restoration.paths.isEmpty() && (destination.cut.files || !destination.undoing.changes.isEmpty());
    auto files = isFullDisk(error) && goesBack ? unsavedFilesOfCalls(access, destination.branch)
                                               : std::vector<std::string>();
    if (files.empty())
        throw error;
    return files;
}

QString warningOfLoss(const std::vector<std::string> &files)
{
    return "The disk is full, so these files that the agent made are deleted without a snapshot: " +
           fewOf(files) + '.';
}

RestorePreview previewOf(Access &access, const Restoration &restoration, const Destination &destination)
{
    const auto planned = attempt([&] { return scanAndPlan(access, restoration, destination); });
    if (planned)
        return planned->preview;
    const auto files = filesInTheWay(access, restoration, destination, planned.error());
    RestorePreview preview{.warnings = {warningOfLoss(files)}};
    for (const std::string &path : files)
        preview.changes.append({pathText(path), SnapshotChange::Kind::Deleted});
    return preview;
}

void warnOfDaemons(Session &session, RestorePreview &preview)
{
    const auto sandbox = session.workspace.sandbox.running();
    if (sandbox && !preview.changes.isEmpty() && std::ranges::any_of(sandbox->daemons(), &Daemon::running))
        preview.warnings.append(
            "Background processes are still running, and may write to these files again.");
}

// The new events are written first, through the thread that ends up holding the old branch, so that the
// rewind itself is one move of the head.
Result<> moveToCut(Session &session, const Destination &destination, const QList<Event> &events,
                   const QString &aside)
{
    Journal &journal = session.state.journal();
    const Thread &thread = session.state.thread();
    const Branch &kept = destination.cut.kept;
    qint64 head = 0;
    const auto prepare = [&] {
        orThrow(journal.addThread(
            {aside, thread.conversation, thread.id, "Before rewind: " + thread.title, thread.settings}));
        head = continueFrom(journal, aside, kept.isEmpty() ? 0 : kept.last().id,
                            destination.cut.closing + events);
        continueFrom(journal, aside, thread.head, closingEvents(destination.branch));
    };
    const auto moved = journal.database().transaction([&] { return attempt(prepare); }).and_then([&] {
        return session.state.log().moveHead(head);
    });
    emit session.state.notifier().threadsChanged();
    return moved;
}

JournalSteps restoreSteps(Session &session, const PendingChange &change, const event::Snapshot &after,
                          const Restored &restored)
{
    const bool differs = !restored.changes.isEmpty() || !restored.moves.isEmpty();
    QString more = restored.moves.isEmpty() ? QString() : " In git: " + fewOf(restored.moves) + '.';
    for (const FileConflict &conflict : restored.conflicts.mid(0, conflictsNamed))
        more += QString(" %1: %2").arg(conflict.path.toUtf8(), conflict.resolution);
    const auto files = [&](const char *lead) {
        return (restored.changes.isEmpty() ? "No file differed." : lead + fewOf(restored.changes) + '.') +
               more;
    };
    const event::Notice notice{.text = after.label + ", by the user. " +
                                       files("Read these files again before relying on them: "),
                               .forModel = differs,
                               .warning = !restored.conflicts.isEmpty(),
                               .plain = withoutSnapshotId(after.label) + ". " + files("Affected: ")};
    // With the notice alone, a crash would leave the change to be finished and then taken for the user's.
    const auto recordBoth = [=, &session] {
        return session.state.record(change.announcement(notice)).and_then([&] {
            return session.state.record(after);
        });
    };
    return {[=, &session] {
                return session.holdIdle().and_then(
                    [&](const auto &) { return session.state.journal().database().transaction(recordBoth); });
            },
            [&session](const Error &error) {
                session.state.note(event::Notice{"That restore failed. " + error.message, true, true});
            }};
}

JournalSteps rewindSteps(Session &session, const PendingChange &change, const event::Snapshot &after,
                         const Destination &destination, const QString &aside)
{
    QList<Event> events{change.announcement(
        {.text = QString("%1. What followed is kept as thread %2.").arg(after.label, aside),
         .plain = withoutSnapshotId(after.label) + ". What followed is kept as a thread of its own."})};
    const QList<event::Snapshot> kept = snapshotsIn(destination.cut.kept + destination.cut.closing);
    if (!kept.isEmpty() && kept.last().root != after.root)
        events.append(Event::of(after));
    return {[=, &session] {
                return session.holdIdle().and_then(
                    [&](const auto &) { return moveToCut(session, destination, events, aside); });
            },
            [&session, aside, head = session.state.thread().head](const Error &) {
                const Result<> back = session.state.log().moveHead(head).and_then(
                    [&] { return session.state.journal().deleteThread(aside); });
                if (!back)
                    session.state.warn("The rewind could not be taken back. " + back.error().message);
                emit session.state.notifier().threadsChanged();
            }};
}

QStringList undoneAfter(const Restoration &restoration, const Destination &destination)
{
    const std::optional<event::Snapshot> &point = destination.cut.files;
    if (point && restoration.paths.isEmpty())
        return restoration.findChanges || restoration.rewind
                   ? undoneAt(destination.branch, point->id)
                   : undoneByRestoring(destination.branch, point->id);
    QStringList undone = undoneAt(destination.branch);
    for (const Change &change : destination.undoing.changes)
        undone += change.snapshots;
    return undone;
}

event::Snapshot snapshotAfter(Store &store, const Restoration &restoration, const Destination &destination,
                              const Planned &planned)
{
    const Cut &cut = destination.cut;
    QString label = restoration.label;
    if (label.isEmpty())
        label = QString(restoration.rewind            ? "Rewound"
                        : restoration.paths.isEmpty() ? "Files restored"
                                                      : "Chosen files restored") +
                (cut.files ? " to snapshot " + cut.files->id : QString());
    const QString previous = restoration.rewind && cut.files ? cut.files->root : planned.preview.presentRoot;
    return describeSnapshot(
        store,
        {.cause = SnapshotCause::Restore, .label = label, .undone = undoneAfter(restoration, destination)},
        previous, planned.plan.result);
}

} // namespace

Undone withoutChanges(Store &store, const Hash &present, const QList<Change> &changes)
{
    Undone undone{present};
    for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
        const snapshots::MergedTree merged = undoChange(store, storedRoot(store, change->before),
                                                        storedRoot(store, change->after), undone.root);
        undone.root = merged.root;
        for (const snapshots::Conflict &conflict : merged.conflicts)
            undone.conflicts.append({pathText(conflict.path), QString::fromStdString(conflict.resolution)});
    }
    QSet<QString> named;
    undone.conflicts.removeIf([&](const FileConflict &conflict) {
        const qsizetype known = named.size();
        named.insert(conflict.path + conflict.resolution);
        return named.size() == known;
    });
    return undone;
}

Task<Result<RestorePreview>> preview(Session &session, Restoration restoration)
{
    if (const auto held = session.holdIdle())
        co_await session.workspace.checkpoints.catchUp();
    LiveWorkspace &workspace = session.workspace.checkpoints.workspace();
    const auto access = co_await workspace.access();
    if (!access)
        co_return fail(access.error());
    auto found = co_await attemptOnWorker([&, thread = session.state.id()] {
        const Destination destination = findDestination(workspace, thread, restoration);
        const bool isGone = workspace.place().site->isLocal() && !QFileInfo::exists(workspace.place().folder);
        return isGone ? planFrom((*access)->store(), (*access)->store().put(scan::emptyPage), restoration,
                                 destination)
                            .preview
                      : previewOf(**access, restoration, destination);
    });
    if (found)
        warnOfDaemons(session, *found);
    co_return found;
}

Task<Result<Restored>> carryOut(Session &session, Restoration restoration)
{
    useReserveIfFull(session.state.paths());
    const auto held = session.holdIdle();
    if (held)
        co_await session.workspace.checkpoints.catchUp();
    const auto exclusive =
        held ? co_await takeExclusive(session.workspace.checkpoints.workspace()) : fail(held.error());
    if (!exclusive)
        co_return fail(exclusive.error());
    const std::shared_ptr<Access> &access = exclusive->access;
    const auto destination = co_await attemptOnWorker([&, thread = session.state.id()] {
        Destination found = findDestination(access->owner(), thread, restoration);
        if (restoration.findChanges && found.undoing.changes.isEmpty())
            return found;
        if (const Result<> scanned = attempt([&] { scanUnlocking(*access, restoration, found); }); !scanned) {
            const auto files = filesInTheWay(*access, restoration, found, scanned.error());
            removeFiles(found.folder, files);
            found.warnings.append(warningOfLoss(files));
            scanUnlocking(*access, restoration, found);
        }
        return found;
    });
    if (destination && restoration.findChanges && destination->undoing.changes.isEmpty())
        co_return Restored{.warnings = destination->warnings + destination->undoing.warnings};
    const auto before = destination ? co_await recordPresent(session.state, session.workspace.finder, access,
                                                             {.cause = SnapshotCause::BeforeRestore})
                                    : fail(destination.error());
    if (!before)
        co_return fail(before.error());

    event::Snapshot after;
    auto planned = co_await attemptOnWorker([&] {
        Planned made = planFrom(access->store(), rootHash(before->root), restoration, *destination);
        after = snapshotAfter(access->store(), restoration, *destination, made);
        return made;
    });
    if (!planned)
        co_return fail(planned.error());
    // The calls do not count as undone, since their changes may come back.
    if (!restoration.findCut && restoration.findChanges && after.root == before->root &&
        planned->preview.conflicts.isEmpty())
        co_return Restored{.warnings = destination->warnings + planned->preview.warnings};
    warnOfDaemons(session, planned->preview);

    const RestorePreview &shown = planned->preview;
    Restored restored{
        *before,         after.root,  shown.changes,          destination->warnings + shown.warnings,
        shown.conflicts, shown.moves, restoration.includeGit, restoration.rewind ? randomId() : QString()};
    const PendingChange change{before->root, after.root, session.state.id(), randomId()};
    const auto changed = co_await changeFiles(
        access, change,
        restoration.rewind ? rewindSteps(session, change, after, *destination, restored.setAside)
                           : restoreSteps(session, change, after, restored));
    emit session.state.notifier().filesChanged(session.state.id());
    emit session.state.notifier().threadsChanged();
    co_return changed.map([&] { return restored; });
}

} // namespace paddock::undo
