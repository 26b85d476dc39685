#pragma once

#include "base/Async.h"
#include "core/journal/Events.h"
#include "core/journal/Thread.h"

namespace paddock {

class Engine;

// The demo that still waits for an answer, or a new thread (its head is 0) on a fresh copy of the sample
// project. Only the model's replies are recorded.
Task<Result<Thread>> openDemo(Engine &engine);
event::Prompt demoPrompt();
bool isDemo(const Settings &settings);

} // namespace paddock
