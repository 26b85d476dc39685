#include "ui/terminal/Install.h"

#include "ui/terminal/TerminalPane.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

void installTerminal(Workbench &workbench)
{
    Frame &frame = workbench.frame();
    auto *pane = new TerminalPane(workbench);
    frame.addDock({"terminal", "Terminal", "terminal", DockPlace::Bottom, "Alt+6", 20}, pane);
    frame.addCommand({"openTerminal", "Open shell in sandbox", Menu::Run, "Ctrl+`", "terminal"},
                     [&frame, pane] {
                         frame.showDock("terminal");
                         pane->openShell();
                     });
}

} // namespace paddock
