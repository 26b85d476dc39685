#include "core/agent/ThreadLog.h"

#include "core/agent/Engine.h"
#include "sandbox/base/LazySync.h"

namespace paddock {

ThreadLog::ThreadLog(Engine &engine, Thread thread, Observer observer)
    : m_engine(engine), m_thread(std::move(thread)), m_observer(std::move(observer))
{
    m_renewal.setInterval(Lease::renewal);
    m_renewal.callOnTimeout(
        [this] { write([this] { return renewLease(m_engine.journal().database(), m_lease); }); });
}

Result<std::shared_ptr<void>> ThreadLog::hold(std::shared_ptr<void> owner)
{
    if (auto shared = m_hold.lock())
        return shared;
    const auto lease = acquireLease(m_engine.journal().database(), m_thread.id);
    if (!lease)
        return fail(lease.error());

    m_lease = *lease;
    m_renewal.start();
    std::shared_ptr<void> held(this, [owner = std::move(owner)](ThreadLog *log) mutable {
        log->release();
        owner.reset(); // the weak pointer keeps this deleter alive
    });
    m_hold = held;
    m_engine.mailbox(); // starts listening
    publishOthersEvents();
    return catchUp().map([&] {
        if (m_thread.status == ThreadStatus::Running) // by a holder that died
            markStopped();
        return held;
    });
}

void ThreadLog::release()
{
    m_renewal.stop();
    // If this fails, the lease still ends with the process or its term.
    releaseLease(m_engine.journal().database(), m_lease);
}

Result<> ThreadLog::refresh()
{
    return m_engine.journal().thread(m_thread.id).map([this](const Thread &stored) { m_thread = stored; });
}

Result<> ThreadLog::saveSettings(const Settings &settings)
{
    return m_engine.journal().saveSettings(m_thread.id, settings).map([&] {
        m_thread.settings = settings;
        emit m_engine.threadsChanged();
    });
}

Result<> ThreadLog::catchUp()
{
    const auto walk = [this] {
        return m_engine.journal().walk(m_thread.head, m_folded, Journal::Detail::Whole,
                                       [this](const Event &event) { fold(event); });
    };
    return refresh().and_then(walk).and_then([&](bool sameBranch) {
        if (sameBranch)
            return success();
        m_timeline = {};
        m_folded = 0;
        m_observer.cleared();
        return walk().map([](bool) {});
    });
}

void ThreadLog::fold(const Event &event)
{
    if (event.is<event::Assistant>() || event.is<event::Prompt>())
        m_timeline.forgetCalls();
    m_timeline.add(event);
    m_folded = event.id;
    m_observer.added(event);
}

Result<> ThreadLog::write(const std::function<Result<>()> &body)
{
    if (!isHeld())
        return fail("The thread cannot be written without its lease.");
    Database &database = m_engine.journal().database();
    auto written = database.checkStillThere().and_then(
        [&] { return database.transaction([&] { return checkLease(database, m_lease).and_then(body); }); });
    if (!written)
        m_observer.failed(written.error());
    return written;
}

Result<Event> ThreadLog::append(const Event &event, const Exchange *exchange)
{
    Result<Event> stored;
    const auto commit = [&] {
        return write([&] {
            stored = m_engine.journal().append(m_thread.id, event, exchange);
            return stored.map([](const Event &) {});
        });
    };
    // The intent, interrupt or result that follows a response with calls takes it to the disk.
    const bool followed = event.is<event::Assistant>() && !event.data["tool_calls"].toArray().isEmpty();
    const auto written = followed ? withLazySync(m_engine.journal().database(), commit) : commit();
    if (!written)
        return fail(written.error());

    const bool listed = m_thread.head != 0;
    m_thread.head = stored->id;
    fold(*stored);
    const bool changesList = !listed || event.is<event::Prompt>() || event.is<event::Interrupt>() ||
                             event.is<event::Answer>() || event.is<event::End>();
    if (changesList)
        refresh();
    m_engine.publish(m_thread.id, *stored);
    if (changesList)
        emit m_engine.threadsChanged();
    return stored;
}

Result<> ThreadLog::moveHead(qint64 event)
{
    return write([&] { return m_engine.journal().moveHead(m_thread.id, event); })
        .and_then([this] { return catchUp(); })
        .map([&] { m_engine.publishHead(m_thread.id, event); });
}

void ThreadLog::markStopped()
{
    // If this fails, the mark still loses its meaning with the lease.
    withLazySync(m_engine.journal().database(),
                 [this] { return m_engine.journal().markStopped(m_thread.id); });
    refresh();
    emit m_engine.threadsChanged();
}

Result<> ThreadLog::postMail(const Mailbox::Mail &mail)
{
    return m_engine.mailbox().post(m_thread.id, mail);
}

Result<Mailbox::Mail> ThreadLog::takeMail()
{
    return m_engine.mailbox().take(m_thread.id);
}

bool ThreadLog::hasMail() const
{
    return m_engine.mailbox().hasMail(m_thread.id);
}

std::optional<event::End> ThreadLog::storedEnd() const
{
    if (m_thread.status == ThreadStatus::Running)
        return std::nullopt;
    auto last = m_engine.journal().event(m_thread.head);
    while (last && !last->is<event::End>())
        last = m_engine.journal().event(last->parent);
    return last ? last->as<event::End>() : event::End();
}

void ThreadLog::publishOthersEvents()
{
    m_engine.catchUp(m_thread.id);
}

} // namespace paddock
