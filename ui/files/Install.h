#pragma once

namespace paddock {

class Workbench;

void installFiles(Workbench &workbench);

} // namespace paddock
