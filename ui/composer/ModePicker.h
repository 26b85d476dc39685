#pragma once

class QToolButton;

namespace paddock {

class Workbench;

// Shows and sets how much the current thread's agent may do without asking.
QToolButton *makeModePicker(Workbench &workbench);

} // namespace paddock
