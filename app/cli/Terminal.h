#pragma once

#include "core/journal/Events.h"
#include "sandbox/base/Async.h"

namespace paddock::cli {

bool hasTerminal();

// Asks in place about an interrupt that has been printed. Absent when the person leaves it for later.
Task<std::optional<event::Answer>> askOnTerminal(event::Interrupt interrupt, Cancel cancel);

} // namespace paddock::cli
