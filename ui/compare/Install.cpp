#include "ui/workbench/Panes.h"

#include "ui/compare/ComparePane.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

void installCompare(Workbench &workbench)
{
    workbench.frame().addCommand(
        {"compareThreads", "Compare threads", Menu::History, "Ctrl+Alt+Shift+Y", "compare"}, [&workbench] {
            workbench.frame().addTab({"compare", "Compare", "compare", "Two threads side by side"},
                                     new ComparePane(workbench));
            workbench.frame().showTab("compare");
        });
}

} // namespace paddock
