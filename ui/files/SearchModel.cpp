#include "ui/files/SearchModel.h"

#include "ui/changes/ChangeListModel.h"
#include "ui/code/VisibleText.h"
#include "ui/theme/CallSummary.h"

#include <QJsonDocument>

namespace paddock {
namespace {

constexpr qsizetype shownBeforeMatch = 40;
constexpr qsizetype shownFromMatch = 200;

// ripgrep gives text that is not UTF-8 as base64.
QByteArray ripgrepBytes(const QJsonValue &field)
{
    return field["text"].isString() ? field["text"].toString().toUtf8()
                                    : QByteArray::fromBase64(field["bytes"].toString().toLatin1());
}

LineMatch lineMatchOf(const QJsonValue &data)
{
    const QByteArray line = ripgrepBytes(data["lines"]);
    const qsizetype start = data["submatches"][0]["start"].toInteger();
    const qsizetype length = data["submatches"][0]["end"].toInteger() - start;
    QString before = (QString::fromUtf8(line.left(start)) + '.').trimmed().chopped(1);
    if (before.size() > shownBeforeMatch)
        before = "…" + before.right(shownBeforeMatch);
    const QString match = QString::fromUtf8(line.mid(start, length)).left(shownFromMatch);
    const QString rest =
        ('.' + QString::fromUtf8(line.mid(start, 4 * shownFromMatch))).left(shownFromMatch).trimmed().mid(1);
    return {data["line_number"].toInt(),
            withControlPictures(QString(before + rest).replace('\t', ' ')),
            {int(before.size()), int(match.size())}};
}

} // namespace

QList<FileMatches> parseSearchOutput(const QByteArray &json, qsizetype maxMatches)
{
    QList<FileMatches> files;
    for (const QByteArray &line : json.split('\n')) {
        const QJsonDocument record = QJsonDocument::fromJson(line);
        if (record["type"] != "match" || maxMatches-- <= 0)
            continue;
        const QString path = QString::fromUtf8(ripgrepBytes(record["data"]["path"]));
        if (files.isEmpty() || files.last().path != path)
            files.append({path});
        files.last().lines.append(lineMatchOf(record["data"]));
    }
    std::ranges::sort(files, {}, &FileMatches::path);
    return files;
}

void SearchModel::setMatches(const QList<FileMatches> &files)
{
    beginResetModel();
    m_files = files;
    endResetModel();
}

QString SearchModel::pathAt(const QModelIndex &index) const
{
    return m_files[index.parent().isValid() ? index.parent().row() : index.row()].path;
}

const LineMatch *SearchModel::matchAt(const QModelIndex &index) const
{
    return index.parent().isValid() ? &m_files[index.parent().row()].lines[index.row()] : nullptr;
}

// A line's id is its file's row plus one.
QModelIndex SearchModel::index(int row, int column, const QModelIndex &parent) const
{
    return hasIndex(row, column, parent) ? createIndex(row, column, quintptr(parent.row()) + 1)
                                         : QModelIndex();
}

QModelIndex SearchModel::parent(const QModelIndex &index) const
{
    return index.internalId() == 0 ? QModelIndex() : createIndex(int(index.internalId()) - 1, 0, quintptr(0));
}

int SearchModel::rowCount(const QModelIndex &parent) const
{
    if (!parent.isValid())
        return int(m_files.size());
    return parent.internalId() == 0 ? int(m_files[parent.row()].lines.size()) : 0;
}

QVariant SearchModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const LineMatch *match = matchAt(index);
    switch (role) {
    case Qt::DisplayRole:
        return match ? match->text : revealHidden(pathAt(index));
    case Qt::DecorationRole:
        return match ? QVariant() : Theme::icon("file");
    case MarkTextRole:
        return match ? QString() : QString::number(rowCount(index));
    case MarkColorRole:
        return Theme::color(Color::Muted);
    default:
        return {};
    }
}

} // namespace paddock
