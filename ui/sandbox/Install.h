#pragma once

namespace paddock {

class Workbench;

void installSandbox(Workbench &workbench);

} // namespace paddock
