#include "ui/workbench/Panes.h"

#include "ui/inspector/Inspector.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

void installInspector(Workbench &workbench)
{
    Frame &frame = workbench.frame();
    frame.addDock({"inspector", QObject::tr("Inspector"), "inspect", DockPlace::RightBottom, "Alt+4", 10},
                  new Inspector(workbench, Inspector::Place::Dock));
    const auto followSelection = [&workbench] {
        workbench.frame().setDockEmpty("inspector", workbench.selection().kind == Selection::Kind::None);
    };
    QObject::connect(&workbench, &Workbench::selectionChanged, &workbench, followSelection);
    QObject::connect(&workbench, &Workbench::threadOpened, &workbench, followSelection);
    followSelection();
    frame.addCommand(
        {"openInspectorTab", QObject::tr("Inspector in a tab"), Menu::View, "Ctrl+Alt+4", "inspect"},
        [&workbench] { Inspector::openAsTab(workbench); });
}

} // namespace paddock
