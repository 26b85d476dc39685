#pragma once

namespace paddock {

// Ties this process to its parent's life, and leaves it only its two pipes, memory and the clock.
bool sealProcess();

} // namespace paddock
