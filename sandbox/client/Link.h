#pragma once

#include "sandbox/drivers/HostCommand.h"
#include "sandbox/protocol/Messages.h"

#include <QTimer>
#include <map>

namespace paddock {

// The owner of one frame id: a process or a channel.
class LinkEndpoint {
public:
    virtual ~LinkEndpoint() = default;
    // False for a frame that breaks the protocol.
    virtual bool receive(const wire::Frame &frame) = 0;
    virtual void lose(const QString &why) = 0;
};

// The connection to one run of the guest, or of its warden. Nothing that arrives on it is trusted.
class Link : public std::enable_shared_from_this<Link> {
public:
    using Answer = tl::expected<std::string, wire::Failure>;

    // The link keeps itself alive until its process has ended.
    static std::shared_ptr<Link> open(const HostCommand &command);

    bool isOpen() const { return m_whyClosed.isEmpty(); }
    bool hasEndpoints() const { return !m_endpoints.empty(); }
    const QString &whyClosed() const { return m_whyClosed; }
    uint32_t nextId();
    Deferred<Answer> request(wire::Type type, uint32_t id, std::string_view payload);
    void send(wire::Type type, uint32_t id, std::string_view payload = {});
    void attach(uint32_t id, std::shared_ptr<LinkEndpoint> endpoint);
    void detach(uint32_t id, const LinkEndpoint *endpoint); // if it is the one attached

    // Fails all that is in flight, and ends the guest's input, upon which it kills its commands and exits.
    void close(const QString &why);
    void closeForRubbish(const QString &fault);
    Deferred<bool> exited() const { return m_exited; }

    std::function<bool(const wire::Frame &)> onEvent; // what the guest sends unasked, but for channels
    std::function<void()> onClosed;

private:
    void readOutput();
    bool route(const wire::Frame &frame);
    void finish();

    std::shared_ptr<Link> m_self;
    QProcess *m_process = nullptr;
    QTimer *m_killTimer = nullptr;
    wire::FrameDecoder m_decoder{wire::FrameDecoder::Start::AtGreeting};
    QByteArray m_errors;
    QString m_whyClosed;
    uint32_t m_lastId = 0;
    std::map<uint32_t, Deferred<Answer>> m_requests;
    std::map<uint32_t, std::shared_ptr<LinkEndpoint>> m_endpoints;
    Deferred<bool> m_exited;
};

} // namespace paddock
