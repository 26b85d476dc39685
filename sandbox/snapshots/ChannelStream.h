#pragma once

#include "sandbox/snapshots/scan/Wire.h"

namespace paddock {
class Channel;
}

namespace paddock::snapshots {

// Lets a worker block on a channel of the calling thread. Closing the channel wakes it; the stream does
// not keep the channel alive.
std::unique_ptr<scan::ByteStream> channelStream(const std::shared_ptr<Channel> &channel);

} // namespace paddock::snapshots
