#pragma once

namespace paddock {

class Workbench;

// Opens the demo on request, and says what is recorded whenever one of its threads is shown.
void installDemo(Workbench &workbench);

} // namespace paddock
