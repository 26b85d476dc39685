#pragma once

#include <functional>

namespace paddock {

// Calls the function from the main thread's event loop on SIGINT, SIGTERM or SIGHUP. The same signal a
// second time ends the process at once. Call it once.
void onTermination(std::function<void()> function);

} // namespace paddock
