#pragma once

#include "app/cli/Command.h"

namespace paddock::cli {

Task<Result<int>> doctorCommand(Engine &engine, Arguments arguments, Cancel cancel);

} // namespace paddock::cli
