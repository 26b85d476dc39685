#pragma once

#include "core/agents/Agent.h"
#include "core/config/OutsideAgents.h"

namespace paddock {

// Another maker's program, which runs outside the sandbox, asks its own model, and has Paddock run each call.
std::unique_ptr<Agent> makeHostedAgent(const Agent::Parts &parts, const OutsideAgent &agent);

} // namespace paddock
