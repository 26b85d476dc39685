#include "core/engine/Session.h"

#include "base/Log.h"
#include "base/Suspension.h"
#include "core/providers/Keys.h"
#include "core/text/Validation.h"
#include "core/thread/Folders.h"

#include <QScopeGuard>

namespace paddock {

namespace {

// Marks work that other commands wait for, until the returned guard ends.
auto beginExclusive(std::optional<Deferred<bool>> &slot)
{
    return qScopeGuard([&slot, done = slot.emplace()] {
        slot.reset();
        done.resolve(true);
    });
}

} // namespace

Session::Session(const Paths &paths, Journal &journal, Notifier &notifier, Scheduler &scheduler,
                 Thread thread, Config config, const Agent::Factory &makeAgent,
                 const std::function<Task<ToolOutput>(ThreadState *, Invocation)> &runHelper)
    : state(paths, journal, notifier, scheduler, tasks, std::move(thread), std::move(config)),
      workspace(state, [this] { return m_toolbox.skillFolders(); }),
      m_agent(makeAgent(m_parts))
{
    m_toolbox.runHelper = std::bind_front(runHelper, &state);
    QObject::connect(&state.log(), &ThreadLog::added, [this](const Event &event) {
        m_leftovers.add(event, state.timeline());
        m_agent->observe(event);
    });
    QObject::connect(&state.log(), &ThreadLog::cleared, [this] {
        m_leftovers = {};
        m_agent->forget();
    });
    QObject::connect(&state.log(), &ThreadLog::failed, [this](const Error &error) {
        if (m_run)
            m_run->failWith(error);
    });
    QObject::connect(&notifier, &Notifier::mailArrived, &state, [this] { readMail(); });
}

Result<ThreadState::Hold> Session::holdIdle()
{
    return m_run ? fail("The thread is running. Stop it first.", Error::Kind::Busy) : state.hold();
}

Task<> Session::exclusiveWorkDone()
{
    while (m_exclusiveWork)
        co_await Deferred(*m_exclusiveWork);
}

// Before anything is recorded: a prompt, an answer or a call that runs ahead of the first request may hold
// a key.
Task<Result<>> Session::prepareToRun()
{
    if (auto ready = state.checkConfig().and_then([this] { return checkWorkspace(state.settings()); });
        !ready)
        co_return ready;
    if (!state.settings().check.trimmed().isEmpty() && !workspace.sandbox.info().runsCommands)
        co_return fail(
            "The files driver runs no commands, so it cannot run the check. Clear that, with --check ''.",
            Error::Kind::Usage);
    for (const Provider &provider : providers(state.config()))
        state.secrets().add(keyFromEnvironment({provider}));
    const auto exclusive = beginExclusive(m_exclusiveWork);
    const Result<> learned = co_await m_agent->prepare(m_stopExclusiveWork.get_token());
    co_return learned.and_then([this] { return m_toolbox.checkContext(); });
}

Task<Result<QString>> Session::withoutSecrets(QString text)
{
    co_await exclusiveWorkDone();
    const Result<> ready = m_run ? success() : co_await prepareToRun();
    const auto screen =
        ready ? co_await workspace.finder.updateFor(text, tasks.cancellation()) : fail(ready.error());
    co_return screen.map([&](const secrets::Screen &found) { return found.secrets().scrub(text); });
}

Task<Result<event::End>> Session::startRun(Hold held)
{
    if (tasks.cancellation().stop_requested())
        co_return event::End{EndReason::Cancelled, "Paddock was closed."};
    m_run.emplace(m_parts, *m_agent);
    const Deferred<event::End> ended = m_run->ended;
    const qint64 head = state.thread().head;
    // A cancel that is older than this run was not meant for it, and an answer may have been given twice.
    for (const event::Answer &answer : state.log().takeMail().answers)
        logFailure(logEngine(), state.interrupts().answer({answer}));
    if (const auto marked = state.log().markRunning(); !marked)
        m_run->failWith(marked.error());
    if (const auto notice = m_leftovers.lostSince(workspace.sandbox.runId()))
        state.note(*notice);

    event::End end = co_await m_run->execute();
    end.message = state.secrets().scrub(end.message);
    m_run.reset();
    qCInfo(logEngine).noquote() << state.id() << "run ended:" << nameOf(end.reason) << end.message;
    const bool repeatsLast = state.thread().head == head && state.timeline().end() &&
                             toJson(*state.timeline().end()) == toJson(end);
    if (repeatsLast && end.reason == EndReason::Paused)
        state.log().markStopped();
    else if (const auto stored = state.record(end); !stored && end.reason != EndReason::Error)
        end = {EndReason::Error, stored.error().message};
    held.reset();
    ended.resolve(end);
    co_return end;
}

Task<Result<event::End>> Session::prompt(event::Prompt prompt)
{
    if (prompt.text.trimmed().isEmpty() && prompt.images.isEmpty())
        co_return fail("The prompt is empty.", Error::Kind::Usage);
    co_await exclusiveWorkDone();
    if (m_run) {
        state.queuePrompt(prompt);
        co_return co_await Deferred(m_run->ended);
    }

    auto held = state.hold();
    if (!held)
        co_return fail(held.error());
    if (const auto ready = co_await prepareToRun(); !ready)
        co_return fail(ready.error());
    {
        const auto exclusive = beginExclusive(m_exclusiveWork);
        workspace.finder.expire();
        if (const auto found =
                co_await workspace.finder.updateFor(prompt.text, m_stopExclusiveWork.get_token());
            !found)
            co_return fail(found.error());
        co_await m_ledger.recoverSnapshot();
        if (const auto closed =
                co_await m_ledger.abandon("This call did not run: the user sent a new message instead.");
            !closed)
            co_return fail(closed.error());
    }
    for (const event::Prompt &next : state.takeQueuedPrompts() + QList{prompt}) {
        if (const auto stored = state.record(next); !stored)
            co_return fail(stored.error());
    }
    co_return co_await startRun(std::move(*held));
}

Task<Result<event::End>> Session::resume(QList<event::Answer> answers)
{
    co_await exclusiveWorkDone();
    auto held = state.hold();
    if (!held && held.error().kind == Error::Kind::Busy && !answers.isEmpty())
        co_return co_await answerElsewhere(answers);
    if (!held)
        co_return fail(held.error());

    Result<> ready = m_run ? success() : co_await prepareToRun();
    if (ready)
        ready = co_await checkAnswers(answers);
    co_await exclusiveWorkDone();
    const bool onlyForDaemons =
        !answers.isEmpty() && std::ranges::all_of(answers, [&](const event::Answer &answer) {
            const auto interrupt = state.interrupts().pending(answer.interrupt);
            return interrupt && (interrupt->kind == InterruptKind::Network || interrupt->isForHeldChanges());
        });
    ready = ready.and_then([&] { return state.interrupts().answer(answers); });
    if (!ready)
        co_return fail(ready.error());
    co_await workspace.heldChanges.release();
    if (m_run) {
        held->reset();
        co_return co_await Deferred(m_run->ended);
    }

    // Answering a daemon's request must not restart a run that has ended.
    const std::optional<event::End> last = state.timeline().end();
    const bool nothingToDo = !state.timeline().awaitsModel() && !m_ledger.hasOpenCalls();
    const bool checksAgain = answers.isEmpty() && !state.settings().check.trimmed().isEmpty();
    if (last && (onlyForDaemons || (nothingToDo && last->reason == EndReason::Finished && !checksAgain)))
        co_return *last;
    if (nothingToDo && state.timeline().lastFinish() == Finish::Length)
        ready = state.record(
            event::Prompt{"Your last reply was cut off at the output limit. Go on, in smaller pieces.",
                          {},
                          state.timeline().attemptGroup()});
    if (!ready)
        co_return fail(ready.error());
    co_return co_await startRun(std::move(*held));
}

// A mistyped edit or value leaves its interrupt pending, so that it can be corrected.
Task<Result<>> Session::checkAnswers(QList<event::Answer> answers)
{
    for (const event::Answer &answer : answers) {
        if (const auto found = co_await workspace.finder.updateFor(answer.text, {}); !found)
            co_return fail(found.error());
        const auto interrupt = state.interrupts().pending(answer.interrupt);
        if (interrupt && !interrupt->contextKey.isEmpty() && answer.decision == Decision::Reply) {
            const QJsonValue before = state.context().value(interrupt->contextKey);
            state.setContext(interrupt->contextKey, answer.text);
            const Result<> valid = m_toolbox.checkContext();
            state.setContext(interrupt->contextKey, before);
            if (!valid)
                co_return fail(state.secrets().scrub(valid.error().message) +
                                   " The question is still pending.",
                               Error::Kind::Usage);
        }
        if (!answer.input || !interrupt)
            continue;
        const auto tools = co_await m_toolbox.activeTools({});
        if (!tools)
            co_return fail(tools.error());
        const QList<Tool> all = tools->offered + tools->scriptable;
        const Tool *tool = Admission::find(all, interrupt->name);
        if (const auto valid =
                tool ? validate(tool->inputSchema.toQt().toObject(), *answer.input) : success();
            !valid)
            co_return fail(QString("The edited input does not fit %1, so the approval is still pending. %2")
                               .arg(tool->name, valid.error().message),
                           Error::Kind::Usage);
    }
    co_return success();
}

// Leaves mail for the process that holds the lease, and takes the lease once that one is done or dead.
// The hold is null when that process has dealt with the mail but keeps the lease, as for an open terminal.
Task<Result<Session::Hold>> Session::postAndWait(Mailbox::Mail mail)
{
    if (const auto posted = state.log().postMail(mail); !posted)
        co_return fail(posted.error());
    const Cancel givenUp = m_stopExclusiveWork.get_token();
    for (bool mailWasTaken = false, hasSaidWhy = false;
         !tasks.cancellation().stop_requested() && !givenUp.stop_requested();) {
        auto held = state.hold();
        if (held || held.error().kind != Error::Kind::Busy)
            co_return held;
        if (mailWasTaken && state.log().refresh() && state.log().storedEnd())
            co_return Hold();
        mailWasTaken =
            !state.log().hasMail(); // counts from the next round, by when the holder has acted on it
        const QString holder =
            readLease(state.journal().database(), state.id()).value_or(Lease()).holderPid();
        if (isSuspended(holder.toLong()) && !std::exchange(hasSaidWhy, true))
            state.warn(
                QString(
                    "Waiting for process %1, which runs this thread and is suspended. Let it go on with `fg` "
                    "or `kill -CONT %1`, and it will act on this.")
                    .arg(holder));
        co_await sleepFor(std::chrono::milliseconds(100));
    }
    co_return cancelled();
}

Task<Result<event::End>> Session::answerElsewhere(QList<event::Answer> answers)
{
    const auto pending = state.journal().pendingInterruptsOf(state.id());
    auto ready = pending.and_then([&](const auto &all) { return Interrupts::check(all, answers); });
    if (ready)
        ready = co_await prepareToRun();
    if (!ready)
        co_return fail(ready.error());
    for (event::Answer &answer : answers) {
        if (!std::ranges::find(*pending, answer.interrupt, &event::Interrupt::id)->contextKey.isEmpty())
            co_return fail("Another Paddock is running this thread, and this answer cannot be stored for it. "
                           "Give it once that one has paused.",
                           Error::Kind::Busy);
        const auto screen = co_await workspace.finder.updateFor(answer.text, {});
        if (!screen)
            co_return fail(screen.error());
        answer.text = screen->secrets().scrub(answer.text); // mail is stored too
        if (answer.input)
            answer.input = state.secrets().scrub(QJsonValue(*answer.input)).toObject();
    }
    const auto held = co_await postAndWait({answers});
    if (!held)
        co_return fail(held.error());
    if (!*held) {
        state.notifier().catchUp(state.id());
        co_return *state.log().storedEnd();
    }
    // The holder may have stopped without reading its mail, or have died.
    answers.removeIf(
        [this](const event::Answer &answer) { return !state.interrupts().pending(answer.interrupt); });
    if (answers.isEmpty() && !m_run && state.timeline().end())
        co_return *state.timeline().end();
    state.log().takeMail();
    co_return co_await resume(answers);
}

void Session::readMail()
{
    if (!state.log().isHeld())
        return;
    logFailure(logEngine(), state.log().refresh());
    Mailbox::Mail mail = state.log().takeMail();
    mail.answers.removeIf(
        [this](const event::Answer &answer) { return !state.interrupts().pending(answer.interrupt); });
    if (!mail.answers.isEmpty())
        tasks.spawn(resume(mail.answers));
    if (mail.cancel)
        tasks.spawn(cancel());
}

Task<Result<>> Session::cancel()
{
    std::exchange(m_stopExclusiveWork, {}).request_stop();
    co_await exclusiveWorkDone();
    if (m_run) {
        const auto ended = m_run->ended;
        m_run->stop(Run::Stop::Cancel);
        co_await ended;
        co_return success();
    }

    auto held = state.hold();
    if (!held && held.error().kind == Error::Kind::Busy)
        held = co_await postAndWait({.cancel = true});
    if (!held)
        co_return fail(held.error());
    if (*held && !m_run)
        state.log().takeMail(); // a cancel that the last holder left unread must not meet a later question
    if (!*held || m_run || (!m_ledger.hasOpenCalls() && state.timeline().pendingInterrupts().isEmpty()))
        co_return success();

    const auto exclusive = beginExclusive(m_exclusiveWork);
    co_return (co_await m_ledger.abandon("The run was stopped before this call ran."))
        .and_then([this] { return state.deliverQueuedPrompts(); })
        .and_then([this] { return state.record(event::End{EndReason::Cancelled, "Stopped by you."}); });
}

Task<Result<>> Session::compact()
{
    if (!m_agent->capabilities().compacts)
        co_return fail("This thread's agent keeps its own history, which Paddock cannot summarise.");
    co_await exclusiveWorkDone();
    const auto held = state.hold();
    if (!held)
        co_return fail(held.error());
    if (m_run || m_ledger.hasOpenCalls())
        co_return fail("The thread is in the middle of a step. Let it finish, or stop it first.",
                       Error::Kind::Busy);
    if (auto configured = state.checkConfig(); !configured)
        co_return configured;
    const auto exclusive = beginExclusive(m_exclusiveWork);
    co_return co_await m_agent->compact(m_stopExclusiveWork.get_token());
}

Task<> Session::close()
{
    tasks.cancel();
    m_runner.prepareToClose();
    m_stopExclusiveWork.request_stop();
    co_await exclusiveWorkDone();
    if (m_run) {
        const auto ended = m_run->ended;
        m_run->stop(Run::Stop::Close);
        co_await ended;
    }
    state.interrupts().stopWaiting();

    // A prompt cannot stand between calls and their results, but a notice waits for them.
    if (const auto held = state.queuedPrompts().isEmpty() ? cancelled() : state.hold()) {
        for (const event::Prompt &queued : state.takeQueuedPrompts())
            state.note(event::Notice{.text = "The user wrote meanwhile: " + queued.text,
                                     .forModel = true,
                                     .plain = "You wrote meanwhile: " + queued.text});
    }
    co_await m_agent->close();
    co_await m_toolbox.close();
    co_await m_hooks.modules().close();
    co_await workspace.checkpoints.close();
    co_await workspace.sandbox.close();
    co_await tasks.join();
}

} // namespace paddock
