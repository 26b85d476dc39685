#pragma once

#include "core/journal/Journal.h"

#include <QStandardItemModel>

namespace paddock {

QString threadTitle(const Thread &thread);

// Conversations, newest first, each with its forks below it; or what a search found in them.
class ThreadsModel : public QStandardItemModel {
public:
    enum DataRole { ThreadRole = Qt::UserRole, EventRole };

    using QStandardItemModel::QStandardItemModel;

    // Rows that stay keep their identity, and so their selection.
    void showThreads(const QList<Thread> &threads);
    void showMatches(const QList<Thread> &threads, const QString &words, const QList<SearchHit> &hits);
    QModelIndex indexOf(const QString &thread) const;

private:
    void place(QStandardItem *parent, int row, const Thread &thread);

    bool m_showsMatches = false;
};

} // namespace paddock
