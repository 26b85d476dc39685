#pragma once

namespace paddock {

class Workbench;

void installCalls(Workbench &workbench);

} // namespace paddock
