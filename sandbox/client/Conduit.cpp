#include "sandbox/client/Conduit.h"

namespace paddock {

namespace {

class ConduitHandle : public Channel {
public:
    explicit ConduitHandle(std::shared_ptr<Conduit> conduit) : m_conduit(std::move(conduit)) {}
    ~ConduitHandle() override { m_conduit->close(); }

    Task<QByteArray> read() override { return m_conduit->read(); }
    Task<bool> write(QByteArray bytes) override { co_return co_await m_conduit->write(bytes); }
    void closeWrite() override { m_conduit->closeWrite(); }
    void close() override { m_conduit->close(); }

private:
    std::shared_ptr<Conduit> m_conduit;
};

} // namespace

std::shared_ptr<Channel> Conduit::channel()
{
    return std::make_shared<ConduitHandle>(shared_from_this());
}

Task<QByteArray> Conduit::read()
{
    const auto self = shared_from_this();
    while (m_received.isEmpty() && !m_readEnded) {
        const Deferred<bool> readable = m_readable;
        co_await readable;
    }
    if (!m_readEnded)
        send(wire::Type::Credit, wire::encode(int64_t{m_received.size()}));
    co_return std::exchange(m_received, {});
}

Deferred<bool> Conduit::write(const QByteArray &bytes)
{
    if (m_writeEnded) {
        Deferred<bool> refused;
        refused.resolve(false);
        return refused;
    }
    Deferred<bool> sent = m_sent;
    m_unsent += bytes;
    flush();
    return sent;
}

void Conduit::closeWrite()
{
    if (std::exchange(m_writeEnded, true))
        return;
    m_farewell = wire::Type::Eof;
    flush();
}

void Conduit::close()
{
    // Giving up the bytes lets a writer inside go on, and then read what is still to be sent.
    if (!m_received.isEmpty())
        send(wire::Type::Credit, wire::encode(int64_t{std::exchange(m_received, {}).size()}));
    m_readEnded = m_writeEnded = true;
    std::exchange(m_readable, {}).resolve(true);
    m_farewell = wire::Type::Close;
    flush();
}

void Conduit::send(wire::Type type, std::string_view payload) const
{
    if (const auto link = m_link.lock())
        link->send(type, m_id, payload);
}

void Conduit::flush()
{
    if (const qint64 count = std::min<qint64>(m_credit, m_unsent.size()); count > 0) {
        send(wire::Type::Data, {m_unsent.constData(), static_cast<size_t>(count)});
        m_unsent.remove(0, count);
        m_credit -= count;
    }
    if (!m_unsent.isEmpty())
        return;
    std::exchange(m_sent, {}).resolve(true);
    if (const auto farewell = std::exchange(m_farewell, {})) {
        send(*farewell);
        if (farewell == wire::Type::Close)
            detach();
    }
}

void Conduit::detach()
{
    if (const auto link = std::exchange(m_link, {}).lock())
        link->detach(m_id, this);
}

bool Conduit::receive(const wire::Frame &frame)
{
    switch (frame.type) {
    case wire::Type::Data:
        if (m_readEnded)
            send(wire::Type::Credit, wire::encode(frame.payload.size()));
        else
            m_received += QByteArray::fromStdString(frame.payload);
        std::exchange(m_readable, {}).resolve(true);
        return m_received.size() <= wire::windowBytes;
    case wire::Type::Credit: {
        const int64_t credit = wire::decode<int64_t>(frame.payload).value_or(-1);
        if (credit < 0 || credit > wire::windowBytes - m_credit)
            return false;
        m_credit += credit;
        flush();
        return true;
    }
    case wire::Type::Eof:
        m_readEnded = true;
        std::exchange(m_readable, {}).resolve(true);
        return true;
    case wire::Type::Close:
        lose({});
        return true;
    default:
        return false;
    }
}

void Conduit::lose(const QString &)
{
    m_readEnded = m_writeEnded = true;
    m_unsent.clear();
    std::exchange(m_readable, {}).resolve(true);
    std::exchange(m_sent, {}).resolve(false);
    detach();
}

} // namespace paddock
