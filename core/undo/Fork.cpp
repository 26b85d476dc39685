#include "core/undo/Fork.h"

#include "base/Log.h"
#include "base/System.h"
#include "core/engine/Engine.h"
#include "core/engine/Session.h"
#include "core/thread/Folders.h"
#include "core/undo/Restoration.h"
#include "core/workspace/Branch.h"
#include "core/workspace/PendingChange.h"
#include "core/workspace/PrivateCopy.h"
#include "core/workspace/Recording.h"

#include <QFileInfo>

namespace paddock {

using namespace undo;
using snapshots::attemptOnWorker;
using snapshots::orThrow;

namespace {

// A fork of a copy goes home to the same folder, so it starts from the base that held at its snapshot.
QString forkBase(const Paths &paths, const Thread &source, qint64 time, const Hash &own)
{
    const QList<Base> bases = basesOf(paths, source.settings.workspace);
    QString root = bases.isEmpty() ? rootText(own) : bases.first().root;
    for (const Base &base : bases) {
        if (base.time <= time)
            root = base.root;
    }
    return root;
}

struct Forking {
    Thread source;
    Thread fork;
    ForkRequest request;
    QString origin;         // on the machine where the driver works
    bool keepsPath = false; // commands find the copy there
    Cut cut;
};

// Gives the files to start from, unless they are the present ones.
std::optional<Hash> findStart(Access &access, Forking &forking)
{
    const auto &[source, fork, request, origin, keepsPath, cut] = forking;
    const auto journal = orThrow(Journal::open(access.owner().paths().database()));
    forking.cut = request.afterEvent           ? cutAfterEvent(*journal, source, request.afterEvent)
                  : request.snapshot.isEmpty() ? cutAtEnd(*journal, source)
                                               : cutAtSnapshot(*journal, source, request.snapshot);
    return cut.files ? std::optional(filesOf(access.store(), *cut.files)) : std::nullopt;
}

// The fork has no head until its files are whole, so a crash leaves no thread that looks usable.
void recordFork(Access &source, const Forking &forking, const Filled &filled, const QString &oldFolder)
{
    const Paths &paths = source.owner().paths();
    const Cut &cut = forking.cut;
    const auto journal = orThrow(Journal::open(paths.database()));
    Hash base = filled.root;
    if (forking.request.replacesLaterWork && cut.files && forking.source.settings.origin.isEmpty()) {
        const Branch branch = readBranch(*journal, forking.source.head);
        const QString last = snapshotsIn(branch).last().root;
        base = withoutChanges(source.store(), storedRoot(source.store(), last),
                              othersChangesSince(branch, cut.files->id, last))
                   .root;
        source.store().commit();
    }
    addBase(paths, forking.fork.settings.workspace,
            {.root = forkBase(paths, forking.source, cut.files ? cut.filesTime : now(), base)});

    const Hash &root = filled.root;
    QList<Event> events = cut.closing;
    const QList<event::Snapshot> earlier = snapshotsIn(cut.kept + cut.closing);
    if (!earlier.isEmpty() && earlier.last().root != rootText(root))
        events.append(
            Event::of(describeSnapshot(source.store(), {.cause = SnapshotCause::Restore, .label = "Forked"},
                                       earlier.last().root, root)));
    // Only the model's own earlier turns can mention the old folder.
    const QString where = forking.keepsPath
                              ? QString(", at the same path.")
                              : QString(": %1. Use that in place of %2.").arg(filled.place.folder, oldFolder);
    events.append(Event::of(event::Notice{
        ("This thread was forked, and works in its own copy of the files" + where + ' ' + filled.notCopied)
            .trimmed(),
        std::ranges::any_of(cut.kept, &Event::is<event::Assistant>)}));

    const QString &fork = forking.fork.id;
    orThrow(journal->database().transaction([&] {
        return snapshots::attempt([&] {
            const qint64 head =
                continueFrom(*journal, fork, cut.kept.isEmpty() ? 0 : cut.kept.last().id, events);
            orThrow(journal->moveHead(fork, head)); // makes it idle, whatever those events imply
        });
    }));
}

// Gives a warning of what was not copied, or nothing.
Task<Result<QString>> fillFork(std::shared_ptr<Access> access, Forking forking)
{
    const QString folder = access->owner().place().folder;
    const auto root = co_await attemptOnWorker([&] { return findStart(*access, forking); });
    const auto filled = root ? co_await fillCopy(access, *root, forking.fork.settings.workspace,
                                                 forking.origin.isEmpty() ? folder : forking.origin)
                             : fail(root.error());
    if (!filled)
        co_return fail(filled.error());
    co_return co_await attemptOnWorker([&] {
        recordFork(*access, forking, *filled, folder);
        return filled->notCopied;
    });
}

Result<Thread> addFork(Engine &engine, const Thread &source, const ForkRequest &request)
{
    Thread fork{randomId(), source.conversation, source.id,
                request.title.isEmpty() ? "Fork: " + source.title : request.title.simplified(),
                source.settings};
    fork.settings.helps.clear();
    fork.settings.scope.clear();
    fork.settings.actor.clear();
    fork.settings.origin = projectFolder(source.settings);
    const QString folder = engine.paths().workspaces() + '/' + fork.id;
    fork.settings.workspace =
        QFileInfo(engine.paths().data).canonicalFilePath() + folder.mid(engine.paths().data.size());
    return engine.journal().addThread(fork).map([&] { return fork; });
}

Result<> applyForkOptions(Engine &engine, const QString &fork, const QJsonObject &options)
{
    if (options.contains("workspace") || options.contains("scope") || options.contains("origin"))
        return fail("A fork always gets a workspace of its own.", Error::Kind::Usage);
    return engine.session(fork).and_then(
        [&](const auto &session) { return session->state.changeSettings(options); });
}

} // namespace

Task<Result<Thread>> forkThread(Engine &engine, QString thread, ForkRequest request)
{
    const auto open = engine.session(thread);
    if (!open)
        co_return fail(open.error());
    Session &session = **open;
    LiveWorkspace &workspace = session.workspace.checkpoints.workspace();
    if (const Result<> possible = workspace.place().site->checkCanCopy(); !possible)
        co_return fail(possible.error());
    co_await settleInterruptedChange(workspace);
    const auto access = co_await workspace.access();
    const auto source =
        access.and_then([&](const auto &) { return engine.journal().thread(session.state.id()); });
    const auto fork = source.and_then([&](const Thread &found) { return addFork(engine, found, request); });
    if (!fork)
        co_return fail(fork.error());

    Result<QString> notCopied =
        applyForkOptions(engine, fork->id, request.options).map([] { return QString(); });
    const bool keepsPath =
        engine.session(fork->id)
            .map([](const auto &own) { return !own->workspace.sandbox.info().origin.isEmpty(); })
            .value_or(false);
    if (notCopied)
        notCopied = co_await fillFork(
            *access, {*source, *fork, request, session.workspace.sandbox.origin(), keepsPath});
    co_await engine.closeSession(fork->id);
    if (!notCopied) {
        // It has no events, so it is not listed, and gc takes what stays.
        std::ignore = co_await discardCopy(engine.paths(), fork->settings.workspace);
        logFailure(logJournal(), engine.journal().deleteThread(fork->id));
        co_return fail(notCopied.error());
    }
    if (!notCopied->isEmpty())
        emit engine.notifier().warned(fork->id, *notCopied);
    emit engine.notifier().threadsChanged();
    co_return engine.journal().thread(fork->id);
}

} // namespace paddock
