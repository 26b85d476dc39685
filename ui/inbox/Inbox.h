#pragma once

class QSettings;

namespace paddock {

class Workbench;

// One list of all that waits for the user, in every thread.
void installInbox(Workbench &workbench, const QSettings &state);

} // namespace paddock
