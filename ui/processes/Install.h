#pragma once

namespace paddock {

class Workbench;

void installProcesses(Workbench &workbench);

} // namespace paddock
