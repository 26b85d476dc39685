#include "sandbox/snapshots/scan/Posix.h"
#include "sandbox/snapshots/scan/Wire.h"

namespace paddock::scan {

namespace {

// A guest that sends objects without end must not fill the host's disk.
constexpr uint64_t maxScanBytes = uint64_t{64} << 30;
constexpr size_t maxFailureBytes = 2000;

class RemoteSite : public Site {
public:
    explicit RemoteSite(std::unique_ptr<ByteStream> stream) : m_wire(std::move(stream)) {}

    void reset(const Rules &rules, std::string_view cache) override
    {
        ask(Message::Type::Reset,
            wire::encode(Reset{rules, std::string(cache.size() <= Wire::maxCacheBytes ? cache : "")}));
    }

    Scanned scan(const ScanRequest &request, ScanSink &sink) override
    {
        return ask(Message::Type::Scan, wire::encode(request), &sink).as<Scanned>();
    }

    std::string cache() override { return ask(Message::Type::Cache, {}).body; }

    void perform(const Step &step) override
    {
        if (isAnswered(step))
            ask(Message::Type::Step, wire::encode(step));
        else
            m_wire.send(Message::Type::Step, wire::encode(step));
    }

    std::vector<std::string> copyFrom(const std::string &source, const Rules &rules) override
    {
        return ask(Message::Type::Copy, wire::encode(Copy{source, rules})).as<std::vector<std::string>>();
    }

private:
    Message ask(Message::Type type, std::string_view body, ScanSink *sink = nullptr)
    {
        // After a reply that was not read to its end, the next would be mistaken for it.
        if (std::exchange(m_awaitsReply, true))
            throw lost();
        m_wire.send(type, body);
        uint64_t received = 0;
        while (std::optional<Message> message = m_wire.receive()) {
            if (message->type == Message::Type::Done || message->type == Message::Type::Failed) {
                m_awaitsReply = false;
                if (message->type == Message::Type::Failed)
                    throw Failure(message->body.substr(0, maxFailureBytes));
                return std::move(*message);
            }
            expectWellFormed(sink && message->body.size() <= maxObjectBytes);
            received += message->body.size() + sizeof(Hash);
            if (received > maxScanBytes)
                throw Failure("The sandbox sent more than 64 GiB for one snapshot. Leave large folders out.");
            if (message->type == Message::Type::Object)
                sink->put(message->body);
            else
                sink->progress(message->as<uint64_t>());
        }
        throw lost();
    }

    static Failure lost() { return Failure("The connection to the sandbox was lost. Try again."); }

    Wire m_wire;
    bool m_awaitsReply = false;
};

} // namespace

std::unique_ptr<Site> remoteSite(std::unique_ptr<ByteStream> stream)
{
    return std::make_unique<RemoteSite>(std::move(stream));
}

} // namespace paddock::scan
