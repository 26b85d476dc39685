#pragma once

#include "core/config/Settings.h"

class QToolButton;

namespace paddock {

class Workbench;

QString describeMode(Mode mode); // its title and what it means

// Shows and sets how much the current thread's agent may do without asking.
QToolButton *makeModePicker(Workbench &workbench);

} // namespace paddock
