#pragma once

namespace paddock {

class Workbench;

void installScript(Workbench &workbench);

} // namespace paddock
