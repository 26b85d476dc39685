// Clicks through the demo in the real window, and saves the pictures of the docs in $PADDOCK_SCREENSHOTS.

#include "tests/support/ui/WindowRig.h"

#include <QApplication>
#include <QDockWidget>

using namespace paddock;
using namespace paddock::test;

namespace {

QString keyOfCall(const WindowRig &rig, const QString &tool)
{
    const QList<Call> &calls = rig.workbench().timeline().calls();
    return std::ranges::find(calls, tool, [](const Call &call) { return call.request.name; })->request.key;
}

} // namespace

int main(int argc, char **argv)
{
    const QApplication application(argc, argv);
    WindowRig rig({{"model", QJsonValue()}});
    Workbench &workbench = rig.workbench();
    rig.resize(1440, 900);
    workbench.frame().showDock("output");
    // Room for the last lines of the failing test, but not for its traceback, which names a temporary folder.
    rig.window().resizeDocks({rig.find<QDockWidget>("outputDock")}, {164}, Qt::Vertical);
    rig.click("startDemo");
    while (rig.waitForEnd().reason == EndReason::Paused) {
        if (workbench.timeline().pendingInterrupts().first().name == "Edit") {
            workbench.select(Selection::call(keyOfCall(rig, "Bash")));
            rig.trigger("followTail");
            rig.screenshot("window");
            workbench.select({});
        }
        rig.click("approve");
    }

    rig.waitForPageText("all five tests pass");
    rig.clickInPage(".call[data-key='" + keyOfCall(rig, "Edit") + "'] > .call-head");
    rig.screenshot("conversation");

    rig.click("reviewRun");
    rig.window().resetLayout();
    workbench.frame().showDock("snapshots");
    rig.screenshot("changes");
}
