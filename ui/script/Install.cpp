#include "ui/workbench/Panes.h"

#include "ui/script/ScriptPane.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

void installScript(Workbench &workbench)
{
    workbench.frame().addDock({"script", "Script", "code", DockPlace::RightBottom, "Alt+9", 60},
                              new ScriptPane(workbench));
    workbench.frame().setDockEmpty("script", true); // it comes and goes with the Inspector
}

} // namespace paddock
