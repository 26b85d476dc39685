#include "app/cli/Follower.h"

#include "app/cli/Command.h"
#include "app/cli/Output.h"
#include "app/cli/Terminal.h"
#include "base/System.h"
#include "sandbox/lifecycle/Leases.h"

namespace paddock::cli {

int exitStatusOf(EndReason reason)
{
    switch (reason) {
    case EndReason::Finished:
        return Finished;
    case EndReason::Paused:
        return Paused;
    case EndReason::Limit:
        return AtLimit;
    case EndReason::Cancelled:
        return Cancelled;
    default:
        return Failed;
    }
}

Follower::Follower(std::shared_ptr<Session> session, bool json, Cancel cancel)
    : m_session(std::move(session)), m_json(json), m_cancel(std::move(cancel)), m_transcript(json)
{
    Notifier &notifier = m_session->state.notifier();
    m_transcript.begin(m_session->state.thread());
    for (const QString &warning : m_session->state.config().warnings())
        printWarning(warning);

    const QString id = m_session->state.id();
    QObject::connect(&notifier, &Notifier::eventAdded, &m_connections,
                     [=, this](const QString &thread, const Event &event) {
                         if (thread != id || event.is<event::End>()) // only the last one is printed
                             return;
                         m_transcript.add(event);
                         if (event.is<event::Interrupt>() &&
                             event.as<event::Interrupt>().kind == InterruptKind::Network && hasTerminal())
                             m_lastLiveQuestion = m_session->tasks.spawn(answerLive(
                                 event.as<event::Interrupt>(), m_lastLiveQuestion, m_stopAsking.get_token()));
                     });
    QObject::connect(&notifier, &Notifier::textStreamed, &m_connections,
                     [=, this](const QString &thread, const QString &text) {
                         if (thread == id)
                             m_transcript.stream(text);
                     });
    QObject::connect(
        &notifier, &Notifier::activityChanged, &m_connections,
        [id](const QString &thread, const Activity &activity) {
            if (thread == id && activity.kind == Activity::Kind::Retry)
                printWarning(activity.text +
                             QString(" Trying again in %1 s.").arg((activity.until - now() + 999) / 1000));
            else if (thread == id &&
                     (activity.kind == Activity::Kind::Compacting || activity.kind == Activity::Kind::Check))
                printWarning(activity.text);
        });
    notifier.isAttended = hasTerminal();
    if (readLease(m_session->state.journal().database(), id).value_or(Lease()).isHeld())
        m_subscription = notifier.subscribe(id, m_session->state.thread().head);
}

Task<Result<int>> Follower::follow(Task<Result<event::End>> run)
{
    const std::stop_callback onSignal(m_cancel, [this] { m_session->tasks.spawn(m_session->cancel()); });
    Result<event::End> end = co_await run;
    while (true) {
        std::exchange(m_stopAsking, {}).request_stop();
        if (m_lastLiveQuestion)
            co_await *m_lastLiveQuestion;
        if (!end || end->reason != EndReason::Paused || !hasTerminal() || pending().isEmpty())
            break;

        m_transcript.addPending(pending());
        if (m_json || !isStandardOutputTerminal())
            printQuestion(describe(pending().first()) + '\n');
        const auto answer = co_await askOnTerminal(pending().first(), m_cancel);
        if (!answer || m_cancel.stop_requested())
            break;
        auto resumed = co_await m_session->resume({*answer});
        if (!resumed && resumed.error().kind == Error::Kind::Usage)
            printWarning(resumed.error().message);
        else
            end = std::move(resumed);
    }
    if (end && end->reason == EndReason::Paused && m_cancel.stop_requested()) {
        if (const auto stopped = co_await m_session->cancel(); !stopped)
            co_return fail(stopped.error());
        end = event::End{EndReason::Cancelled, "Stopped by you."};
    }
    co_return end.and_then([this](const event::End &reached) { return conclude(reached); });
}

// A command waits for this answer, so it cannot wait for the run to pause.
Task<bool> Follower::answerLive(event::Interrupt interrupt, std::optional<Deferred<bool>> earlier,
                                Cancel cancel)
{
    if (earlier)
        co_await *earlier;
    if (!cancel.stop_requested()) {
        if (m_json || !isStandardOutputTerminal())
            printQuestion(describe(interrupt) + '\n');
        if (const auto answer = co_await askOnTerminal(interrupt, cancel))
            m_session->tasks.spawn(m_session->resume({*answer}));
    }
    co_return true;
}

Result<int> Follower::conclude(const event::End &end)
{
    if (end.reason == EndReason::Paused)
        m_transcript.addPending(pending());
    if (end.reason == EndReason::Error)
        printWarning(end.message);
    if (m_json || end.reason != EndReason::Error)
        m_transcript.add(Event::of(end));
    if (!m_json && end.reason == EndReason::Paused)
        printHowToAnswer();
    else if (!m_json && end.reason != EndReason::Finished)
        printLine("To go on: paddock resume " + m_session->state.id());
    return exitStatusOf(end.reason);
}

QList<event::Interrupt> Follower::pending() const
{
    return m_session->state.journal()
        .pendingInterruptsOf(m_session->state.id())
        .value_or(QList<event::Interrupt>());
}

void Follower::printHowToAnswer() const
{
    for (const event::Interrupt &interrupt : pending()) {
        const QString accept =
            interrupt.kind == InterruptKind::Question ? "--answer %2 TEXT" : "--approve %2";
        printLine(("  paddock resume %1 " + accept + "    (or --deny %2 --reason TEXT)")
                      .arg(m_session->state.id(), interrupt.id));
    }
}

} // namespace paddock::cli
