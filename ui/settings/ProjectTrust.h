#pragma once

namespace paddock {

class Workbench;

// The banner about a project configuration that is not trusted, and the dialog that shows its content.
void installProjectTrust(Workbench &workbench);

} // namespace paddock
