#include "core/agent/Engine.h"
#include "core/agent/SessionPrivate.h"
#include "core/agent/Workspace.h"
#include "core/providers/Keys.h"
#include "core/tools/Validation.h"
#include "sandbox/base/LazySync.h"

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

Task<> Session::Private::exclusiveWorkDone()
{
    while (exclusiveWork)
        co_await Deferred(*exclusiveWork);
}

// Before anything is recorded: a prompt, an answer or a call that runs ahead of the first request may hold
// a key.
Task<Result<>> Session::Private::prepareToRun()
{
    if (auto ready = session.checkConfig().and_then([this] { return checkWorkspace(settings); }); !ready)
        co_return ready;
    for (const Provider &provider : providers(config))
        secrets.add(keyFromEnvironment({provider}));
    const auto exclusive = beginExclusive(exclusiveWork);
    const Result<> learned = co_await model->learnKey(stopExclusiveWork.get_token());
    co_return learned.and_then([this] { return toolbox->checkContext(); });
}

Task<Result<event::End>> Session::Private::startRun(Hold held)
{
    if (closing)
        co_return event::End{EndReason::Cancelled, "Paddock was closed."};
    run = std::make_shared<Run>(session, interrupts, calls);
    runEnded = {};
    const qint64 head = session.thread().head;
    // A cancel that is older than this run was not meant for it.
    const auto mail = log.takeMail();
    for (const event::Answer &answer : mail.value_or(Mailbox::Mail()).answers)
        interrupts.answer({answer});
    if (const auto marked = withLazySync(engine.journal().database(),
                                         [this] { return engine.journal().markRunning(session.id()); });
        !marked)
        run->failWith(marked.error());
    emit engine.threadsChanged();
    if (const auto notice = leftovers.lostSince(sandbox->runId()))
        session.record(*notice);

    event::End end = co_await run->execute();
    end.message = secrets.scrub(end.message);
    run.reset();
    const bool repeatsLast = session.thread().head == head && session.timeline().end() &&
                             toJson(*session.timeline().end()) == toJson(end);
    if (repeatsLast && end.reason == EndReason::Paused)
        log.markStopped();
    else if (const auto stored = session.record(end); !stored && end.reason != EndReason::Error)
        end = {EndReason::Error, stored.error().message};
    held.reset();
    runEnded.resolve(end);
    co_return end;
}

Task<Result<event::End>> Session::prompt(event::Prompt prompt)
{
    const auto self = shared_from_this();
    if (prompt.text.trimmed().isEmpty() && prompt.images.isEmpty())
        co_return fail("The prompt is empty.", Error::Kind::Usage);
    co_await d->exclusiveWorkDone();
    if (d->run) {
        d->queue.append(prompt);
        d->announceQueue();
        co_return co_await Deferred(d->runEnded);
    }

    auto held = hold();
    if (!held)
        co_return fail(held.error());
    if (const auto ready = co_await d->prepareToRun(); !ready)
        co_return fail(ready.error());
    {
        const auto exclusive = beginExclusive(d->exclusiveWork);
        d->finder.expire();
        if (const auto found = co_await d->finder.updateFor(prompt.text, d->stopExclusiveWork.get_token());
            !found)
            co_return fail(found.error());
        co_await d->calls.recoverSnapshot();
        if (const auto closed =
                co_await d->calls.abandon("This call did not run: the user sent a new message instead.");
            !closed)
            co_return fail(closed.error());
    }
    for (const event::Prompt &next : takeQueuedPrompts() + QList{prompt}) {
        if (const auto stored = record(next); !stored)
            co_return fail(stored.error());
    }
    co_return co_await d->startRun(std::move(*held));
}

