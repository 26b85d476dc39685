#include "ui/palette/CommandPalette.h"

#include "ui/theme/TwoLineDelegate.h"
#include "ui/theme/Widgets.h"
#include "ui/threads/ThreadsModel.h"
#include "ui/workbench/Workbench.h"

#include <QAction>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>

namespace paddock {

CommandPalette::CommandPalette(Workbench &workbench, const QList<QAction *> &commands)
    : QFrame(workbench.frame().widget(), Qt::Popup),
      m_input(named(new QLineEdit, "commandInput", "Find a command or a conversation")),
      m_list(named(new QListWidget, "commandList", "Matching commands"))
{
    setObjectName("commandPalette");
    setAttribute(Qt::WA_DeleteOnClose);
    for (QAction *command : commands) {
        if (command->isEnabled() && command->isVisible())
            m_choices.append({command->text().remove('&'),
                              command->shortcut().toString(QKeySequence::NativeText), command->icon(),
                              [command] { command->trigger(); }});
    }
    const QIcon chat = Theme::icon("chat");
    for (const Thread &thread : workbench.threads())
        m_choices.append({threadTitle(thread), "Conversation", chat, [&workbench, id = thread.id] {
                              workbench.openThread(id);
                              workbench.frame().showTab("conversation");
                          }});

    m_input->setPlaceholderText(m_input->accessibleName());
    m_list->setItemDelegate(new TwoLineDelegate(m_list));
    m_list->setFocusPolicy(Qt::NoFocus);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins(7, 7, 7, 7);
    column->addWidget(m_input);
    column->addWidget(m_list);
    connect(m_input, &QLineEdit::textChanged, this, &CommandPalette::filter);
    connect(m_input, &QLineEdit::returnPressed, this, &CommandPalette::runCurrent);
    connect(m_list, &QListWidget::itemClicked, this, &CommandPalette::runCurrent);

    resize(QSize(560, 400).boundedTo(parentWidget()->size() - QSize(40, 80)));
    move(parentWidget()->mapToGlobal(QPoint((parentWidget()->width() - width()) / 2, 56)));
    filter({});
    m_input->setFocus();
}

void CommandPalette::filter(const QString &typed)
{
    constexpr int maxShown = 200;
    const QStringList words = typed.split(' ', Qt::SkipEmptyParts);
    m_list->clear();
    int leading = 0; // those that start with what was typed come first
    for (int index = 0; index < m_choices.size() && m_list->count() < maxShown; ++index) {
        const Choice &choice = m_choices[index];
        if (!std::ranges::all_of(
                words, [&](const QString &word) { return choice.text.contains(word, Qt::CaseInsensitive); }))
            continue;
        auto *item = new QListWidgetItem(choice.icon, choice.text);
        item->setData(TwoLineDelegate::TrailingRole, choice.hint);
        item->setData(Qt::UserRole, index);
        m_list->insertItem(choice.text.startsWith(typed, Qt::CaseInsensitive) ? leading++ : m_list->count(),
                           item);
    }
    m_list->setCurrentRow(0);
    if (m_list->count() == 0)
        (new QListWidgetItem("Nothing matches. Try fewer words.", m_list))->setFlags(Qt::NoItemFlags);
}

void CommandPalette::runCurrent()
{
    const QListWidgetItem *item = m_list->currentItem();
    if (!item || !item->flags())
        return;
    close();
    m_choices[item->data(Qt::UserRole).toInt()].run();
}

void CommandPalette::keyPressEvent(QKeyEvent *event)
{
    const int key = event->key();
    const int step = key == Qt::Key_Down ? 1 : key == Qt::Key_Up ? -1 : 0;
    if (step == 0)
        return QFrame::keyPressEvent(event);
    m_list->setCurrentRow((m_list->currentRow() + step + m_list->count()) % m_list->count());
}

} // namespace paddock
