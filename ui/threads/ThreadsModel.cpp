#include "ui/threads/ThreadsModel.h"

#include "core/thread/Folders.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/TwoLineDelegate.h"
#include "ui/theme/Widgets.h"

#include <QFileInfo>

namespace paddock {

namespace {

StatusLook threadLook(const Thread &thread)
{
    switch (thread.status) {
    case ThreadStatus::Running:
        return statusLook(CallStatus::Running);
    case ThreadStatus::Paused:
        return statusLook(CallStatus::Waiting);
    case ThreadStatus::Failed:
        return statusLook(CallStatus::Failed);
    case ThreadStatus::Stopped:
        return {"Stopped", "cancelled"};
    case ThreadStatus::Idle:
        break;
    }
    if (thread.settings.workspace.isEmpty())
        return {"Imported", "import"};
    if (!thread.settings.helps.isEmpty())
        return {"Helper", "search"};
    return {{}, thread.parent.isEmpty() ? "chat" : "fork"};
}

void describeThread(QStandardItem *item, const Thread &thread)
{
    const Settings &settings = thread.settings;
    const StatusLook look = threadLook(thread);
    const QString folder = projectFolder(settings);
    QStringList facts{look.word, settings.scope.isEmpty() ? QFileInfo(folder).fileName() : settings.scope,
                      settings.origin.isEmpty() ? QString() : "copy"};
    facts.removeAll(QString());
    const QString subtitle = facts.join(" · ");
    item->setData(formatAge(thread.updatedAt), TwoLineDelegate::TrailingRole);
    if (item->text() == threadTitle(thread) && item->data(TwoLineDelegate::SubtitleRole) == subtitle)
        return;
    item->setEditable(false);
    item->setData(thread.id, ThreadsModel::ThreadRole);
    item->setText(threadTitle(thread));
    item->setData(subtitle, TwoLineDelegate::SubtitleRole);
    item->setIcon(Theme::icon(look.icon, look.color));
    item->setToolTip(plainToolTip(threadTitle(thread) + '\n' + folder));
    item->setAccessibleDescription(subtitle);
}

void dropRowsFrom(QStandardItem *parent, int row)
{
    if (parent->rowCount() > row)
        parent->removeRows(row, parent->rowCount() - row);
}

} // namespace

QString threadTitle(const Thread &thread)
{
    return thread.title.isEmpty() ? "Untitled" : thread.title.simplified();
}

void ThreadsModel::showThreads(const QList<Thread> &threads)
{
    if (std::exchange(m_showsMatches, false))
        setRowCount(0);
    QStringList conversations;
    QSet<QString> listed;
    QHash<QString, QList<const Thread *>> members; // the first thread, then its forks
    for (const Thread &thread : threads) {
        listed.insert(thread.id);
        QList<const Thread *> &list = members[thread.conversation];
        if (list.isEmpty())
            conversations.append(thread.conversation);
        list.insert(thread.id == thread.conversation ? 0 : list.size(), &thread);
    }
    // First, or each row below a deleted one would be moved past it.
    for (int row = rowCount() - 1; row >= 0; --row) {
        if (!listed.contains(item(row)->data(ThreadRole).toString()))
            removeRow(row);
    }
    for (int row = 0; row < conversations.size(); ++row) {
        const QList<const Thread *> &list = members[conversations[row]];
        place(invisibleRootItem(), row, *list.first());
        for (int fork = 1; fork < list.size(); ++fork)
            place(item(row), fork - 1, *list[fork]);
        dropRowsFrom(item(row), list.size() - 1);
    }
    dropRowsFrom(invisibleRootItem(), conversations.size());
}

void ThreadsModel::place(QStandardItem *parent, int row, const Thread &thread)
{
    int found = row;
    while (found < parent->rowCount() && parent->child(found)->data(ThreadRole) != thread.id)
        ++found;
    if (found == parent->rowCount()) {
        auto *fresh = new QStandardItem;
        describeThread(fresh, thread);
        return parent->insertRow(row, fresh);
    }
    if (found != row)
        parent->insertRow(row, parent->takeRow(found));
    describeThread(parent->child(row), thread);
}

void ThreadsModel::showMatches(const QList<Thread> &threads, const QString &words,
                               const QList<SearchHit> &hits)
{
    m_showsMatches = true;
    setRowCount(0);
    QHash<QString, const Thread *> byId;
    const auto add = [this](const Thread &thread) {
        auto *row = new QStandardItem;
        describeThread(row, thread);
        appendRow(row);
        return row;
    };
    for (const Thread &thread : threads) {
        byId.insert(thread.id, &thread);
        if (thread.title.contains(words, Qt::CaseInsensitive))
            add(thread);
    }
    for (const SearchHit &hit : hits) {
        if (!byId.contains(hit.thread))
            continue;
        QStandardItem *row = add(*byId.value(hit.thread));
        row->setIcon(Theme::icon("search"));
        row->setData(hit.event, EventRole);
        row->setData(row->text(), TwoLineDelegate::SubtitleRole);
        row->setText(hit.excerpt.simplified());
        row->setToolTip(plainToolTip(hit.excerpt));
    }
}

QModelIndex ThreadsModel::indexOf(const QString &thread) const
{
    return match(index(0, 0), ThreadRole, thread, 1, Qt::MatchExactly | Qt::MatchRecursive).value(0);
}

} // namespace paddock
