#include "sandbox/snapshots/scan/ScanService.h"

#include "sandbox/snapshots/scan/LocalSite.h"
#include "sandbox/snapshots/scan/Posix.h"
#include "sandbox/snapshots/scan/Wire.h"

namespace paddock::scan {

namespace {

class Service : public ScanSink {
public:
    Service(const std::string &folder, int socket) : m_site(localSite(folder)), m_wire(socketStream(socket))
    {
    }

    void run()
    {
        while (const std::optional<Message> request = m_wire.receive()) {
            try {
                if (const std::optional<std::string> reply = handle(*request))
                    m_wire.send(Message::Type::Done, *reply);
            } catch (const Failure &failure) {
                m_wire.send(Message::Type::Failed, failure.what());
            }
        }
    }

    Hash put(std::string_view bytes) override
    {
        m_wire.send(Message::Type::Object, bytes);
        return hashOf(bytes);
    }

    void progress(uint64_t visited) override
    {
        m_wire.send(Message::Type::Progress, wire::encode(visited));
        m_wire.flush();
    }

private:
    std::optional<std::string> handle(const Message &request)
    {
        if (request.type == Message::Type::Reset) {
            const auto reset = request.as<Reset>();
            m_site->reset(reset.rules, reset.cache);
            return "";
        }
        if (request.type == Message::Type::Scan)
            return wire::encode(m_site->scan(request.as<ScanRequest>(), *this));
        if (request.type == Message::Type::Cache) {
            std::string cache = m_site->cache();
            return cache.size() <= Wire::maxCacheBytes ? std::move(cache) : std::string();
        }
        if (request.type == Message::Type::Copy) {
            const auto copy = request.as<Copy>();
            return wire::encode(m_site->copyFrom(copy.source, copy.rules));
        }
        expectWellFormed(request.type == Message::Type::Step);
        return perform(request.as<Step>());
    }

    // The host sends steps without waiting, so those after a failure are dropped until it asks.
    std::optional<std::string> perform(const Step &step)
    {
        try {
            if (!m_failure || step.action == Step::Action::End)
                m_site->perform(step);
        } catch (const Failure &failure) {
            m_failure = failure.what();
        }
        if (!isAnswered(step))
            return std::nullopt;
        if (const std::optional<std::string> failure = std::exchange(m_failure, {}))
            throw Failure(*failure);
        return "";
    }

    std::unique_ptr<Site> m_site;
    Wire m_wire;
    std::optional<std::string> m_failure;
};

} // namespace

void serveWorkspace(const std::string &folder, int socket)
{
    try {
        Service(folder, socket).run();
    } catch (const Failure &) {
        return; // the host has gone, so there is nobody to tell
    }
}

} // namespace paddock::scan
