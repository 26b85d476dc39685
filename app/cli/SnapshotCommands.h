#pragma once

#include "app/cli/Command.h"

namespace paddock::cli {

// For `resume --try`: runs the pending command in a throw-away copy, and prints its output and diff.
Task<Result<>> printTrial(Session &session, event::Answer approval, bool json, Cancel cancel);

} // namespace paddock::cli
