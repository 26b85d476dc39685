#include "core/undo/Restoration.h"

#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "core/undo/Checkpoints.h"
#include "core/undo/PendingChange.h"
#include "core/undo/Recording.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/base/System.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/snapshots/RestorePlan.h"

#include <QDir>
#include <filesystem>

namespace paddock::undo {

using snapshots::attempt;
using snapshots::attemptOnWorker;
using snapshots::orThrow;

namespace {

// Where a restoration leads, as far as the journal says.
struct Destination {
    Thread thread;
    QString folder;
    Branch branch;
    Cut cut;
    QHash<QString, QSet<QString>> othersChanges; // paths by thread; "" when not all are known
};

struct Planned {
    snapshots::RestorePlan plan;
    RestorePreview preview;
};

QSet<QString> changedByCalls(const Branch &events, qint64 since)
{
    QSet<QString> paths;
    for (const Event &event : events) {
        const auto snapshot = event.is<event::Snapshot>() ? event.as<event::Snapshot>() : event::Snapshot();
        if (event.time < since || snapshot.cause != SnapshotCause::Call)
            continue;
        for (const FileChange &file : snapshot.files)
            paths.insert(file.path);
        if (snapshot.added + snapshot.changed + snapshot.deleted > snapshot.files.size())
            paths.insert("");
    }
    return paths;
}

Destination findDestination(const LiveWorkspace &workspace, const QString &thread,
                            const Restoration &restoration)
{
    const auto journal = orThrow(Journal::open(workspace.engine().paths().database()));
    Destination found{orThrow(journal->thread(thread)), workspace.place().folder};
    found.branch = readBranch(*journal, found.thread.head);
    if (restoration.findCut)
        found.cut = restoration.findCut(*journal, found.thread);
    for (const Thread &other : orThrow(journal->threads())) {
        if (found.cut.files && other.conversation != found.thread.conversation &&
            other.settings.workspace == found.thread.settings.workspace &&
            other.updatedAt >= found.cut.filesTime)
            found.othersChanges[other.id + " (" + other.title + ')'] =
                changedByCalls(readBranch(*journal, other.head), found.cut.filesTime);
    }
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

QStringList warningsOf(const Planned &planned, const Destination &destination)
{
    QStringList warnings;
    if (!planned.plan.blocked.empty())
        warnings.append("Left as it is, because what is there now is left out of snapshots: " +
                        fewOf(planned.plan.blocked) + ". Move it away to get the snapshot's version.");
    if (!planned.plan.lost.empty())
        warnings.append(
            "Left out of the snapshot, so it cannot be brought back: " + fewOf(planned.plan.lost) + '.');
    for (const auto &[thread, changed] : destination.othersChanges.asKeyValueRange()) {
        QStringList shared;
        for (const SnapshotChange &change : planned.preview.changes) {
            if (changed.contains(change.path))
                shared.append(change.path);
        }
        if (!shared.isEmpty() || (changed.contains("") && !planned.preview.changes.isEmpty()))
            warnings.append(
                QString("This also takes back changes that the thread %1 made in the same folder%2.")
                    .arg(thread, shared.isEmpty() ? QString() : ": " + fewOf(shared)));
    }
    return warnings;
}

Planned planFrom(Store &store, const Hash &present, const Restoration &restoration,
                 const Destination &destination)
{
    const Hash target = restoration.findTarget  ? restoration.findTarget(store, present)
                        : destination.cut.files ? filesOf(store, *destination.cut.files)
                                                : present;
    const auto paths = chosenPaths(store, restoration.paths, destination.folder, {present, target});
    Planned planned{planRestore(store, present, target, {paths, restoration.includeGit})};
    RestorePreview &preview = planned.preview;
    preview.presentRoot = rootText(present);
    preview.resultRoot = rootText(planned.plan.result);
    preview.changes = listChanges(store, present, planned.plan.result, snapshots::GitFolders::AsOneChange);
    preview.warnings = warningsOf(planned, destination);
    for (const Event &event :
         restoration.rewind ? eventsBeyond(destination.branch, destination.cut.kept) : Branch()) {
        preview.promptsSetAside += event.is<event::Prompt>();
        preview.callsSetAside += event.is<event::ToolResult>();
    }
    store.commit();
    return planned;
}

// A command such as `chmod -R 000 .` hides files from the scan. They get the snapshot's modes first, level
// by level, so that what they hold is captured before it is replaced.
void scanUnlocking(Access &access, const Restoration &restoration, const Destination &destination)
{
    const Place &place = access.owner().place();
    if (place.host.isEmpty() && QDir().mkpath(place.folder)) {
        namespace fs = std::filesystem;
        std::error_code ignored; // not its owner
        fs::permissions(place.folder.toStdString(), fs::perms::owner_all, fs::perm_options::add, ignored);
    }
    for (Hash present = access.scan(true).root;;) {
        const Planned planned = planFrom(access.store(), present, restoration, destination);
        for (const auto &hidden : planned.plan.unreadable)
            std::ignore =
                attempt([&] { access.files().unlock(access.store(), present, hidden.first, hidden.second); });
        const Hash unlocked = planned.plan.unreadable.empty() ? present : access.scan().root;
        if (std::exchange(present, unlocked) == unlocked)
            return;
    }
}

void warnOfDaemons(Session &session, RestorePreview &preview)
{
    const auto sandbox = session.sandbox().running();
    if (sandbox && !preview.changes.isEmpty() && std::ranges::any_of(sandbox->daemons(), &Daemon::running))
        preview.warnings.append(
            "Background processes are still running, and may write to these files again.");
}

// The new events are written first, through the thread that ends up holding the old branch, so that the
// rewind itself is one move of the head.
Result<> moveToCut(Session &session, const Destination &destination, const QList<Event> &events,
                   const QString &aside)
{
    Journal &journal = session.engine().journal();
    const Thread &thread = session.thread();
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
        return session.moveHead(head);
    });
    emit session.engine().threadsChanged();
    return moved;
}

JournalSteps restoreSteps(Session &session, const PendingChange &change, const event::Snapshot &after,
                          const QList<SnapshotChange> &changes)
{
    const QString text =
        QString("%1, by the user. %2")
            .arg(after.label, changes.isEmpty()
                                  ? "No file differed."
                                  : "Read these files again before relying on them: " + fewOf(changes) + '.');
    return {[=, &session] {
                return holdIdle(session)
                    .and_then([&](const auto &) {
                        return session.record(change.announcement({text, !changes.isEmpty()}));
                    })
                    .and_then([&](const Event &) { return session.record(after); })
                    .map([](const Event &) {});
            },
            [&session](const Error &error) {
                session.record(event::Notice{"That restore failed. " + error.message, true, true});
            }};
}

JournalSteps rewindSteps(Session &session, const PendingChange &change, const event::Snapshot &after,
                         const Destination &destination, const QString &aside)
{
    QList<Event> events{
        change.announcement({QString("%1. What followed is kept as thread %2.").arg(after.label, aside)})};
    const QList<event::Snapshot> kept = snapshotsIn(destination.cut.kept + destination.cut.closing);
    if (!kept.isEmpty() && kept.last().root != after.root)
        events.append(Event::of(after));
    return {[=, &session] {
                return holdIdle(session).and_then(
                    [&](const auto &) { return moveToCut(session, destination, events, aside); });
            },
            [&session, aside, head = session.thread().head](const Error &) {
                if (session.moveHead(head))
                    session.engine().journal().deleteThread(aside);
                emit session.engine().threadsChanged();
            }};
}

event::Snapshot snapshotAfter(Store &store, const Restoration &restoration, const Cut &cut,
                              const Planned &planned)
{
    QString label = restoration.label;
    if (label.isEmpty())
        label = QString(restoration.rewind            ? "Rewound"
                        : restoration.paths.isEmpty() ? "Files restored"
                                                      : "Chosen files restored") +
                (cut.files ? " to snapshot " + cut.files->id : QString());
    const QString previous = restoration.rewind && cut.files ? cut.files->root : planned.preview.presentRoot;
    return describeSnapshot(store, {.cause = SnapshotCause::Restore, .label = label}, previous,
                            planned.plan.result);
}

} // namespace

