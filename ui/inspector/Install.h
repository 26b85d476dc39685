#pragma once

namespace paddock {

class Workbench;

void installInspector(Workbench &workbench);

} // namespace paddock
