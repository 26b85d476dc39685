#pragma once

#include "core/agents/Agent.h"

namespace paddock {

// Paddock's own loop around a model.
std::unique_ptr<Agent> makeNativeAgent(const Agent::Parts &parts);

} // namespace paddock
