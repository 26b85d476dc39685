#pragma once

namespace paddock {

class Workbench;

void installPreview(Workbench &workbench);

} // namespace paddock
