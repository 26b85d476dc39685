#include "ui/processes/Install.h"

#include "ui/processes/ProcessesPane.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

void installProcesses(Workbench &workbench)
{
    Frame &frame = workbench.frame();
    auto *pane = new ProcessesPane(workbench);
    frame.addDock({"processes", "Processes", "process", DockPlace::Bottom, "Alt+7", 30}, pane);
    frame.addCommand({"stopBackgroundProcess", "Stop background process", Menu::Run, "Ctrl+Alt+K", "stop"},
                     [&frame, pane] {
                         frame.showDock("processes");
                         pane->stopChosen();
                     });
}

} // namespace paddock
