#include "ui/workbench/Panes.h"

#include "ui/terminal/ProcessesPane.h"
#include "ui/terminal/TerminalPane.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

namespace {

// A bottom dock, with a command that brings it forward and then acts in it.
template <typename Pane>
void addPane(Workbench &workbench, const DockSpec &dock, const ActionSpec &command, void (Pane::*act)())
{
    Frame &frame = workbench.frame();
    auto *pane = new Pane(workbench);
    frame.addDock(dock, pane);
    frame.addCommand(command, [&frame, pane, act, id = dock.id] {
        frame.showDock(id);
        (pane->*act)();
    });
}

} // namespace

void installTerminal(Workbench &workbench)
{
    addPane(workbench, {"terminal", "Terminal", "terminal", DockPlace::Bottom, "Alt+6", 20},
            {"openTerminal", "Open shell in sandbox", Menu::Run, "Ctrl+`", "terminal"},
            &TerminalPane::openShell);
    addPane(workbench, {"processes", "Processes", "process", DockPlace::Bottom, "Alt+7", 30},
            {"stopBackgroundProcess", "Stop background process", Menu::Run, "Ctrl+Alt+K", "stop"},
            &ProcessesPane::stopChosen);
}

} // namespace paddock
