#include "ui/snapshots/SnapshotModel.h"

#include "ui/changes/Moments.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"

#include <QDateTime>

namespace paddock {

namespace {

QString changeCounts(const event::Snapshot &snapshot)
{
    QString counts = filesInWords(snapshot);
    if (counts.isEmpty() && snapshot.cause != SnapshotCause::First)
        return snapshot.moves ? "In git" : "No change";
    return counts;
}

QString changedNames(const event::Snapshot &snapshot, const QString &separator)
{
    QStringList names;
    for (const FileChange &file : snapshot.files)
        names.append(revealHidden(file.path).simplified());
    if (snapshot.added + snapshot.changed + snapshot.deleted > names.size())
        names.append("…");
    for (const QString &move : snapshot.moves.value_or(QStringList()))
        names.append(revealHidden(move));
    return names.join(separator);
}

} // namespace

SnapshotModel::Row SnapshotModel::rowFor(const Event &event, const Timeline &timeline)
{
    // In the order of SnapshotCause.
    constexpr std::array icons{"snapshot", "tool", "user", "tag", "clock", "restore"};
    const auto snapshot = event.as<event::Snapshot>();
    const Call *call = timeline.call(snapshot.key);
    return {snapshot, describeSnapshot(timeline, snapshot),
            call ? summarizeCall(*call).icon : icons.at(static_cast<size_t>(snapshot.cause)), event.time};
}

void SnapshotModel::reset(const QList<Event> &events, const Timeline &timeline)
{
    beginResetModel();
    m_rows.clear();
    for (const Event &event : events) {
        if (event.is<event::Snapshot>())
            m_rows.append(rowFor(event, timeline));
    }
    endResetModel();
}

void SnapshotModel::add(const Event &event, const Timeline &timeline)
{
    if (!event.is<event::Snapshot>())
        return;
    beginInsertRows({}, rowCount(), rowCount());
    m_rows.append(rowFor(event, timeline));
    endInsertRows();
}

int SnapshotModel::rowOf(const QString &snapshot) const
{
    int row = rowCount() - 1;
    while (row >= 0 && m_rows[row].snapshot.id != snapshot)
        --row;
    return row;
}

int SnapshotModel::rowCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int SnapshotModel::columnCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant SnapshotModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const Row &row = m_rows[index.row()];
    const QDateTime time = QDateTime::fromMSecsSinceEpoch(row.time);
    if (role == Qt::DecorationRole && index.column() == WhatColumn)
        return Theme::icon(row.icon);
    if (role == Qt::ForegroundRole && index.column() != WhatColumn)
        return Theme::color(index.column() == CountsColumn && row.snapshot.deleted > 0 ? Color::Danger
                                                                                       : Color::Muted);
    if (role == Qt::ToolTipRole)
        return plainToolTip(QString("%1\nSnapshot %2, %3\n%4")
                                .arg(row.what, row.snapshot.id,
                                     QLocale().toString(time, QLocale::ShortFormat),
                                     changedNames(row.snapshot, "\n"))
                                .trimmed());
    if (role != Qt::DisplayRole)
        return {};
    switch (index.column()) {
    case WhatColumn:
        return row.what;
    case CountsColumn:
        return changeCounts(row.snapshot);
    case FilesColumn:
        return changedNames(row.snapshot, ", ");
    default:
        return time.toString(time.date() == QDate::currentDate() ? "HH:mm:ss" : "d MMM HH:mm");
    }
}

QVariant SnapshotModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (role != Qt::DisplayRole || orientation != Qt::Horizontal)
        return {};
    return std::array{"After", "Changes", "Files", "Time"}.at(section);
}

} // namespace paddock
