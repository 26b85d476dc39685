#pragma once

namespace paddock {

class Workbench;

void installTerminal(Workbench &workbench);

} // namespace paddock
