#pragma once

namespace paddock {

// Qt WebEngine takes these settings only from variables. Call it before the QApplication is made.
void setUpWebEngine();
// Once a page has loaded: the editors and browsers that Paddock starts must not inherit them.
void restoreEnvironment();

} // namespace paddock
