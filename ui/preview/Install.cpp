#include "ui/workbench/Panes.h"

#include "ui/preview/PreviewPane.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

void installPreview(Workbench &workbench)
{
    auto *pane = new PreviewPane(workbench);
    Frame &frame = workbench.frame();
    frame.addTab({"preview", QObject::tr("Preview"), "globe", {}, false}, pane);
    frame.addCommand({"showPreview", QObject::tr("Preview"), Menu::View, "Ctrl+Alt+P", "globe"},
                     [pane, &frame] {
                         frame.showTab("preview");
                         pane->setFocus();
                     });
    QObject::connect(&workbench.requests(), &Requests::preview, pane, [pane, &frame](const QString &address) {
        frame.showTab("preview");
        pane->open(address);
    });
}

} // namespace paddock
