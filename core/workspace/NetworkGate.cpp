#include "core/workspace/NetworkGate.h"

#include "core/policy/Policy.h"
#include "core/thread/ThreadState.h"
#include "sandbox/network/Proxy.h"

namespace paddock {

namespace {

QString whyAsk(const Destination &destination, const QString &name)
{
    const QString local = "on this machine or a private network";
    if (!name.isEmpty())
        return QString("%1 leads to %2, which is %3.").arg(name, destination.text(), local);
    const bool isLocal = destination.host == "localhost" ||
                         (destination.isAddress() && !isPublicAddress(QHostAddress(destination.host)));
    return QString("A command wants to connect to %1, which is %2.")
        .arg(destination.text(), isLocal ? local : "not an allowed host");
}

} // namespace

std::shared_ptr<Proxy> NetworkGate::proxyOf(const std::shared_ptr<NetworkGate> &gate)
{
    return std::make_shared<Proxy>(Proxy::Rules{std::bind_front(&NetworkGate::admit, gate),
                                                std::bind_front(&NetworkGate::isGranted, gate), resolveHost,
                                                gate->m_closing.get_token()});
}

bool NetworkGate::isGranted(const Destination &destination) const
{
    return !grantFor(m_thread.settings().allowHosts, destination).isEmpty();
}

void NetworkGate::followCall(const QString &key)
{
    if (std::exchange(m_call, key) == key)
        return;
    m_answered.clear();
    m_recorded = 0;
    m_recordedDestinations.clear();
}

Task<Result<>> NetworkGate::admit(Destination destination, QString name)
{
    if (m_closing.stop_requested())
        co_return fail("The sandbox is closing.");
    const auto hold = m_thread.hold();
    if (!hold)
        co_return fail(hold.error());
    const QString key = m_thread.runningCall();
    const QString where = destination.text();
    followCall(key);

    Ruling ruling;
    if (const auto denial = denialOfHost(m_thread.rules(), destination.host))
        ruling = {false, denial->by, denial->reason};
    else if (const QString grant = grantFor(m_thread.settings().allowHosts, destination); !grant.isEmpty())
        ruling = {true, "allowed host " + grant};
    else if (m_answered.contains(where))
        ruling = m_answered.value(where);
    else
        ruling = co_await askPerson(destination, name);
    if (!key.isEmpty() && key == m_call)
        m_answered.insert(where, ruling);

    const bool isFirst = ruling.allowed && !m_recordedDestinations.contains(where);
    if (++m_recorded <= maxRecordsPerCall || isFirst) {
        if (isFirst)
            m_recordedDestinations.append(where);
        const auto recorded = m_thread.record(
            event::NetworkRequest{key, destination.host, destination.port, ruling.allowed, ruling.by});
        if (!recorded)
            co_return fail(recorded.error());
    }
    co_return ruling.allowed ? success() : fail(ruling.reason);
}

Task<NetworkGate::Ruling> NetworkGate::askPerson(Destination destination, QString name)
{
    const QString where = destination.text();
    if (m_open.contains(where))
        co_return co_await m_open.value(where);
    if (m_open.size() >= maxOpenQuestions)
        co_return Ruling{
            false, "too many questions",
            QString("%1 other hosts wait for an answer. Try %2 later.").arg(maxOpenQuestions).arg(where)};

    const Deferred<Ruling> shared = m_open[where];
    const auto answer =
        co_await m_thread.interrupts().ask({.kind = InterruptKind::Network,
                                            .key = m_thread.runningCall(),
                                            .name = "Network",
                                            .input = {{"host", destination.host}, {"port", destination.port}},
                                            .reason = whyAsk(destination, name)},
                                           m_closing.get_token());
    Ruling ruling{
        false, "nobody",
        QString("A connection to %1 needs the user's approval, which has not been given yet.").arg(where)};
    if (answer && answer->decision == Decision::Approve)
        ruling = {true, answer->always ? "you, always" : "you, once"};
    else if (answer && answer->decision == Decision::Deny)
        ruling = {false, "you",
                  QString("The user denied the connection to %1. %2").arg(where, answer->text).trimmed()};
    m_open.remove(where);
    shared.resolve(ruling);
    co_return ruling;
}

} // namespace paddock
