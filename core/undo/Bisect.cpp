#include "core/undo/Bisect.h"

#include "base/System.h"
#include "core/checks/Check.h"
#include "core/engine/Session.h"
#include "core/undo/Undo.h"
#include "core/workspace/Branch.h"
#include "core/workspace/PrivateCopy.h"
#include "sandbox/client/Sandbox.h"

#include <QTemporaryDir>

namespace paddock {

using namespace undo;
using snapshots::attemptOnWorker;

namespace {

constexpr qsizetype fewVersions = 12; // all of so few are tried before giving up

struct Versions {
    QList<event::Snapshot> all;          // each differs from the one before
    std::optional<qsizetype> lastPassed; // by the thread's own checks
};

Versions versionsIn(const Branch &branch, const QString &command, const QString &present)
{
    Versions versions;
    const auto add = [&](const event::Snapshot &snapshot) {
        if (versions.all.isEmpty() || versions.all.last().root != snapshot.root)
            versions.all.append(snapshot);
    };
    for (const Event &event : branch) {
        if (event.is<event::Snapshot>())
            add(event.as<event::Snapshot>());
        else if (event.is<event::Checked>() && event.data["ok"].toBool() && event.data["command"] == command)
            versions.lastPassed = std::max<qsizetype>(versions.all.size() - 1, 0);
    }
    add({.root = present, .cause = SnapshotCause::User});
    return versions;
}

// As a trial's, but a check needs the caches in HOME, and the network if commands have it freely.
SandboxSpec specFor(const SandboxHost &host)
{
    SandboxSpec spec = host.throwAwaySpec();
    spec.throwAway = false;
    spec.home = host.spec().home;
    spec.options = host.spec().options;
    spec.owner += '-' + randomId();
    if (host.spec().network == Network::On)
        spec.network = Network::On;
    return spec;
}

Task<Result<QString>> fillWith(LiveWorkspace &workspace, QString root, QString copy, Cancel cancel)
{
    const auto access = co_await workspace.access(cancel);
    const auto files = access ? co_await attemptOnWorker([&] { return storedRoot((*access)->store(), root); })
                              : fail(access.error());
    const auto filled = files ? co_await fillCopy(*access, *files, copy, {}) : fail(files.error());
    co_return filled.map([](const Filled &made) { return made.place.folder; });
}

// A copy of its own for each, so that nothing which one run builds can decide the next.
Task<Result<event::Checked>> checkAt(Session &session, QString root, QString command, Cancel cancel)
{
    const Paths paths = session.state.paths();
    LiveWorkspace &workspace = session.workspace.checkpoints.workspace();
    const Place place = workspace.place();
    const QString name = "trial-" + randomId();
    const QString copy =
        QFileInfo(paths.data).canonicalFilePath() + paths.workspaces().mid(paths.data.size()) + '/' + name;
    const auto folder = co_await fillWith(workspace, root, copy, cancel);
    SandboxSpec spec = specFor(session.workspace.sandbox);
    if (spec.origin.isEmpty())
        spec.origin = place.folder;
    place.site->redirect(spec, folder.value_or(QString()));
    const auto sandbox = Sandbox::create(spec);
    const Result<> started = folder ? co_await sandbox->start() : fail(folder.error());
    const QTemporaryDir logs;
    const auto checked = started ? co_await executeCheck(command, session.state.config(),
                                                         {.key = name,
                                                          .sandbox = sandbox,
                                                          .cancel = cancel,
                                                          .logFile = logs.filePath("log"),
                                                          .secrets = session.state.screen().secrets()})
                                 : fail(started.error());
    co_await sandbox->stop();
    std::ignore = co_await discardCopy(paths, copy); // what stays is left to gc
    co_return checked;
}

class Search {
public:
    Search(Session &session, QString command, Versions versions, BisectProgress progress, Cancel cancel)
        : m_session(session),
          m_command(std::move(command)),
          m_versions(std::move(versions)),
          m_progress(std::move(progress)),
          m_cancel(std::move(cancel))
    {
    }

