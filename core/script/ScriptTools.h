#pragma once

#include "core/tools/Tool.h"

namespace paddock {

class ThreadState;

// Both run the model's TypeScript, in which each of `callable` is an async function. Making one starts
// nothing. Give `callable` with descriptions resolved, and without these two.

// "JavaScript", which is offered beside the tools that it calls.
Tool javaScriptTool(ThreadState &thread, const QList<Tool> &callable);
// "sandbox.runScript", or the configured id, which is offered in their place.
Tool runScriptTool(ThreadState &thread, const QList<Tool> &callable);

} // namespace paddock
