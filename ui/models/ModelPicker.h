#pragma once

class QAction;
class QWidget;

namespace paddock {

class Workbench;

// The composer's button: it names the model, and its menu has recent ones, the efforts and `chooseModel`.
QWidget *modelPicker(Workbench &workbench, QAction *chooseModel);

} // namespace paddock
