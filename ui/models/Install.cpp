#include "ui/workbench/Panes.h"

#include "ui/models/ContextView.h"
#include "ui/models/ModelDialog.h"
#include "ui/models/ModelPicker.h"
#include "ui/models/UsageStatus.h"
#include "ui/workbench/Workbench.h"

#include <QAction>

namespace paddock {

void installModels(Workbench &workbench)
{
    Frame &frame = workbench.frame();
    QAction *const choose = frame.addCommand({"chooseModel", "Choose a model…", Menu::Run, "Ctrl+M", "model"},
                                             [&workbench] { showModelDialog(workbench); });
    QAction *const compact =
        frame.addCommand({"compactNow", "Compact now", Menu::Run, "Ctrl+Shift+K", "compact"},
                         [&workbench] { workbench.compact(); });
    QAction *const context =
        frame.addCommand({"showContext", "What the model sees", Menu::View, "Ctrl+Shift+M", "eye"},
                         [&workbench] { showModelContext(workbench); });
    QObject::connect(&workbench.requests(), &Requests::chooseModel, choose, &QAction::trigger);

    const auto update = [&workbench, compact] {
        compact->setEnabled(!workbench.events().isEmpty() && !workbench.isRunning());
    };
    QObject::connect(&workbench, &Workbench::threadOpened, compact, update);
    QObject::connect(&workbench, &Workbench::threadChanged, compact, update);
    QObject::connect(&workbench, &Workbench::eventAdded, compact, update);
    update();

    frame.addComposerWidget(modelPicker(workbench, choose), 10);
    frame.addStatusItem(new UsageStatus(workbench, {context, compact}), 20);
    frame.addSettingsPage(
        {"models", "Models", "model", 10, [&workbench] { return modelSettingsPage(workbench); }});
}

} // namespace paddock
