#include "core/thread/ThreadLog.h"

#include "base/LazySync.h"
#include "base/Log.h"

namespace paddock {

ThreadLog::ThreadLog(Journal &journal, Notifier &notifier, Thread thread)
    : m_journal(journal), m_notifier(notifier), m_thread(std::move(thread))
{
    m_renewal.setInterval(Lease::renewal);
    m_renewal.callOnTimeout([this] {
        std::ignore =
            write([this] { return renewLease(m_journal.database(), m_lease); }); // signals a failure
    });
}

Result<ThreadLog::Hold> ThreadLog::hold()
{
    if (auto shared = m_hold.lock())
        return shared;
    const auto lease = acquireLease(m_journal.database(), m_thread.id);
    if (!lease)
        return fail(lease.error());

    m_lease = *lease;
    m_renewal.start();
    Hold held(this, [](ThreadLog *log) {
        log->m_renewal.stop();
        // If this fails, the lease still ends with the process or its term.
        logFailure(logJournal(), releaseLease(log->m_journal.database(), log->m_lease));
    });
    m_hold = held;
    m_notifier.mailbox();
    m_notifier.catchUp(m_thread.id);
    return catchUp().map([&] {
        if (m_thread.status == ThreadStatus::Running) // by a holder that died
            markStopped();
        return held;
    });
}

Result<> ThreadLog::refresh()
{
    return m_journal.thread(m_thread.id).map([this](const Thread &stored) {
        m_thread = stored;
        emit refreshed();
    });
}

Result<> ThreadLog::saveSettings(const Settings &settings)
{
    return m_journal.saveSettings(m_thread.id, settings).map([&] {
        m_thread.settings = settings;
        emit refreshed();
        emit m_notifier.threadsChanged();
    });
}

Result<> ThreadLog::catchUp()
{
    const auto walk = [this] {
        return m_journal.walk(m_thread.head, m_folded, Journal::Detail::Whole,
                              [this](const Event &event) { fold(event); });
    };
    return refresh().and_then(walk).and_then([&](bool sameBranch) {
        if (sameBranch)
            return success();
        m_timeline = {};
        m_folded = 0;
        emit cleared();
        return succeeded(walk());
    });
}

void ThreadLog::fold(const Event &event)
{
    if (event.is<event::Assistant>() || event.is<event::Prompt>())
        m_timeline.forgetSettledCalls();
    m_timeline.add(event);
    m_folded = event.id;
    emit added(event);
}

Result<> ThreadLog::write(const std::function<Result<>()> &body)
{
    if (!isHeld())
        return fail("The thread cannot be written without its lease.");
    Database &database = m_journal.database();
    auto written = database.checkStillThere().and_then(
        [&] { return database.transaction([&] { return checkLease(database, m_lease).and_then(body); }); });
    logFailure(logJournal(), written);
    if (!written)
        emit failed(written.error());
    return written;
}

Result<Event> ThreadLog::append(const Event &event, const Exchange *exchange)
{
    Result<Event> stored;
    const auto commit = [&] {
        return write([&] {
            stored = m_journal.append(m_thread.id, event, exchange);
            return succeeded(stored);
        });
    };
    // The intent, interrupt or result that follows a response with calls takes it to the disk.
    const bool followed = event.is<event::Assistant>() && !event.data["tool_calls"].toArray().isEmpty();
    const auto written = followed ? withLazySync(m_journal.database(), commit) : commit();
    if (!written)
        return fail(written.error());

    const bool listed = m_thread.head != 0;
    m_thread.head = stored->id;
    fold(*stored);
    const bool changesList = !listed || event.is<event::Prompt>() || event.is<event::Interrupt>() ||
                             event.is<event::Answer>() || event.is<event::End>();
    qCDebug(logJournal).noquote() << m_thread.id << stored->id << event.type << event.data["key"].toString()
                                  << event.data[event.is<event::End>() ? "reason" : "outcome"].toString();
    if (changesList)
        logFailure(logJournal(), refresh());
    m_notifier.publish(m_thread.id, *stored);
    if (changesList)
        emit m_notifier.threadsChanged();
    return stored;
}

Result<> ThreadLog::moveHead(qint64 event)
{
    return write([&] { return m_journal.moveHead(m_thread.id, event); })
        .and_then([this] { return catchUp(); })
        .map([&] { m_notifier.publishHead(m_thread.id, event); });
}

Result<> ThreadLog::markRunning()
{
    return withLazySync(m_journal.database(), [this] { return m_journal.markRunning(m_thread.id); })
        .map([this] {
            m_thread.status = ThreadStatus::Running;
            emit m_notifier.threadsChanged();
        });
}

void ThreadLog::markStopped()
{
    // If this fails, the mark still loses its meaning with the lease.
    logFailure(logJournal(), withLazySync(m_journal.database(), [this] {
                                 return m_journal.markStopped(m_thread.id);
                             }).and_then([this] { return refresh(); }));
    emit m_notifier.threadsChanged();
}

std::optional<event::End> ThreadLog::storedEnd() const
{
    if (m_thread.status == ThreadStatus::Running)
        return std::nullopt;
    auto last = m_journal.event(m_thread.head);
    while (last && !last->is<event::End>())
        last = m_journal.event(last->parent);
    return last ? last->as<event::End>() : event::End();
}

} // namespace paddock
