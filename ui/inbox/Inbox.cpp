#include "ui/inbox/Inbox.h"

#include "ui/approval/InterruptText.h"
#include "ui/inbox/DesktopNotifier.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/TwoLineDelegate.h"
#include "ui/theme/Widgets.h"
#include "ui/threads/ThreadsModel.h"
#include "ui/workbench/Workbench.h"

#include <QApplication>
#include <QBoxLayout>
#include <QListWidget>
#include <QSettings>
#include <QToolButton>

namespace paddock {

namespace {

// A fork shares its parent's interrupts, so an id alone does not name one.
QString inboxKey(const PendingInterrupt &pending)
{
    return pending.thread + '/' + pending.interrupt.id;
}

class InboxPane : public QWidget {
public:
    InboxPane(Workbench &workbench, const QSettings &state);

private:
    void refresh();
    void announce(const QString &key, const QString &text);
    void announceEnd(const QString &thread, const event::End &end);
    void open(const QString &key);
    QString titleOf(const QString &thread) const;

    Workbench &m_workbench;
    const QSettings &m_state;
    QListWidget *m_list = named(new QListWidget, "inboxList", "What waits for you");
    EmptyState *m_empty = new EmptyState("inbox", "Nothing waits for you",
                                         "Approvals and questions from all conversations appear here.");
    QToolButton *m_counter = textButton("inboxCounter", {}, {}, "Show what waits for you");
    DesktopNotifier *m_notifier = new DesktopNotifier(this);
    QSet<QString> m_attempts;
    std::optional<QStringList> m_keys; // absent until the first reading, which is no news
};

InboxPane::InboxPane(Workbench &workbench, const QSettings &state) : m_workbench(workbench), m_state(state)
{
    m_list->setItemDelegate(new TwoLineDelegate(m_list));
    m_list->hide();
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(m_list);
    column->addWidget(m_empty);

    m_counter->setIcon(Theme::icon("inbox", Color::Warning));
    setRole(m_counter, Role::Warning);
    workbench.frame().addStatusItem(m_counter, 200);
    m_counter->hide();
    connect(m_counter, &QToolButton::clicked, this, [this] { m_workbench.frame().showDock("inbox"); });

    const auto openItem = [this](const QListWidgetItem *item) { open(item->data(Qt::UserRole).toString()); };
    connect(m_list, &QListWidget::itemClicked, this, openItem);
    connect(m_list, &QListWidget::itemActivated, this, openItem);
    connect(m_notifier, &DesktopNotifier::clicked, this, &InboxPane::open);
    connect(&workbench, &Workbench::listsChanged, this, &InboxPane::refresh);
    connect(workbench.core().notifier(), &Notifier::eventAdded, this,
            [this](const QString &thread, const Event &event) {
                if (event.is<event::Prompt>() && event.data.contains("group"))
                    m_attempts.insert(thread);
                // Of attempts, only the last to end is news.
                if (event.is<event::End>() && (!m_attempts.remove(thread) || m_attempts.isEmpty()))
                    announceEnd(thread, event.as<event::End>());
            });
}

QString InboxPane::titleOf(const QString &thread) const
{
    const auto found = std::ranges::find(m_workbench.threads(), thread, &Thread::id);
    return threadTitle(found == m_workbench.threads().end() ? Thread() : *found);
}

void InboxPane::refresh()
{
    const QList<PendingInterrupt> &inbox = m_workbench.inbox();
    QStringList keys;
    std::ranges::transform(inbox, std::back_inserter(keys), inboxKey);
    const std::optional<QStringList> before = std::exchange(m_keys, keys);
    if (before == keys)
        return;
    m_list->clear();
    QSet<QString> announced; // a step may raise many at once
    for (const PendingInterrupt &pending : inbox) {
        const InterruptText text = interruptText(pending.interrupt);
        auto *item = new QListWidgetItem(Theme::icon(text.icon, Color::Warning), text.line, m_list);
        item->setData(Qt::UserRole, inboxKey(pending));
        item->setData(TwoLineDelegate::SubtitleRole, titleOf(pending.thread));
        item->setToolTip(plainToolTip(text.line));
        if (before && !before->contains(inboxKey(pending)) && !announced.contains(pending.thread)) {
            announced.insert(pending.thread);
            announce(inboxKey(pending), text.line);
        }
    }
    for (const QString &key : before.value_or(QStringList())) {
        if (!keys.contains(key))
            m_notifier->withdraw(key);
    }
    m_list->setVisible(!inbox.isEmpty());
    m_empty->setVisible(inbox.isEmpty());
    m_counter->setText(QString("%1 waiting").arg(inbox.size()));
    m_counter->setVisible(!inbox.isEmpty());
}

void InboxPane::announce(const QString &key, const QString &text)
{
    const QString thread = key.section('/', 0, 0);
    const bool inSight = QApplication::activeWindow() && thread == m_workbench.currentThread().id;
    if (inSight || !m_state.value("notify", true).toBool())
        return;
    QApplication::alert(m_workbench.frame().widget());
    m_notifier->notify(key, titleOf(thread), text);
}

void InboxPane::announceEnd(const QString &thread, const event::End &end)
{
    m_notifier->withdraw(thread);
    const auto isItsHelper = [&](const Thread &one) {
        return one.id == thread && !one.settings.helps.isEmpty();
    };
    if (end.reason != EndReason::Paused && end.reason != EndReason::Cancelled &&
        std::ranges::none_of(m_workbench.threads(), isItsHelper))
        announce(thread, end.message.isEmpty() ? "Finished." : end.message);
}

void InboxPane::open(const QString &key)
{
    const auto show = [this, id = key.section('/', 1)] {
        m_workbench.frame().widget()->activateWindow();
        emit m_workbench.requests().showInterrupt(id);
    };
    if (const QString thread = key.section('/', 0, 0); thread != m_workbench.currentThread().id)
        m_workbench.openThread(thread, show);
    else
        show();
}

} // namespace

void installInbox(Workbench &workbench, const QSettings &state)
{
    workbench.frame().addDock({"inbox", "Inbox", "inbox", DockPlace::LeftTop, "Ctrl+Shift+I", 20},
                              new InboxPane(workbench, state));
}

} // namespace paddock
