#pragma once

#include "core/agents/Agent.h"

namespace paddock {

// The built-in agent or another maker's, whichever the thread's model names at the time.
std::unique_ptr<Agent> makeChosenAgent(const Agent::Parts &parts);

} // namespace paddock
