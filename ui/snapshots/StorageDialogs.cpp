#include "core/engine/Session.h"
#include "core/undo/Garbage.h"
#include "core/undo/Storage.h"
#include "core/undo/Undo.h"
#include "ui/code/PaneColumn.h"
#include "ui/snapshots/ActionDialog.h"
#include "ui/snapshots/Dialogs.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>

namespace paddock {

namespace {

QTreeWidget *projectList(Workbench &workbench, ActionDialog *dialog)
{
    auto *list = named(new QTreeWidget, "storageList", "Storage by project");
    list->setHeaderLabels({"Project", "Snapshots", "Copies", "Logs and homes"});
    list->setRootIsDecorated(false);
    list->setFrameShape(QFrame::NoFrame);
    list->setTextElideMode(Qt::ElideLeft);
    list->header()->setStretchLastSection(false);
    list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    padRows(list);
    QCoro::connect(storageByProject(workbench.paths()), dialog,
                   [=](const Result<QList<ProjectStorage>> &projects) {
                       if (!projects)
                           return dialog->showFailure(projects.error());
                       for (const ProjectStorage &project : *projects) {
                           QStringList cells{revealHidden(project.folder)};
                           for (const qint64 bytes : {project.snapshots, project.copies, project.other})
                               cells.append(QLocale().formattedDataSize(bytes, 1));
                           list->addTopLevelItem(new QTreeWidgetItem(cells));
                       }
                   });
    return list;
}

} // namespace

void askForSnapshotName(Workbench &workbench)
{
    auto *dialog = new ActionDialog(workbench, "namedSnapshotDialog", "Take a snapshot", "Take snapshot");
    dialog->setExplanation("Keeps the files as they are now, under a name that you can go back to.");
    auto *name = named(new QLineEdit, "snapshotName", "Name");
    name->setPlaceholderText("Such as: tests pass");
    dialog->body()->addWidget(name);
    dialog->setMinimumWidth(440);
    QObject::connect(name, &QLineEdit::returnPressed, dialog->confirmButton(), &QPushButton::click);
    QObject::connect(dialog->confirmButton(), &QPushButton::clicked, dialog, [=, &workbench] {
        dialog->setWorking(true);
        workbench.inSession(
            [label = name->text()](Session &session) { return takeNamedSnapshot(session, label); }, dialog,
            [dialog, &workbench](const Result<event::Snapshot> &taken) {
                dialog->setWorking(false);
                if (!taken)
                    return dialog->showFailure(taken.error());
                workbench.frame().showDock("snapshots");
                dialog->accept();
            });
    });
    dialog->open();
    name->setFocus();
}

void askToFreeStorage(Workbench &workbench)
{
    auto *dialog = new ActionDialog(workbench, "storageDialog", "Storage", "Free unused storage");
    dialog->setExplanation("Measuring…");
    dialog->body()->addWidget(framed(projectList(workbench, dialog)));
    dialog->resize(720, 380);
    dialog->confirmButton()->setEnabled(false);
    workbench.core().inEngine(
        [](Engine &engine) { return collectGarbage(engine, true); }, dialog,
        [dialog](const Result<Collected> &unused) {
            if (!unused)
                return dialog->showFailure(unused.error());
            dialog->setExplanation(
                QString("%1 of snapshots, logs and private copies belong to no "
                        "conversation any more. Such data is also freed in the background. Deleting a "
                        "project's conversations frees what it takes.")
                    .arg(QLocale().formattedDataSize(unused->bytes)));
            if (!unused->kept.isEmpty())
                dialog->setWarnings(QStringList("These hold work that was never applied, and stay:") +
                                    unused->kept);
            dialog->confirmButton()->setEnabled(true); // deleted text can remain even where no byte is freed
        });
    QObject::connect(dialog->confirmButton(), &QPushButton::clicked, dialog, [dialog, &workbench] {
        workbench.core().inEngine([](Engine &engine) { return collectGarbage(engine); }, &workbench,
                                  [&workbench](const Result<Collected> &freed) {
                                      if (freed)
                                          workbench.frame().showMessage(
                                              "Freed " + QLocale().formattedDataSize(freed->bytes) + '.');
                                      else
                                          workbench.showError(freed.error());
                                  });
        dialog->accept();
    });
    dialog->open();
}

void showLeftOut(Workbench &workbench, const QString &root)
{
    constexpr qsizetype entriesShown = 5000;
    auto *dialog = new ActionDialog(workbench, "leftOutDialog", "Left out of this snapshot");
    dialog->setExplanation("A restore neither brings these back nor deletes them. The “snapshots” key of the "
                           "configuration says what is left out.");
    auto *list = named(new QTreeWidget, "leftOutList", "Left out");
    list->setHeaderLabels({"Path", "Why"});
    list->setRootIsDecorated(false);
    list->setUniformRowHeights(true);
    list->setFrameShape(QFrame::NoFrame);
    list->header()->setSectionResizeMode(QHeaderView::Stretch);
    dialog->body()->addWidget(framed(list));
    dialog->resize(620, 360);
    QCoro::connect(
        leftOutOfSnapshot(workbench.paths(), root), dialog, [=](const Result<QList<SnapshotEntry>> &entries) {
            if (!entries)
                return dialog->showFailure(entries.error());
            for (const SnapshotEntry &entry : entries->mid(0, entriesShown))
                list->addTopLevelItem(new QTreeWidgetItem({revealHidden(entry.path), entry.reason}));
            if (entries->size() > entriesShown)
                dialog->setWarnings(
                    {QString("These are the first %L1. `paddock snapshots` lists all.").arg(entriesShown)});
        });
    dialog->open();
}

} // namespace paddock
