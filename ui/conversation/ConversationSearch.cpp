#include "ui/conversation/ConversationSearch.h"

#include "ui/conversation/ConversationFeed.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QAction>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QToolButton>

namespace paddock {

namespace {

Result<QList<Selection>> rowsWith(Journal &journal, qint64 head, const QString &wanted)
{
    QList<Selection> found;
    QSet<QString> calls;
    const auto holds = [&](const QJsonValue &text) {
        return text.toString().contains(wanted, Qt::CaseInsensitive);
    };
    const auto addCall = [&](const QString &key) {
        if (!calls.contains(key))
            found.append(Selection::call(*calls.insert(key)));
    };
    const auto visit = [&](const Event &event) {
        if ((event.is<event::Prompt>() || event.is<event::Assistant>()) && holds(event.data["text"]))
            found.append(Selection::step(event.id));
        for (const QJsonValue call : event.data["tool_calls"].toArray()) {
            if (const QJsonObject input = call["input"].toObject();
                std::any_of(input.begin(), input.end(), holds))
                addCall(call["key"].toString());
        }
        if (event.is<event::ToolResult>() && holds(event.data["output"]))
            addCall(event.data["key"].toString());
    };
    return journal.walk(head, 0, Journal::Detail::Whole, visit).map([&](bool) { return found; });
}

} // namespace

ConversationSearch::ConversationSearch(Workbench &workbench, ConversationFeed &feed)
    : m_workbench(workbench),
      m_feed(feed),
      m_input(named(new QLineEdit, "findInConversationInput", "Find in this conversation")),
      m_position(named(plainLabel({}, Role::Muted), "findInConversationPosition", "Matches"))
{
    m_input->setPlaceholderText(m_input->accessibleName());
    QHBoxLayout *row = toolRow();
    setLayout(row);
    row->addWidget(m_input, 1);
    row->addWidget(m_position);
    const auto add = [&](const QString &name, const QString &icon, const QString &tip, auto run) {
        QToolButton *button = iconButton(name, icon, tip);
        connect(button, &QToolButton::clicked, this, run);
        row->addWidget(button);
    };
    add("findEarlier", "chevron-up", "Earlier (Enter)", [this] { step(-1); });
    add("findLater", "chevron-down", "Later (Shift+Enter)", [this] { step(1); });
    add("closeFind", "close", "Close (Esc)", [this] { hide(); });
    hide();

    m_pause.setSingleShot(true);
    m_pause.setInterval(std::chrono::milliseconds(200));
    m_pause.callOnTimeout(this, &ConversationSearch::search);
    connect(m_input, &QLineEdit::textChanged, &m_pause, qOverload<>(&QTimer::start));
    connect(&workbench, &Workbench::threadOpened, this, [this] {
        m_input->clear();
        hide();
    });
    workbench.frame().addCommand(
        {"findInConversation", "Find in this conversation", Menu::Go, "Ctrl+F", "search"}, [this] {
            m_workbench.frame().showTab("conversation");
            show();
            m_input->setFocus();
            m_input->selectAll();
        });
}

void ConversationSearch::search()
{
    const QString wanted = m_input->text();
    const qint64 head = wanted.isEmpty() ? 0 : m_workbench.currentThread().head;
    m_workbench.core().readJournal([=](Journal &journal) { return rowsWith(journal, head, wanted); }, this,
                                   [this, wanted](const Result<QList<Selection>> &found) {
                                       if (wanted != m_input->text())
                                           return;
                                       m_found = found.value_or(QList<Selection>());
                                       m_current = 0;
                                       m_position->setText(wanted.isEmpty() ? "" : "Not found");
                                       step(-1);
                                   });
}

void ConversationSearch::step(int offset)
{
    if (m_found.isEmpty())
        return;
    m_current = (m_current + offset + m_found.size()) % m_found.size();
    m_position->setText(QString("%1 of %2").arg(m_current + 1).arg(m_found.size()));
    if (m_found[m_current].kind == Selection::Kind::Call)
        m_feed.openCall(m_found[m_current].id);
    m_workbench.select(m_found[m_current]);
}

void ConversationSearch::keyPressEvent(QKeyEvent *event)
{
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        step(event->modifiers() & Qt::ShiftModifier ? 1 : -1);
    } else if (event->key() == Qt::Key_Escape) {
        window()->findChild<QAction *>("writePrompt")->trigger();
        hide();
    } else {
        QWidget::keyPressEvent(event);
    }
}

} // namespace paddock
