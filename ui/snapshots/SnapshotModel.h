#pragma once

#include "core/journal/Timeline.h"

#include <QAbstractTableModel>

namespace paddock {

// A thread's snapshots, oldest first.
class SnapshotModel : public QAbstractTableModel {
public:
    enum Column { WhatColumn, CountsColumn, FilesColumn, TimeColumn, ColumnCount };

    using QAbstractTableModel::QAbstractTableModel;

    void reset(const QList<Event> &events, const Timeline &timeline);
    void add(const Event &event, const Timeline &timeline); // any event; only a snapshot adds a row
    const event::Snapshot &snapshotAt(int row) const { return m_rows[row].snapshot; }
    int rowOf(const QString &snapshot) const; // -1 when there is none

    int rowCount(const QModelIndex &parent = {}) const override;
    int columnCount(const QModelIndex &parent = {}) const override;
    QVariant data(const QModelIndex &index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct Row {
        event::Snapshot snapshot;
        QString what;
        QString icon;
        qint64 time = 0;
    };

    static Row rowFor(const Event &event, const Timeline &timeline);

    QList<Row> m_rows;
};

} // namespace paddock
