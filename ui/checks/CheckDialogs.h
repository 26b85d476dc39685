#pragma once

#include <QString>

class QComboBox;

namespace paddock {

class Workbench;

// Holds the thread's check, and offers those that suit the project's files. With `fillsIn`, the likeliest of
// those stands in for a missing one.
QComboBox *checkChooser(Workbench &workbench, bool fillsIn);

void askForCheck(Workbench &workbench);
void showBisect(Workbench &workbench, const QString &command);

} // namespace paddock
