#include "sandbox/client/Link.h"

#include <QProcess>

namespace paddock {

namespace {
constexpr std::chrono::seconds exitPatience{3};
constexpr qsizetype keptErrorBytes = 2000;
} // namespace

std::shared_ptr<Link> Link::open(const HostCommand &command)
{
    const auto link = std::make_shared<Link>();
    link->m_self = link;
    auto *const process = link->m_process = new QProcess;
    auto *const timer = link->m_killTimer = new QTimer(process);
    timer->setSingleShot(true);
    timer->callOnTimeout(process, [process] { killGroup(*process); });

    Link *const self = link.get();
    QObject::connect(process, &QProcess::readyReadStandardOutput, process, [self] { self->readOutput(); });
    QObject::connect(process, &QProcess::readyReadStandardError, process, [self, process] {
        self->m_errors = (self->m_errors + process->readAllStandardError()).right(keptErrorBytes);
    });
    // A wrapper may outlive the guest that it started.
    QObject::connect(process, &QProcess::readChannelFinished, process,
                     [timer] { timer->start(exitPatience); });
    startHostProcess(*process, command, [self] { self->finish(); });
    return link;
}

uint32_t Link::nextId()
{
    m_lastId = m_lastId % (wire::guestIdBit - 1) + 1;
    return m_lastId;
}

Deferred<Link::Answer> Link::request(wire::Type type, uint32_t id, std::string_view payload)
{
    Deferred<Answer> answer;
    if (isOpen())
        m_requests[id] = answer;
    else
        answer.resolve(tl::make_unexpected(wire::Failure{m_whyClosed.toStdString()}));
    send(type, id, payload);
    return answer;
}

void Link::send(wire::Type type, uint32_t id, std::string_view payload)
{
    if (!isOpen() || m_process->state() == QProcess::NotRunning)
        return;
    QByteArray frame = QByteArray::fromStdString(wire::frameHead(type, id, payload.size()));
    m_process->write(frame.append(QByteArrayView(payload)));
}

void Link::attach(uint32_t id, std::shared_ptr<LinkEndpoint> endpoint)
{
    if (isOpen())
        m_endpoints[id] = std::move(endpoint);
    else
        endpoint->lose(m_whyClosed);
}

void Link::detach(uint32_t id, const LinkEndpoint *endpoint)
{
    if (const auto found = m_endpoints.find(id);
        found != m_endpoints.end() && found->second.get() == endpoint)
        m_endpoints.erase(found);
}

void Link::readOutput()
{
    const QByteArray bytes = m_process->readAllStandardOutput();
    if (isOpen())
        m_decoder.feed({bytes.constData(), static_cast<size_t>(bytes.size())});
    while (const auto frame = isOpen() ? m_decoder.next() : std::nullopt) {
        if (!route(*frame))
            closeForRubbish("it sent a frame that makes no sense");
    }
    if (!m_decoder.fault().empty())
        closeForRubbish(QString::fromStdString(m_decoder.fault()));
}

bool Link::route(const wire::Frame &frame)
{
    using wire::Type;
    if (frame.type == Type::Reply || frame.type == Type::Failure) {
        const auto failure =
            frame.type == Type::Failure ? wire::decode<wire::Failure>(frame.payload) : std::nullopt;
        if (!m_requests.contains(frame.id) || (frame.type == Type::Failure && !failure))
            return false;
        const Deferred<Answer> answer = m_requests.extract(frame.id).mapped();
        answer.resolve(failure ? Answer(tl::make_unexpected(*failure)) : Answer(frame.payload));
        return true;
    }
    if (frame.type == Type::Changed || frame.type == Type::Accepted ||
        (frame.type >= Type::Judge && frame.type <= Type::Vouch))
        return onEvent && onEvent(frame);
    if (frame.type < Type::Out)
        return false;
    // A frame may cross the closing of its channel.
    const auto found = m_endpoints.find(frame.id);
    return found == m_endpoints.end() || std::shared_ptr(found->second)->receive(frame);
}

void Link::closeForRubbish(const QString &fault)
{
    close("The sandbox's guest was ended because " + fault + '.');
}

void Link::close(const QString &why)
{
    if (!isOpen())
        return;
    m_whyClosed = why;
    if (m_process) {
        m_process->closeWriteChannel();
        m_killTimer->start(exitPatience);
    }
    for (const auto &[id, answer] : std::exchange(m_requests, {}))
        answer.resolve(tl::make_unexpected(wire::Failure{why.toStdString()}));
    for (const auto &[id, endpoint] : std::exchange(m_endpoints, {}))
        endpoint->lose(why);
    if (onClosed)
        onClosed();
}

void Link::finish()
{
    const std::shared_ptr<Link> self = std::move(m_self);
    const QString cause = failureOf(*m_process, m_errors);
    m_process->disconnect();
    m_killTimer->stop();
    std::exchange(m_process, nullptr)->deleteLater();
    close(m_decoder.awaitsGreeting() ? cause
                                     : "The sandbox's guest died, and its processes with it (" + cause +
                                           "). The next call starts it again.");
    m_exited.resolve(true);
}

} // namespace paddock
