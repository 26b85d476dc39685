#pragma once

namespace paddock {

class Workbench;

void installExchange(Workbench &workbench);

} // namespace paddock
