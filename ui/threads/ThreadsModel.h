#pragma once

#include "core/undo/TaskSize.h"

#include <QStandardItemModel>

namespace paddock {

QString threadTitle(const Thread &thread);

// What the list says of a thread beside its row in the journal.
struct TaskFacts {
    TaskSize size;
    bool isUnread = false;
    bool waits = false; // for a person, also while it runs
};

// Projects with their conversations, newest first, each with its forks below it; or what a search found in
// them.
class ThreadsModel : public QStandardItemModel {
public:
    enum DataRole { ThreadRole = Qt::UserRole, EventRole };

    using QStandardItemModel::QStandardItemModel;

    std::function<TaskFacts(const Thread &)> factsOf = [](const Thread &) { return TaskFacts(); };

    // Rows that stay keep their identity, and so their selection.
    void showThreads(const QList<Thread> &threads);
    void showMatches(const QList<Thread> &threads, const QString &words, const QList<SearchHit> &hits);
    QModelIndex indexOf(const QString &thread) const;

private:
    void showProject(QStandardItem *project, const QList<const Thread *> &threads);

    bool m_showsMatches = false;
};

} // namespace paddock
