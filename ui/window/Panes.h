#pragma once

namespace paddock {

class Workbench;

// Lets each pane add its docks, tabs and commands to the window.
void installPanes(Workbench &workbench);

} // namespace paddock
