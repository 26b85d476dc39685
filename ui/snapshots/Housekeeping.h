#pragma once

namespace paddock {

class Workbench;

// Starts a folder's first snapshot when it is opened, and frees unused storage while no agent works.
void installHousekeeping(Workbench &workbench);

} // namespace paddock
