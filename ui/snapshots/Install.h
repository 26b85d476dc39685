#pragma once

namespace paddock {

class Workbench;

void installSnapshots(Workbench &workbench);

} // namespace paddock
