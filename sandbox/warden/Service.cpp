#include "sandbox/warden/Service.h"

#include "sandbox/warden/Warden.h"

#include <stdexcept>
#include <unistd.h>

namespace paddock::warden {

namespace {

template <typename Request>
Request requestIn(const wire::Frame &frame)
{
    auto request = wire::decode<Request>(frame.payload);
    if (!request)
        throw std::runtime_error("The warden got a malformed request.");
    return std::move(*request);
}

std::string answer(std::optional<Warden> &warden, const wire::Frame &frame)
{
    using wire::Type;
    if (!warden) {
        warden.emplace(requestIn<wire::Appoint>(frame));
        return {};
    }
    switch (frame.type) {
    case Type::Brief:
        return wire::encode(warden->serve(requestIn<wire::Refresh>(frame)));
    case Type::Judge:
        return wire::encode(warden->serve(requestIn<wire::Judge>(frame)));
    case Type::Touch:
        return wire::encode(warden->serve(requestIn<wire::Touch>(frame)));
    case Type::Vouch:
        return wire::encode(warden->serve(requestIn<wire::Vouch>(frame)));
    case Type::Settle:
        return wire::encode(warden->serve(requestIn<wire::Settle>(frame)));
    case Type::Release:
        return wire::encode(warden->serve(requestIn<wire::Release>(frame)));
    default:
        throw std::runtime_error("The warden got a frame that is not for it.");
    }
}

std::string frameFor(std::optional<Warden> &warden, const wire::Frame &frame)
{
    try {
        const std::string reply = answer(warden, frame);
        if (reply.size() > wire::maxPayloadBytes)
            throw std::runtime_error("They come to more than 64 MiB, which is too much to review.");
        return wire::encodeFrame(wire::Type::Reply, frame.id, reply);
    } catch (const std::runtime_error &error) {
        return wire::encodeFrame(wire::Type::Failure, frame.id, wire::encode(wire::Failure{error.what()}));
    }
}

} // namespace

int serveStandardStreams()
{
    std::optional<Warden> warden;
    wire::FrameDecoder decoder;
    for (auto bytes = layout::readChunk(STDIN_FILENO); (!bytes || !bytes->empty()) && decoder.fault().empty();
         bytes = layout::readChunk(STDIN_FILENO)) {
        decoder.feed(bytes.value_or(""));
        while (const auto frame = decoder.next())
            layout::writeAll(STDOUT_FILENO, frameFor(warden, *frame));
    }
    // Also when Paddock was killed, no commit is left that would run an agent's code.
    if (warden) {
        warden->removeStandIns();
        warden->serve(wire::Settle());
    }
    return 0;
}

} // namespace paddock::warden
