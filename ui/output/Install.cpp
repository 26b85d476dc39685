#include "ui/workbench/Panes.h"

#include "ui/output/OutputPane.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

void installOutput(Workbench &workbench)
{
    Frame &frame = workbench.frame();
    auto *pane = new OutputPane(workbench);
    frame.addDock({"output", "Output", "output", DockPlace::Bottom, "Alt+5", 10}, pane);
    QObject::connect(&workbench.requests(), &Requests::showOutput, pane,
                     [&workbench, pane](const QString &key) {
                         workbench.select(Selection::call(key));
                         pane->showCall(key);
                         workbench.frame().showDock("output");
                     });
    frame.addCommand({"findInOutput", "Find in output", Menu::Go, "Ctrl+Alt+F", "search"}, [&frame, pane] {
        frame.showDock("output");
        pane->find();
    });
    frame.addCommand({"copyOutput", "Copy output", Menu::None, "Ctrl+Alt+C", "copy"},
                     [pane] { pane->copyOutput(); });
    frame.addCommand({"saveLog", "Save command log…", Menu::None, "Ctrl+Alt+O", "export"},
                     [pane] { pane->saveLog(); });
}

} // namespace paddock
