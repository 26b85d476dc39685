#pragma once

#include "core/agents/Agent.h"

namespace paddock {

// Runs the ACP agent that the thread's settings name.
std::unique_ptr<Agent> makeInsideAgent(const Agent::Parts &parts);

} // namespace paddock
