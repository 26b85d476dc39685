#pragma once

#include "core/tools/Tool.h"

namespace paddock {

class Engine;
class ThreadState;

// What an Agent call does: runs its prompt in a read-only thread on the same workspace, within the parent's
// limits.
Task<ToolOutput> runHelper(Engine *engine, ThreadState *parent, Invocation call);

} // namespace paddock
