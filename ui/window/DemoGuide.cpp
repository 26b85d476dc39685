#include "ui/workbench/Panes.h"

#include "core/demo/Demo.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

namespace {

void startDemo(Workbench &workbench)
{
    workbench.core().inEngine(&openDemo, &workbench, [&workbench](const Result<Thread> &demo) {
        if (!demo)
            return workbench.showError(demo.error());
        workbench.openThread(demo->id, [&workbench] {
            if (workbench.events().isEmpty())
                workbench.sendPrompt(demoPrompt());
        });
    });
}

} // namespace

void installDemo(Workbench &workbench)
{
    const auto start = [&workbench] { startDemo(workbench); };
    QObject::connect(&workbench.requests(), &Requests::openDemo, &workbench, start);
    workbench.frame().addCommand({"openDemo", "Open the demo", Menu::Help, "Ctrl+F1", "play"}, start);
    QObject::connect(&workbench, &Workbench::threadOpened, &workbench, [&workbench] {
        if (isDemo(workbench.currentThread().settings))
            workbench.frame().showBanner(
                {"demo",
                 "Demo: only the model's replies are recorded. The tools, sandbox and approvals are real."});
    });
}

} // namespace paddock
