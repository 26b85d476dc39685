#pragma once

namespace paddock {

class Workbench;

void installChanges(Workbench &workbench);

} // namespace paddock
