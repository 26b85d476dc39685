#include "core/workspace/NetworkGate.h"

#include "core/policy/Policy.h"
#include "core/thread/ThreadState.h"
#include "sandbox/network/Proxy.h"

namespace paddock {

namespace {

// An install needs all the hosts of its registry, so they are asked for together.
constexpr std::pair<const char *, const char *> registries[] = {
    {"PyPI", "pypi.org files.pythonhosted.org"},
    {"npm", "registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com"},
    {"crates.io", "index.crates.io static.crates.io"},
    {"Go modules", "proxy.golang.org sum.golang.org"},
    {"Maven Central", "repo.maven.apache.org repo1.maven.org"},
    {"Gradle", "plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org"},
    {"RubyGems", "rubygems.org index.rubygems.org"},
    {"conda", "conda.anaconda.org repo.anaconda.com"},
};

bool isLocal(const Destination &destination)
{
    return destination.host == "localhost" ||
           (destination.isAddress() && !isPublicAddress(QHostAddress(destination.host)));
}

event::Interrupt questionOn(const Destination &destination, const QString &name, const QString &asker)
{
    event::Interrupt question{.kind = InterruptKind::Network,
                              .name = "Network",
                              .input = {{"host", destination.host}, {"port", destination.port}}};
    const QString local = "on this machine or a private network";
    question.reason =
        name.isEmpty()
            ? QString("%1 wants to connect to %2, which is %3.")
                  .arg(asker, destination.text(), isLocal(destination) ? local : "not an allowed host")
            : QString("%1 leads to %2, which is %3.").arg(name, destination.text(), local);
    for (const auto &[registry, names] : registries) {
        QStringList hosts = QString(names).split(' ');
        if (destination.port != 443 || !hosts.contains(destination.host))
            continue;
        question.input["host"] = hosts.first();
        question.reason = QString("%1 wants to download packages from %2, at %3.")
                              .arg(asker, registry, hosts.join(" and "));
        question.input["hosts"] = toJsonValue(hosts.replaceInStrings(QRegularExpression("$"), ":443"));
    }
    return question;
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
    const QString key = m_fetch ? m_fetch->key : m_thread.runningCall();
    const QString where = destination.text();
    followCall(key);

    Ruling ruling;
    if (const auto denial = denialOfHost(m_thread.rules(), destination.host))
        ruling = {false, denial->by, denial->reason};
    else if (const QString grant = grantFor(m_thread.settings().allowHosts, destination); !grant.isEmpty())
        ruling = {true, "allowed host " + grant};
    else if (m_fetch && m_fetch->isNetworkOn)
        ruling = {true, "network on"};
    else if (const auto rule =
                 m_fetch ? allowanceOfFetch(m_thread.rules(), destination.host, !isLocal(destination))
                         : std::nullopt)
        ruling = {true, rule->by};
    else
        ruling = co_await askPerson(destination, name, key);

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

Task<NetworkGate::Ruling> NetworkGate::askPerson(Destination destination, QString name, QString key)
{
    event::Interrupt question = questionOn(destination, name, m_fetch ? "WebFetch" : "A command");
    question.key = key;
    const QString where = question.hosts().join(", ");
    if (m_answered.contains(where))
        co_return m_answered.value(where);
    if (m_open.contains(where))
        co_return co_await m_open.value(where);
    if (m_open.size() >= maxOpenQuestions)
        co_return Ruling{
            false, "too many questions",
            QString("%1 other hosts wait for an answer. Try %2 later.").arg(maxOpenQuestions).arg(where)};

    const Deferred<Ruling> shared = m_open[where];
    const auto answer = co_await m_thread.interrupts().ask(question, m_closing.get_token());
    Ruling ruling{
        false, "nobody",
        QString("A connection to %1 needs the user's approval, which has not been given yet.").arg(where)};
    if (answer && answer->decision == Decision::Approve)
        ruling = {true, answer->always ? "you, always" : "you, once"};
    else if (answer && answer->decision == Decision::Deny)
        ruling = {false, "you",
                  QString("The user denied the connection to %1. %2").arg(where, answer->text).trimmed()};
    if (!key.isEmpty() && key == m_call)
        m_answered.insert(where, ruling);
    m_open.remove(where);
    shared.resolve(ruling);
    co_return ruling;
}

} // namespace paddock
