#include "ui/workbench/Panes.h"

#include "ui/changes/ChangesPane.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

void installChanges(Workbench &workbench)
{
    auto *pane = new ChangesPane(workbench);
    Frame &frame = workbench.frame();
    frame.addTab({"changes", QObject::tr("Changes"), "diff", {}, false}, pane);
    const auto show = [&frame] { frame.showTab("changes"); };
    frame.addCommand({"showChanges", QObject::tr("Changes"), Menu::View, "Ctrl+D", "diff"}, show);
    frame.addCommand(
        {"toggleSideBySide", QObject::tr("Changes side by side"), Menu::None, "Ctrl+Shift+D", "compare"},
        [=] {
            pane->toggleSideBySide();
            show();
        });

    const Requests *requests = &workbench.requests();
    QObject::connect(requests, &Requests::showCallChanges, pane, [=, &workbench](const QString &key) {
        workbench.select(Selection::call(key));
        pane->setScope(ChangesPane::Scope::Call);
        show();
    });
    QObject::connect(requests, &Requests::showRunChanges, pane, [=, &workbench] {
        workbench.select({});
        pane->setScope(ChangesPane::Scope::Run);
        show();
    });
    QObject::connect(requests, &Requests::showChanges, pane, [=](const QString &from, const QString &to) {
        pane->compareSnapshots(from, to);
        show();
    });
}

} // namespace paddock
