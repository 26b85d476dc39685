#include "ui/exchange/SessionsDialog.h"

#include "core/config/OutsideAgents.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Theme.h"
#include "ui/theme/Widgets.h"

#include <QBoxLayout>
#include <QDialog>
#include <QFileInfo>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>

namespace paddock {

namespace {

QTreeWidget *sessionTree(const QList<InstalledSession> &sessions)
{
    auto *const tree = named(new QTreeWidget, "installedSessions", "Sessions on this machine");
    tree->setColumnCount(3);
    tree->setHeaderHidden(true);
    tree->header()->setStretchLastSection(false);
    tree->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    tree->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    QTreeWidgetItem *project = nullptr;
    for (qsizetype index = 0; index < sessions.size(); ++index) {
        const InstalledSession &session = sessions[index];
        if (index == 0 || sessions[index - 1].project != session.project) {
            project = new QTreeWidgetItem(tree, QStringList(revealHidden(session.project)));
            project->setIcon(0, Theme::icon("folder", Color::Muted));
            project->setFlags(Qt::ItemIsEnabled);
        }
        auto *const row =
            new QTreeWidgetItem(project, {revealHidden(session.title),
                                          outsideAgentNamed(session.agent)->title, formatAge(session.time)});
        row->setData(0, Qt::UserRole, index);
    }
    tree->expandAll();
    return tree;
}

} // namespace

void showSessionsDialog(QWidget *parent, const QList<InstalledSession> &sessions,
                        const SessionActions &actions)
{
    auto *const dialog = named(new QDialog(parent), "sessionsDialog", "Import a conversation");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Import a conversation – Paddock");
    dialog->resize(dialogSize(parent, {720, 480}));
    QTreeWidget *const tree = sessionTree(sessions);
    QPushButton *const other = pushButton("importOtherFile", "Another file…");
    QPushButton *const cancel = pushButton("importCancel", "Cancel");
    QPushButton *const read = pushButton("importToRead", "Only read it");
    QPushButton *const goOn = pushButton("importToContinue", "Continue it", Role::Primary);
    goOn->setDefault(true);

    auto *const buttons = new QHBoxLayout;
    buttons->addWidget(other);
    buttons->addStretch();
    auto *const column = new QVBoxLayout(dialog);
    column->setContentsMargins(20, 18, 20, 16);
    column->setSpacing(12);
    column->addWidget(plainLabel("Sessions on this machine", Role::Title));
    column->addWidget(
        wrappedLabel("Paddock goes on from a copy, in the session's folder and with its agent. The "
                     "session itself stays as it is.",
                     Role::Muted));
    column->addWidget(tree, 1);
    column->addLayout(buttons);
    for (QPushButton *button : {cancel, read, goOn})
        buttons->addWidget(button);
    for (QPushButton *button : {other, cancel, read, goOn})
        QObject::connect(button, &QPushButton::clicked, dialog, &QDialog::accept);

    const auto chosen = [=] {
        const QTreeWidgetItem *const row = tree->currentItem();
        return row && row->parent() ? sessions[row->data(0, Qt::UserRole).toLongLong()] : InstalledSession();
    };
    QObject::connect(tree, &QTreeWidget::currentItemChanged, dialog, [=] {
        read->setEnabled(!chosen().file.isEmpty());
        goOn->setEnabled(QFileInfo(chosen().project).isDir());
    });
    QObject::connect(tree, &QTreeWidget::itemDoubleClicked, goOn, &QPushButton::click);
    QObject::connect(other, &QPushButton::clicked, dialog, actions.chooseFile);
    QObject::connect(read, &QPushButton::clicked, dialog, [=] { actions.read(chosen().file); });
    QObject::connect(goOn, &QPushButton::clicked, dialog, [=] { actions.goOn(chosen()); });
    tree->setCurrentItem(tree->topLevelItem(0)->child(0));
    dialog->open();
}

} // namespace paddock
