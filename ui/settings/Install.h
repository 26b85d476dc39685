#pragma once

namespace paddock {

class Workbench;

void installSettings(Workbench &workbench);

} // namespace paddock
