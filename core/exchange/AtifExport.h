#pragma once

#include "core/exchange/Export.h"

namespace paddock {

// The Agent Trajectory Interchange Format. What it has no field for goes under `extra`.
Result<> exportAtif(Journal &journal, const Thread &thread, const Secrets &secrets, const ByteSink &write);

} // namespace paddock