Task<Result<event::End>> Session::resume(QList<event::Answer> answers)
{
    const auto self = shared_from_this();
    co_await d->exclusiveWorkDone();
    auto held = hold();
    if (!held && held.error().kind == Error::Kind::Busy && !answers.isEmpty())
        co_return co_await d->answerElsewhere(answers);
    if (!held)
        co_return fail(held.error());

    Result<> ready = d->run ? success() : co_await d->prepareToRun();
    if (ready)
        ready = co_await d->checkAnswers(answers);
    co_await d->exclusiveWorkDone();
    const bool onlyForDaemons =
        !answers.isEmpty() && std::ranges::all_of(answers, [&](const event::Answer &answer) {
            const auto interrupt = d->interrupts.pending(answer.interrupt);
            return interrupt && (interrupt->kind == InterruptKind::Network || interrupt->isForHeldChanges());
        });
    ready = ready.and_then([&] { return d->interrupts.answer(answers); });
    if (!ready)
        co_return fail(ready.error());
    if (d->run)
        d->run->noteAnswer();
    co_await d->heldChanges.release();
    if (d->run) {
        held->reset();
        co_return co_await Deferred(d->runEnded);
    }

    // Answering a daemon's request must not restart a run that has ended.
    const std::optional<event::End> last = timeline().end();
    const bool nothingToDo = !timeline().awaitsModel() && !d->calls.hasOpenCalls();
    if (last && (onlyForDaemons || (nothingToDo && last->reason == EndReason::Finished)))
        co_return *last;
    if (nothingToDo && timeline().lastFinish() == Finish::Length)
        record(event::Prompt{"Your last reply was cut off at the output limit. Go on, in smaller pieces."});
    co_return co_await d->startRun(std::move(*held));
}

Result<> Session::Private::checkContextAnswer(const QString &key, const QString &value)
{
    const QJsonObject before = context;
    context[key] = value;
    const Result<> valid = toolbox->checkContext();
    context = before;
    return valid.map_error([this](const Error &error) {
        return Error{secrets.scrub(error.message) + " The question is still pending.", Error::Kind::Usage};
    });
}

// A mistyped edit or value leaves its interrupt pending, so that it can be corrected.
Task<Result<>> Session::Private::checkAnswers(QList<event::Answer> answers)
{
    for (const event::Answer &answer : answers) {
        if (const auto found = co_await finder.updateFor(answer.text, {}); !found)
            co_return fail(found.error());
        const auto interrupt = interrupts.pending(answer.interrupt);
        if (interrupt && !interrupt->contextKey.isEmpty() && answer.decision == Decision::Reply) {
            if (auto valid = checkContextAnswer(interrupt->contextKey, answer.text); !valid)
                co_return valid;
        }
        if (!answer.input || !interrupt)
            continue;
        const auto tools = co_await toolbox->activeTools({});
        if (!tools)
            co_return fail(tools.error());
        const QList<Tool> all = tools->offered + tools->scriptable;
        const Tool *tool = Admission::find(all, interrupt->name);
        if (const auto valid = tool ? validate(tool->inputSchema, *answer.input) : success(); !valid)
            co_return fail(QString("The edited input does not fit %1, so the approval is still pending. %2")
                               .arg(tool->name, valid.error().message),
                           Error::Kind::Usage);
    }
    co_return success();
}

// Leaves mail for the process that holds the lease, and takes the lease once that one is done or dead.
// The hold is null when that process has dealt with the mail but keeps the lease, as for an open terminal.
Task<Result<Session::Hold>> Session::Private::postAndWait(Mailbox::Mail mail)
{
    if (const auto posted = log.postMail(mail); !posted)
        co_return fail(posted.error());
    for (bool mailWasTaken = false; !closing;) {
        auto held = session.hold();
        if (held || held.error().kind != Error::Kind::Busy)
            co_return held;
        if (mailWasTaken && log.refresh() && log.storedEnd())
            co_return Hold();
        mailWasTaken = !log.hasMail(); // counts from the next round, by when the holder has acted on it
        co_await sleepFor(std::chrono::milliseconds(100));
    }
    co_return cancelled();
}

