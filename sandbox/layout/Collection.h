#pragma once

#include "sandbox/protocol/Collect.h"

#include <stop_token>

namespace paddock::layout {

constexpr size_t maxCollectedFileBytes = 4 << 20;

// Serves the request, in a guest or for a workspace on this machine. What cannot be read is left out.
wire::Collect::Reply collect(const std::string &workspace, const wire::Strings &hidden,
                             const wire::Collect &request, const std::stop_token &stop = {});

} // namespace paddock::layout
