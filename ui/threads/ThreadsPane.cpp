#include "ui/workbench/Panes.h"

#include "ui/theme/CallSummary.h"
#include "ui/theme/Confirm.h"
#include "ui/theme/TwoLineDelegate.h"
#include "ui/theme/Widgets.h"
#include "ui/threads/ThreadsModel.h"
#include "ui/workbench/Desk.h"
#include "ui/workbench/Workbench.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QInputDialog>
#include <QLineEdit>
#include <QMenu>
#include <QToolButton>
#include <QTreeView>

namespace paddock {

namespace {

class ThreadsPane : public QWidget {
public:
    explicit ThreadsPane(Workbench &workbench);

protected:
    bool event(QEvent *event) override
    {
        if (event->type() == QEvent::WindowActivate)
            refresh(); // the ages, which no timer keeps up
        return QWidget::event(event);
    }

private:
    void addCommands();
    void refresh();
    TaskFacts factsOf(const Thread &thread) const;
    void measureNext();
    void step(int offset);
    void search(const QString &words);
    void updateEmptyState();
    void open(const QModelIndex &index);
    void showMenu(const QPoint &position);
    void rename(const Thread &thread);
    void remove(const Thread &thread);
    auto reportFailure()
    {
        return [this](const Result<> &done) {
            if (!done)
                m_workbench.showError(done.error());
        };
    }