Task<Result<event::End>> Session::Private::answerElsewhere(QList<event::Answer> answers)
{
    const auto pending = engine.journal().pendingInterruptsOf(session.id());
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
        const auto screen = co_await finder.updateFor(answer.text, {});
        if (!screen)
            co_return fail(screen.error());
        answer.text = screen->secrets().scrub(answer.text); // mail is stored too
        if (answer.input)
            answer.input = secrets.scrub(QJsonValue(*answer.input)).toObject();
    }
    const auto held = co_await postAndWait({answers});
    if (!held)
        co_return fail(held.error());
    if (!*held) {
        log.publishOthersEvents();
        co_return *log.storedEnd();
    }
    // The holder may have stopped without reading its mail, or have died.
    answers.removeIf([this](const event::Answer &answer) { return !interrupts.pending(answer.interrupt); });
    if (answers.isEmpty() && !run && session.timeline().end())
        co_return *session.timeline().end();
    log.takeMail();
    co_return co_await session.resume(answers);
}

void Session::Private::readMail()
{
    if (!log.isHeld())
        return;
    log.refresh();
    updateSettings();
    Mailbox::Mail mail = log.takeMail().value_or(Mailbox::Mail());
    mail.answers.removeIf(
        [this](const event::Answer &answer) { return !interrupts.pending(answer.interrupt); });
    if (!mail.answers.isEmpty())
        session.resume(mail.answers);
    if (mail.cancel)
        session.cancel();
}

Task<Result<>> Session::cancel()
{
    const auto self = shared_from_this();
    std::exchange(d->stopExclusiveWork, {}).request_stop();
    co_await d->exclusiveWorkDone();
    if (const auto run = d->run) {
        const auto ended = d->runEnded;
        run->stop(Run::Stop::Cancel);
        co_await ended;
        co_return success();
    }

    auto held = hold();
    if (!held && held.error().kind == Error::Kind::Busy)
        held = co_await d->postAndWait({.cancel = true});
    if (!held)
        co_return fail(held.error());
    if (*held && !d->run)
        d->log.takeMail(); // a cancel that the last holder left unread must not meet a later question
    if (!*held || d->run || (!d->calls.hasOpenCalls() && timeline().pendingInterrupts().isEmpty()))
        co_return success();

    const auto exclusive = beginExclusive(d->exclusiveWork);
    if (auto closed = co_await d->calls.abandon("The run was stopped before this call ran."); !closed)
        co_return closed;
    for (const event::Prompt &queued : takeQueuedPrompts())
        record(queued);
    co_return record(event::End{EndReason::Cancelled, "Stopped by you."}).map([](const Event &) {});
}

void Session::cancelCall(const QString &key)
{
    d->calls.cancel(key);
}

Task<Result<>> Session::compact()
{
    const auto self = shared_from_this();
    co_await d->exclusiveWorkDone();
    const auto held = hold();
    if (!held)
        co_return fail(held.error());
    if (d->run || d->calls.hasOpenCalls())
        co_return fail("The thread is in the middle of a step. Let it finish, or stop it first.",
                       Error::Kind::Busy);
    if (auto configured = checkConfig(); !configured)
        co_return configured;
    const auto exclusive = beginExclusive(d->exclusiveWork);
    co_return co_await d->model->compact(d->stopExclusiveWork.get_token());
}

Task<> Session::close()
{
    const auto self = shared_from_this();
    d->closing = true;
    d->calls.prepareToClose();
    d->finder.close();
    d->stopExclusiveWork.request_stop();
    co_await d->exclusiveWorkDone();
    if (const auto run = d->run) {
        const auto ended = d->runEnded;
        run->stop(Run::Stop::Close);
        co_await ended;
    }
    d->interrupts.stopWaiting();

    // A prompt cannot stand between calls and their results, but a notice waits for them.
    if (const auto held = d->queue.isEmpty() ? cancelled() : hold()) {
        for (const event::Prompt &queued : takeQueuedPrompts())
            record(event::Notice{"The user wrote meanwhile: " + queued.text, true});
    }
    co_await d->toolbox->close();
    co_await d->hooks->close();
    co_await d->checkpoints->close();
    co_await d->sandbox->close();
}

} // namespace paddock