Result<std::shared_ptr<void>> holdIdle(Session &session)
{
    if (session.isRunning())
        return fail("The thread is running. Stop it first.", Error::Kind::Busy);
    return session.hold();
}

Task<Result<RestorePreview>> preview(std::shared_ptr<Session> session, Restoration restoration)
{
    const auto workspace = session->checkpoints().workspace();
    const auto access = co_await workspace->access();
    if (!access)
        co_return fail(access.error());
    auto found = co_await attemptOnWorker([&, thread = session->id()] {
        const Destination destination = findDestination(*workspace, thread, restoration);
        const bool isGone =
            workspace->place().host.isEmpty() && !QFileInfo::exists(workspace->place().folder);
        const Hash present = isGone ? (*access)->store().put(scan::emptyPage) : (*access)->scan(true).root;
        return planFrom((*access)->store(), present, restoration, destination).preview;
    });
    if (found)
        warnOfDaemons(*session, *found);
    co_return found;
}

Task<Result<Restored>> carryOut(std::shared_ptr<Session> session, Restoration restoration)
{
    const auto held = holdIdle(*session);
    const auto exclusive =
        held ? co_await takeExclusive(session->checkpoints().workspace()) : fail(held.error());
    if (!exclusive)
        co_return fail(exclusive.error());
    const std::shared_ptr<Access> &access = exclusive->access;
    const auto destination = co_await attemptOnWorker([&, thread = session->id()] {
        Destination found = findDestination(access->owner(), thread, restoration);
        scanUnlocking(*access, restoration, found);
        return found;
    });
    const auto before =
        destination ? co_await recordPresent(*session, access, {.cause = SnapshotCause::BeforeRestore})
                    : fail(destination.error());
    if (!before)
        co_return fail(before.error());

    event::Snapshot after;
    auto planned = co_await attemptOnWorker([&] {
        Planned made = planFrom(access->store(), rootHash(before->root), restoration, *destination);
        after = snapshotAfter(access->store(), restoration, destination->cut, made);
        return made;
    });
    if (!planned)
        co_return fail(planned.error());
    warnOfDaemons(*session, planned->preview);

    Restored restored{
        *before,           planned->preview.changes, planned->preview.warnings,
        restoration.paths, restoration.includeGit,   restoration.rewind ? randomId() : QString()};
    std::ranges::transform(planned->plan.madeFolders, std::back_inserter(restored.paths), pathText);
    const PendingChange change{before->root, after.root, session->id(), randomId()};
    const auto changed = co_await changeFiles(
        access, change,
        restoration.rewind ? rewindSteps(*session, change, after, *destination, restored.setAside)
                           : restoreSteps(*session, change, after, restored.changes));
    emit session->engine().filesChanged(session->id());
    co_return changed.map([&] { return restored; });
}

} // namespace paddock::undo
