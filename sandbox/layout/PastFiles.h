#pragma once

#include "sandbox/protocol/Collect.h"

namespace paddock::layout {

// Every committed version of the files that are secret even when git tracks them, such as `.env`, in any
// repository. Paths are as in wire::Collect. It reads all of history, and blocks.
wire::Collect::Reply pastSecretFiles(const std::string &workspace);

} // namespace paddock::layout
