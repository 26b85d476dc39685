#pragma once

namespace paddock {

class Workbench;

// Opens a tab with the history as the model would get it now, summaries in place. It follows the thread.
void showModelContext(Workbench &workbench);

} // namespace paddock
