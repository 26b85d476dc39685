#include "ui/workbench/Panes.h"

#include "ui/calls/CallsPane.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

void installCalls(Workbench &workbench)
{
    auto *pane = new CallsPane(workbench);
    Frame &frame = workbench.frame();
    frame.addDock({"calls", QObject::tr("Tool calls"), "timeline", DockPlace::RightTop, "Alt+3"}, pane);
    const auto followCalls = [&workbench] {
        workbench.frame().setDockEmpty("calls", workbench.timeline().calls().isEmpty());
    };
    QObject::connect(&workbench, &Workbench::callsChanged, pane, followCalls);
    QObject::connect(&workbench, &Workbench::threadOpened, pane, followCalls);
    followCalls();
    frame.addCommand({"previousCall", QObject::tr("Previous call"), Menu::Go, "Alt+Up", "arrow-up"},
                     [pane] { pane->stepToCall(-1); });
    frame.addCommand({"nextCall", QObject::tr("Next call"), Menu::Go, "Alt+Down", "arrow-down"},
                     [pane] { pane->stepToCall(1); });
    frame.addCommand({"nextFailure", QObject::tr("Next failure"), Menu::Go, "F8", "failed"},
                     [pane] { pane->selectNextFailure(); });
    frame.addCommand(
        {"cancelRunningCall", QObject::tr("Cancel the running call"), Menu::Run, "Ctrl+Shift+X", "cancelled"},
        [pane] { pane->cancelRunningCall(); });
}

} // namespace paddock
