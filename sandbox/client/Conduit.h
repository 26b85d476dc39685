#pragma once

#include "sandbox/client/Channel.h"
#include "sandbox/client/Link.h"

namespace paddock {

// The host's end of a channel. The link holds it until all that was written has been sent.
class Conduit : public LinkEndpoint, public std::enable_shared_from_this<Conduit> {
public:
    Conduit(const std::shared_ptr<Link> &link, uint32_t id) : m_link(link), m_id(id) {}

    // A handle that closes the conduit when it is dropped.
    std::shared_ptr<Channel> channel();

    Task<QByteArray> read();
    Deferred<bool> write(const QByteArray &bytes);
    void closeWrite();
    void close();

    bool receive(const wire::Frame &frame) override;
    void lose(const QString &why) override;

private:
    void send(wire::Type type, std::string_view payload = {}) const;
    void flush();
    void detach();

    std::weak_ptr<Link> m_link;
    const uint32_t m_id;
    QByteArray m_received;
    Deferred<bool> m_readable;
    QByteArray m_unsent;
    Deferred<bool> m_sent;
    qint64 m_credit = wire::windowBytes;
    bool m_readEnded = false;
    bool m_writeEnded = false;
    std::optional<wire::Type> m_farewell; // Eof or Close, to follow the unsent bytes
};

} // namespace paddock
