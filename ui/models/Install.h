#pragma once

namespace paddock {

class Workbench;

void installModels(Workbench &workbench);

} // namespace paddock