    Task<Result<Culprit>> run()
    {
        const qsizetype present = m_versions.all.size() - 1;
        Result<> done = co_await probe(present);
        if (done && m_good == present)
            co_return fail("The check still passes, so no call broke it.", Error::Kind::NotFound);
        // It may have been mended on the way and broken again, so the search goes back in growing strides.
        QList<qsizetype> starts{m_versions.lastPassed.value_or(0), 0};
        for (qsizetype stride = 1; stride < present; stride *= 2)
            starts.append(present - stride);
        for (qsizetype index = present - 1; index > 0 && present < fewVersions; --index)
            starts.append(index);
        for (const qsizetype start : std::as_const(starts)) {
            if (done && m_good < 0 && !m_failures.contains(start))
                done = co_await probe(start);
        }
        if (done && m_good < 0)
            co_return fail(whyNoCulprit() + " Now it says:\n" + m_failures[present], Error::Kind::NotFound);
        while (done && firstBad() > m_good + 1)
            done = co_await probe((m_good + firstBad()) / 2);
        co_return done.map([this] {
            return Culprit{m_versions.all[firstBad()], m_versions.all[m_good].root, m_failures[firstBad()],
                           m_checksRun};
        });
    }

private:
    QString whyNoCulprit() const
    {
        if (m_versions.lastPassed)
            return "The check passed in this thread, but fails on the same files in a throw-away copy. That "
                   "has no "
                   "credentials, allowed hosts, writable mounts or background processes.";
        if (m_failures.size() == m_versions.all.size())
            return "The check never passed: it fails on every version of the files.";
        return QString("The check never passed where it was tried: at the start, and on %1 of the other %2 "
                       "versions.")
            .arg(m_failures.size() - 1)
            .arg(m_versions.all.size() - 1);
    }

    qsizetype firstBad() const { return m_failures.upperBound(m_good).key(); }

    Task<Result<>> probe(qsizetype index)
    {
        const QString root = m_versions.all[index].root;
        const auto checked = co_await checkAt(m_session, root, m_command, m_cancel);
        // An earlier version may have held other secrets.
        const auto screen = checked
                                ? co_await screenBetween(m_session.state.paths(), m_session.state.screen(),
                                                         root, m_versions.all.last().root)
                                : fail(checked.error());
        if (!screen)
            co_return fail(screen.error());
        ++m_checksRun;
        if (checked->ok)
            m_good = index;
        else
            m_failures[index] = screen->secrets().scrub(checked->output);
        m_progress(int(index + 1), int(m_versions.all.size()), checked->ok);
        co_return success();
    }

    Session &m_session;
    QString m_command;
    Versions m_versions;
    BisectProgress m_progress;
    Cancel m_cancel;
    qsizetype m_good = -1;
    QMap<qsizetype, QString> m_failures; // with their output
    int m_checksRun = 0;
};

} // namespace

Task<Result<Culprit>> bisect(Session &session, QString command, BisectProgress progress, Cancel cancel)
{
    if (command.trimmed().isEmpty())
        co_return fail("This thread has no check. Give one with --check.", Error::Kind::Usage);
    const std::stop_source stop;
    const std::stop_callback onCancel(cancel, [stop] { stop.request_stop(); });
    const std::stop_callback onClose(session.tasks.cancellation(), [stop] { stop.request_stop(); });
    const auto inUse = session.workspace.sandbox.keepInUse();
    if (!session.workspace.checkpoints.takesSnapshots())
        co_return fail("This thread takes no snapshots, so there is nothing to search.");
    const Result<> possible =
        (co_await session.withoutSecrets(command)).and_then([&](const QString &) { // learns the keys
            return session.workspace.sandbox.place().site->checkCanCopy();
        });
    if (const SandboxInfo sandbox = session.workspace.sandbox.info(); possible && !sandbox.isolating)
        session.state.warn(
            QString(
                "The %1 driver does not isolate the check: a path in full leads it to the real workspace.")
                .arg(sandbox.driver));
    const auto present = possible ? co_await presentRoot(session) : fail(possible.error());
    session.workspace.finder.expire();
    const auto screen =
        present ? co_await session.workspace.finder.update({}, cancel) : fail(present.error());
    if (!screen)
        co_return fail(screen.error());
    const auto versions = co_await attemptOnWorker(
        [&, database = session.state.paths().database(), thread = session.state.id()] {
            const auto journal = snapshots::orThrow(Journal::open(database));
            return versionsIn(readBranch(*journal, snapshots::orThrow(journal->thread(thread)).head), command,
                              *present);
        });
    if (!versions)
        co_return fail(versions.error());
    Search search(session, command, *versions, progress, stop.get_token());
    co_return co_await session.tasks.spawn(
        search.run()); // so that closing waits for its sandbox and its copy
}

} // namespace paddock
