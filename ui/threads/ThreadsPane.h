#pragma once

namespace paddock {

class Workbench;

// The list of conversations, with search, rename and delete.
void installThreads(Workbench &workbench);

} // namespace paddock
