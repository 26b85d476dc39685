#include "core/attempts/Attempts.h"

#include "base/Log.h"
#include "base/System.h"
#include "core/engine/Engine.h"
#include "core/engine/Session.h"
#include "core/text/Text.h"
#include "core/workspace/PrivateCopy.h"
#include "core/workspace/PrivateHome.h"
#include "sandbox/snapshots/scan/FolderCopy.h"
#include <QDir>

namespace paddock {

using State = Standing::State;

namespace {

// The present, as one snapshot, so that an edit meanwhile does not reach only the later forks.
Task<Result<ForkRequest>> commonStart(Session &source, AttemptsRequest request)
{
    if (!request.snapshot.isEmpty() || request.afterEvent != 0)
        co_return ForkRequest{
            .snapshot = request.snapshot, .afterEvent = request.afterEvent, .replacesLaterWork = true};
    Checkpoints &checkpoints = source.workspace.checkpoints;
    if (!source.isRunning()) {
        if (const auto taken = co_await checkpoints.recordAs({}); !taken)
            co_return fail(taken.error());
    }
    co_return ForkRequest{.afterEvent = source.state.thread().head};
}

// With the packages and caches that the check may need. What fails to be copied is fetched again, as in a new
// project.
Task<> copyHome(Paths paths, QString workspace, QString copy)
{
    const QString from = privateHome(paths, workspace);
    const QString to = privateHome(paths, copy);
    if (QFileInfo(from).isDir() && QDir().mkpath(to))
        logFailure(logEngine(), succeeded(co_await snapshots::attemptOnWorker([&] {
                       return scan::copyFolder(from.toStdString(), to.toStdString(), {});
                   })));
}

// All of them, or none.
Task<Result<QStringList>> makeForks(Engine &engine, QString source, ForkRequest start,
                                    QList<QJsonObject> options, Cancel cancel)
{
    const QString workspace = engine.journal().thread(source).value_or(Thread()).settings.workspace;
    QList<Thread> forks;
    Result<Thread> fork;
    while (fork && forks.size() < options.size()) {
        start.options = options[forks.size()];
        start.title = QString("Attempt %1").arg(forks.size() + 1);
        fork = cancel.stop_requested() ? cancelled() : co_await forkThread(engine, source, start);
        if (!fork)
            break;
        forks.append(*fork);
        co_await copyHome(engine.paths(), workspace, fork->settings.workspace);
    }
    QStringList ids;
    for (const Thread &made : std::as_const(forks)) {
        ids.append(made.id);
        if (fork)
            continue;
        logFailure(logJournal(), engine.journal().deleteThread(made.id));
        std::ignore = co_await undo::discardCopy(engine.paths(), made.settings.workspace); // or gc does
    }
    emit engine.notifier().threadsChanged();
    co_return fork.map([&](const Thread &) { return ids; });
}

Task<Result<>> runOne(Engine &engine, Standing attempt, event::Prompt prompt, QJsonObject context)
{
    const auto session = engine.session(attempt.thread.id);
    if (!session)
        co_return fail(session.error());
    for (const QString &key : context.keys())
        (*session)->state.setContext(key, context[key]);
    const auto end = co_await (attempt.hasPrompt ? (*session)->resume() : (*session)->prompt(prompt));
    if (const auto held = end || end.error().kind == Error::Kind::Busy ? cancelled() : (*session)->holdIdle())
        (*session)->state.note(event::End{EndReason::Error, end.error().message});
    co_await engine.closeIfIdle(attempt.thread.id);
    co_return succeeded(end);
}

Task<Result<>> stopOne(Engine &engine, QString thread)
{
    const auto session = engine.session(thread);
    co_return session ? co_await (*session)->cancel() : fail(session.error());
}

} // namespace

Task<Result<QString>> queueAttempts(Engine &engine, QString thread, AttemptsRequest request, Cancel cancel)
{
    if (request.options.isEmpty() || request.options.size() > maxAttempts)
        co_return fail(QString("From 1 to %1 attempts can be made at a time.").arg(maxAttempts),
                       Error::Kind::Usage);
    const auto opened = engine.session(thread);
    const auto held = opened ? (*opened)->state.hold() : fail(opened.error());
    if (!held)
        co_return fail(held.error());
    Session &source = **opened;
    if (!source.workspace.checkpoints.takesSnapshots())
        co_return fail(
            "Attempts are started from a snapshot and measured by them, and this thread takes none.");
    if (request.prompt.text.trimmed().isEmpty() && source.state.thread().head == 0)
        co_return fail("The prompt is empty.", Error::Kind::Usage);
    const auto text = co_await source.withoutSecrets(
        request.prompt.text.trimmed().isEmpty() ? "Go on with the task." : request.prompt.text);
    const auto start = text ? co_await commonStart(source, request) : fail(text.error());
    if (!start)
        co_return fail(start.error());
    constexpr qsizetype titleLength = 80;
    if (source.state.thread().title.isEmpty())
        logFailure(logJournal(), engine.renameThread(thread, headOf(text->simplified(), titleLength)));
    const auto forks = co_await makeForks(engine, source.state.id(), *start, request.options, cancel);
    co_return forks.and_then([&](const QStringList &ids) {
        const AttemptGroup group{randomId(), request.stopsAtFirstPass};
        return source.state.record(event::Attempts{{*text, request.prompt.images, group}, ids}).map([&] {
            return ids.first();
        });
    });
}

Task<Result<Standings>> standingsOf(Engine &engine, QString thread)
{
    co_return co_await onWorker([thread, paths = engine.paths()] {
        return Journal::open(paths.database()).and_then([&](const auto &journal) {
            return readStandings(*journal, paths, thread);
        });
    });
}

Task<Result<Standings>> runAttempts(Engine &engine, QString thread, Cancel cancel)
{
    const auto before = co_await standingsOf(engine, thread);
    if (!before || before->ranked.isEmpty() || cancel.stop_requested() || before->isDecided())
        co_return before;
    if (before->has(State::Running) && !before->has(State::CutOff))
        co_return fail("These attempts are running already.", Error::Kind::Busy);
    const auto source = engine.session(before->ranked.first().thread.parent);
    if (!source)
        co_return fail(source.error());
    const QList<State> wanted =
        before->has(State::CutOff) ? QList{State::CutOff} : QList{State::Limit, State::Error};
    QList<Standing> inOrder = before->ranked;
    std::ranges::sort(inOrder, {}, &Standing::number);
    TaskScope runs;
    QList<Deferred<Result<>>> ends;
    for (const Standing &attempt : std::as_const(inOrder)) {
        if (wanted.contains(attempt.state))
            ends.append(
                runs.spawn(runOne(engine, attempt, before->attempts.prompt, (*source)->state.context())));
    }
    co_await runs.join();
    for (const Deferred<Result<>> &end : std::as_const(ends)) {
        if (const Result<> ran = co_await end; !ran && ran.error().kind != Error::Kind::Cancelled)
            (*source)->state.warn(ran.error().message);
    }
    const auto after = co_await standingsOf(engine, thread);
    if (!after || !after->isDecided() || !after->has(State::Paused))
        co_return after;
    logFailure(logEngine(), co_await stopAttempts(engine, thread)); // nobody need answer those now
    co_return co_await standingsOf(engine, thread);
}

Task<Result<>> stopAttempts(Engine &engine, QString thread)
{
    const auto standings = co_await standingsOf(engine, thread);
    if (!standings)
        co_return fail(standings.error());
    TaskScope stops;
    QList<Deferred<Result<>>> ends;
    for (const Standing &attempt : standings->ranked) {
        if (attempt.state == State::Running || attempt.state == State::Paused ||
            attempt.state == State::CutOff)
            ends.append(stops.spawn(stopOne(engine, attempt.thread.id)));
    }
    co_await stops.join();
    Result<> all;
    for (const Deferred<Result<>> &end : std::as_const(ends)) {
        Result<> stopped = co_await end;
        all = all.and_then([&] { return stopped; });
    }
    co_return all;
}

} // namespace paddock
