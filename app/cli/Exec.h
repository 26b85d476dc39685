#pragma once

#include "app/cli/Command.h"

namespace paddock::cli {

Task<Result<int>> execCommand(Engine &engine, Arguments arguments, Cancel cancel);

} // namespace paddock::cli
