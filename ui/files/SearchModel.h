#pragma once

#include "ui/diff/WordDiff.h"

#include <QAbstractItemModel>

namespace paddock {

struct LineMatch {
    int line = 0;
    QString text; // around the match
    TextRange match;
};

struct FileMatches {
    QString path;
    QList<LineMatch> lines;
};

// Reads what `rg --json` printed, sorted by path. This blocks.
QList<FileMatches> parseSearchOutput(const QByteArray &json, qsizetype maxMatches);

// Files, each with its matching lines beneath it.
class SearchModel : public QAbstractItemModel {
public:
    using QAbstractItemModel::QAbstractItemModel;

    void setMatches(const QList<FileMatches> &files);
    QString pathAt(const QModelIndex &index) const;
    const LineMatch *matchAt(const QModelIndex &index) const; // null for a file's row

    QModelIndex index(int row, int column, const QModelIndex &parent = {}) const override;
    QModelIndex parent(const QModelIndex &index) const override;
    int rowCount(const QModelIndex &parent = {}) const override;
    int columnCount(const QModelIndex & = {}) const override { return 1; }
    QVariant data(const QModelIndex &index, int role) const override;

private:
    QList<FileMatches> m_files;
};

} // namespace paddock
