#pragma once

class QWidget;

namespace paddock {

class Workbench;

// Chooses the model of this conversation and of new ones. It is also the first-run set-up.
void showModelDialog(Workbench &workbench);
QWidget *modelSettingsPage(Workbench &workbench);

} // namespace paddock
