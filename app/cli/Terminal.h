#pragma once

#include "base/Async.h"
#include "core/journal/Events.h"

namespace paddock::cli {

bool hasTerminal();

// What standard input has next, which on a terminal is one line. Empty at its end, and on cancel.
Task<QByteArray> readSomeInput(Cancel cancel);
// Standard input to its end. Unlike a plain read, these give way to Ctrl+C.
Task<Result<QString>> readAllInput(Cancel cancel);
// Absent at the end of input, and on cancel.
Task<std::optional<QString>> readTerminalLine(QString question, Cancel cancel, bool hidden = false);

// Asks in place about an interrupt that has been printed. Absent when the person leaves it for later.
Task<std::optional<event::Answer>> askOnTerminal(event::Interrupt interrupt, Cancel cancel);

} // namespace paddock::cli
