#pragma once

namespace paddock {

class Workbench;

void installOutput(Workbench &workbench);

} // namespace paddock
