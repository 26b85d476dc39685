#pragma once

namespace paddock {

class Workbench;

void installCompare(Workbench &workbench);

} // namespace paddock
