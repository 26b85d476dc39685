#include "ui/workbench/Panes.h"

#include "ui/compare/ComparePane.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

void installCompare(Workbench &workbench)
{
    const auto show = [&workbench](const QStringList &threads) {
        workbench.frame().addTab({"compare", "Compare", "compare", "Two threads side by side"},
                                 new ComparePane(workbench, threads));
        workbench.frame().showTab("compare");
    };
    workbench.frame().addCommand(
        {"compareThreads", "Compare threads", Menu::History, "Ctrl+Alt+Shift+Y", "compare"},
        [show] { show({}); });
    QObject::connect(&workbench.requests(), &Requests::compare, &workbench,
                     [show](const QString &left, const QString &right) { show({left, right}); });
}

} // namespace paddock