    Workbench &m_workbench;
    ThreadsModel *m_model = new ThreadsModel(this);
    QLineEdit *m_search = named(new QLineEdit, "threadSearch", "Search all conversations");
    QTreeView *m_list = named(new QTreeView, "threadList", "Conversations");
    EmptyState *m_empty = new EmptyState("chat", {}, {});
    bool m_isMeasuring = false;
};

ThreadsPane::ThreadsPane(Workbench &workbench) : m_workbench(workbench)
{
    m_search->setPlaceholderText("Search");
    m_search->setClearButtonEnabled(true);
    m_model->factsOf = std::bind_front(&ThreadsPane::factsOf, this);
    m_list->setModel(m_model);
    m_list->setItemDelegate(new TwoLineDelegate(m_list));
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setItemsExpandable(false);
    m_list->setIndentation(8);
    m_list->setContextMenuPolicy(Qt::CustomContextMenu);
    QHBoxLayout *starters = toolRow();
    starters->setContentsMargins(4, 4, 4, 0);
    const auto addStarter = [&](const QString &id, const QString &icon, const QString &text) {
        const auto *action = workbench.frame().widget()->findChild<QAction *>(id);
        QToolButton *button = textButton(id + "Button", icon, text,
                                         action->text() + " (" + action->shortcut().toString() + ')');
        button->setFocusPolicy(Qt::TabFocus);
        connect(button, &QToolButton::clicked, action, &QAction::trigger);
        starters->addWidget(button);
    };
    addStarter("newConversation", "add", "New task");
    addStarter("newConversationInCopy", "copy", "In a copy");
    starters->addStretch();
    QHBoxLayout *tools = toolRow();
    tools->addWidget(m_search);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(starters);
    column->addLayout(tools);
    column->addWidget(m_list, 1);
    column->addWidget(m_empty, 1);

    connect(m_list, &QTreeView::clicked, this, &ThreadsPane::open);
    connect(m_list, &QTreeView::activated, this, &ThreadsPane::open);
    connect(m_list, &QWidget::customContextMenuRequested, this, &ThreadsPane::showMenu);
    connect(m_search, &QLineEdit::textChanged, this, [this](const QString &text) { search(text.trimmed()); });
    connect(m_search, &QLineEdit::returnPressed, this, [this] { open(m_model->index(0, 0)); });
    connect(&workbench, &Workbench::listsChanged, this, &ThreadsPane::refresh);
    addCommands();
    refresh();
}

void ThreadsPane::addCommands()
{
    Frame &frame = m_workbench.frame();
    frame.addCommand({"searchThreads", "Search conversations", Menu::Go, "Ctrl+Shift+F", "search"}, [this] {
        m_workbench.frame().showDock("threads");
        m_search->setFocus();
        m_search->selectAll();
    });
    frame.addCommand({"nextThread", "Next task", Menu::Go, "Ctrl+Tab"}, [this] { step(1); });
    frame.addCommand({"previousThread", "Previous task", Menu::Go, "Ctrl+Shift+Tab"}, [this] { step(-1); });
    const QList<QAction *> needThread{
        frame.addCommand({"renameThread", "Rename conversation…", Menu::File, "F2", "edit"},
                         [this] { rename(m_workbench.currentThread()); }),
        frame.addCommand({"closeThread", "Close conversation", Menu::File, "Ctrl+Shift+W", "close"},
                         [this] { m_workbench.closeThread(m_workbench.currentThread().id); }),
        frame.addCommand({"deleteThread", "Delete conversation…", Menu::File, "Ctrl+Shift+Del", "trash"},
                         [this] { remove(m_workbench.currentThread()); })};
    const auto enable = [this, needThread] {
        for (QAction *action : needThread)
            action->setEnabled(!m_workbench.events().isEmpty());
    };
    connect(&m_workbench, &Workbench::threadOpened, this, enable);
    connect(&m_workbench, &Workbench::listsChanged, this, enable);
}

void ThreadsPane::refresh()
{
    if (!m_search->text().trimmed().isEmpty())
        return;
    m_model->showThreads(m_workbench.threads());
    m_list->expandAll();
    const QModelIndex current = m_model->indexOf(m_workbench.currentThread().id);
    if (!current.isValid())
        m_list->selectionModel()->clear();
    else if (!m_list->selectionModel()->isSelected(current))
        m_list->setCurrentIndex(current);
    updateEmptyState();
    measureNext();
}

TaskFacts ThreadsPane::factsOf(const Thread &thread) const
{
    const DeskNotes notes = m_workbench.desk().of(thread);
    const bool isUnread = notes.seen != 0 && notes.seen < thread.head &&
                          thread.status != ThreadStatus::Running &&
                          thread.id != m_workbench.currentThread().id;
    return {notes.size, isUnread,
            std::ranges::count(m_workbench.inbox(), thread.id, &PendingInterrupt::thread) > 0};
}

// One at a time, and of the newest only: an older one keeps the size that it had when it was among them.
void ThreadsPane::measureNext()
{
    constexpr qsizetype newest = 50;
    const QList<Thread> threads = m_workbench.threads().mid(0, newest);
    const auto stale = std::ranges::find_if(threads, [this](const Thread &thread) {
        return thread.status != ThreadStatus::Running &&
               m_workbench.desk().of(thread).size.head != thread.head;
    });
    if (stale == threads.end() || std::exchange(m_isMeasuring, true))
        return;
    m_workbench.core().readJournal([thread = *stale, paths = m_workbench.paths()](
                                       Journal &journal) { return measureTask(journal, paths, thread); },
                                   this,
                                   [this, thread = *stale](const Result<TaskSize> &size) {
                                       m_isMeasuring = false;
                                       // An imported thread has snapshots without their files.
                                       m_workbench.desk().change(thread, [&](DeskNotes &notes) {
                                           notes.size = size.value_or(TaskSize{thread.head});
                                       });
                                       refresh();
                                   });
}

void ThreadsPane::step(int offset)
{
    QModelIndexList rows = m_model->match(m_model->index(0, 0), ThreadsModel::ThreadRole, "*", -1,
                                          Qt::MatchWildcard | Qt::MatchRecursive);
    rows.removeIf([](const QModelIndex &row) { return !(row.flags() & Qt::ItemIsSelectable); });
    const qsizetype current = rows.indexOf(m_model->indexOf(m_workbench.currentThread().id));
    if (!rows.isEmpty())
        open(rows[current < 0 ? 0 : (current + offset + rows.size()) % rows.size()]);
}

void ThreadsPane::search(const QString &words)
{
    if (words.isEmpty())
        return refresh();
    m_workbench.core().readJournal([words](Journal &journal) { return journal.search(words); }, this,
                                   [this, words](const Result<QList<SearchHit>> &hits) {
                                       if (words != m_search->text().trimmed())
                                           return;
                                       if (!hits)
                                           return m_workbench.showError(hits.error());
                                       m_model->showMatches(m_workbench.threads(), words, *hits);
                                       updateEmptyState();
                                   });
}

void ThreadsPane::updateEmptyState()
{
    if (m_search->text().trimmed().isEmpty())
        m_empty->setText("No tasks yet", "Each one appears here with its first prompt.");
    else
        m_empty->setText("Nothing found", "Search looks through titles, prompts, answers and calls.");
    m_empty->setVisible(m_model->rowCount() == 0);
    m_list->setVisible(m_model->rowCount() > 0);
}

void ThreadsPane::open(const QModelIndex &index)
{
    if (!(index.flags() & Qt::ItemIsSelectable))
        return;
    const auto reveal = [this, event = index.data(ThreadsModel::EventRole).toLongLong()] {
        m_workbench.frame().showTab("conversation");
        if (const Event *found = m_workbench.findEvent(event)) {
            const QString key = found->data.value("key").toString();
            m_workbench.select(key.isEmpty() ? Selection::step(event) : Selection::call(key));
        }
    };
    if (const QString id = index.data(ThreadsModel::ThreadRole).toString();
        id != m_workbench.currentThread().id)
        m_workbench.openThread(id, reveal);
    else
        reveal();
}

void ThreadsPane::showMenu(const QPoint &position)
{
    const QString id = m_list->indexAt(position).data(ThreadsModel::ThreadRole).toString();
    const auto found = std::ranges::find(m_workbench.threads(), id, &Thread::id);
    if (found == m_workbench.threads().end())
        return;
    auto *menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(Theme::icon("edit"), "Rename…", this, [this, thread = *found] { rename(thread); });
    menu->addAction(Theme::icon("copy"), "Copy its id", this,
                    [id] { QApplication::clipboard()->setText(id); });
    menu->addAction(Theme::icon("close"), "Close, and stop its sandbox", this,
                    [this, id] { m_workbench.closeThread(id); });
    menu->addAction(Theme::icon("trash"), "Delete…", this, [this, thread = *found] { remove(thread); });
    connect(menu, &QMenu::aboutToHide, this, &ThreadsPane::refresh);
    menu->popup(m_list->viewport()->mapToGlobal(position));
}

void ThreadsPane::rename(const Thread &thread)
{
    auto *dialog = new QInputDialog(window());
    dialog->setObjectName("renameDialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Rename");
    dialog->setLabelText("Title of the conversation");
    dialog->setOkButtonText("Rename");
    dialog->setTextValue(thread.title);
    dialog->resize(440, 0);
    connect(dialog, &QInputDialog::textValueSelected, this, [this, id = thread.id](const QString &text) {
        if (const QString title = text.simplified(); !title.isEmpty())
            m_workbench.core().inEngine(
                [id, title](Engine &engine) { return engine.renameThread(id, title); }, this,
                reportFailure());
    });
    dialog->open();
}

void ThreadsPane::remove(const Thread &thread)
{
    const QString id = thread.conversation;
    const auto others = std::ranges::count(m_workbench.threads(), id, &Thread::conversation) - 1;
    const QString text =
        QString("Delete “%1”%2? Its history and snapshots cannot be brought back. The files in "
                "your folder stay as they are.")
            .arg(threadTitle(thread), others > 0 ? " and " + countOf(others, "related thread") : QString());
    confirm(this, {"Delete conversation", text, "Delete"}, [this, id] {
        m_search->clear();
        if (m_workbench.currentThread().conversation == id)
            m_workbench.newConversation();
        m_workbench.core().inEngine([id](Engine &engine) { return engine.deleteConversation(id); }, this,
                                    reportFailure());
    });
}

} // namespace

void installThreads(Workbench &workbench)
{
    workbench.frame().addDock({"threads", "Tasks", "chat", DockPlace::LeftTop, "Alt+1", 10},
                              new ThreadsPane(workbench));
}

} // namespace paddock
