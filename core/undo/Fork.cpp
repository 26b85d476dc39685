#include "core/undo/Fork.h"

#include "core/agent/Engine.h"
#include "core/agent/Session.h"
#include "core/agent/Workspace.h"
#include "core/undo/Branch.h"
#include "core/undo/Checkpoints.h"
#include "core/undo/PendingChange.h"
#include "core/undo/PrivateCopy.h"
#include "core/undo/Recording.h"
#include "sandbox/base/System.h"
#include "sandbox/snapshots/scan/LocalSite.h"

#include <QDir>

namespace paddock {

using namespace undo;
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

// The fork has no head until its files are whole, so a crash leaves no thread that looks usable.
QString fillFork(Access &access, const Thread &source, const Thread &fork, const ForkRequest &request)
{
    const Paths &paths = access.owner().engine().paths();
    const auto journal = orThrow(Journal::open(paths.database()));
    const Cut cut = request.afterEvent           ? cutAfterEvent(*journal, source, request.afterEvent)
                    : request.snapshot.isEmpty() ? cutAtEnd(*journal, source)
                                                 : cutAtSnapshot(*journal, source, request.snapshot);
    Store &store = access.store();
    const Filled filled =
        fillFolder(store, cut.files ? storedRoot(store, cut.files->root) : access.scan().root,
                   source.settings.workspace, fork.settings.workspace);
    addBase(paths, fork.settings.workspace,
            forkBase(paths, source, cut.files ? cut.filesTime : now(), filled.root));

    Place place = access.owner().place();
    place.folder = fork.settings.workspace;
    scan::Rules rules = place.rules(paths);
    rules.maxWatches = 0;
    const QString root =
        rootText(snapshots::Workspace(scan::localSite(place.folder.toStdString()), rules).scan(store).root);

    QList<Event> events = cut.closing;
    const QList<event::Snapshot> earlier = snapshotsIn(cut.kept + cut.closing);
    if (!earlier.isEmpty() && earlier.last().root != root)
        events.append(Event::of(describeSnapshot(store, {.cause = SnapshotCause::Restore, .label = "Forked"},
                                                 earlier.last().root, rootHash(root))));
    // Only the model's own earlier turns can mention the old folder.
    events.append(Event::of(event::Notice{
        QString(
            "This thread was forked, and works in its own copy of the files: %1. Use that in place of %2. %3")
            .arg(fork.settings.workspace, source.settings.workspace, filled.notCopied)
            .trimmed(),
        std::ranges::any_of(cut.kept, &Event::is<event::Assistant>)}));
    orThrow(journal->database().transaction([&] {
        return snapshots::attempt([&] {
            const qint64 head =
                continueFrom(*journal, fork.id, cut.kept.isEmpty() ? 0 : cut.kept.last().id, events);
            orThrow(journal->moveHead(fork.id, head)); // makes it idle, whatever those events imply
        });
    }));
    return filled.notCopied;
}

Result<Thread> addFork(Engine &engine, const Thread &source, const ForkRequest &request)
{
    Thread fork{randomId(), source.conversation, source.id,
                request.title.isEmpty() ? "Fork: " + source.title : request.title.simplified(),
                source.settings};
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
        [&](const auto &session) { return session->changeSettings(options); });
}

} // namespace

Task<Result<Thread>> forkThread(std::shared_ptr<Session> session, ForkRequest request)
{
    Engine &engine = session->engine();
    const auto workspace = session->checkpoints().workspace();
    if (!workspace->place().host.isEmpty())
        co_return fail(
            "A fork needs a workspace on this machine, and this thread's is remote. Rewind instead.");
    co_await settleInterruptedChange(workspace);
    const auto access = co_await workspace->access();
    const auto source = access.and_then([&](const auto &) { return engine.journal().thread(session->id()); });
    const auto fork = source.and_then([&](const Thread &found) { return addFork(engine, found, request); });
    if (!fork)
        co_return fail(fork.error());

    QDir().mkpath(fork->settings.workspace);
    Result<QString> notCopied =
        applyForkOptions(engine, fork->id, request.options).map([] { return QString(); });
    if (notCopied)
        notCopied =
            co_await snapshots::attemptOnWorker([&] { return fillFork(**access, *source, *fork, request); });
    co_await engine.closeSession(fork->id);
    if (!notCopied) {
        co_await onWorker([&] { return measureFolder(fork->settings.workspace, true); });
        QFile::remove(basesFile(engine.paths(), fork->settings.workspace));
        engine.journal().deleteThread(fork->id);
        co_return fail(notCopied.error());
    }
    if (!notCopied->isEmpty())
        emit engine.warned(fork->id, *notCopied);
    emit engine.threadsChanged();
    co_return engine.journal().thread(fork->id);
}

} // namespace paddock
