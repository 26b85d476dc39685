#pragma once

#include "core/workspace/SnapshotFiles.h"
#include "ui/theme/Theme.h"

#include <QAbstractListModel>
#include <QSet>
#include <QStyledItemDelegate>

namespace paddock {

// Rows that carry a mark, such as the M of a changed file, give these.
enum MarkRoles { MarkTextRole = Qt::UserRole + 100, MarkColorRole };

struct ChangeMark {
    QString letter;
    Color color;
};
ChangeMark markOf(SnapshotChange::Kind kind);

// Draws a row's mark at its right edge.
class MarkDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;
    void paint(QPainter *painter, const QStyleOptionViewItem &option,
               const QModelIndex &index) const override;

protected:
    void initStyleOption(QStyleOptionViewItem *option, const QModelIndex &index) const override;
};

// The files that differ between two snapshots.
class ChangeListModel : public QAbstractListModel {
    Q_OBJECT

public:
    using QAbstractListModel::QAbstractListModel;

    // Rows whose paths begin or end both lists stay, and so does their selection.
    void setChanges(const QList<SnapshotChange> &changes);
    const QList<SnapshotChange> &changes() const { return m_changes; }

    // Gives each row a box, which is ticked for these paths.
    void setTicked(const QSet<QString> &paths);
    bool hasBoxes() const { return m_ticked.has_value(); }

    Qt::ItemFlags flags(const QModelIndex &index) const override;
    bool setData(const QModelIndex &index, const QVariant &value, int role) override;
    int rowCount(const QModelIndex &parent = {}) const override;
    QVariant data(const QModelIndex &index, int role) const override;

signals:
    void tickChanged(const QString &path, bool ticked);

private:
    QList<SnapshotChange> m_changes;
    std::optional<QSet<QString>> m_ticked;
};

} // namespace paddock
