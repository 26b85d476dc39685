#include "ui/script/JsonTreeModel.h"

#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"

namespace paddock {

namespace {

constexpr int rowsPerPage = 1000;
constexpr int previewLength = 200;
constexpr int toolTipLength = 1000;

int memberCount(const QJsonValue &value)
{
    return static_cast<int>(value.isArray() ? value.toArray().size() : value.toObject().size());
}

QString previewOf(const QJsonValue &value)
{
    if (value.isArray())
        return countOf(memberCount(value), "item");
    if (value.isObject())
        return countOf(memberCount(value), "key");
    return QString::fromUtf8(jsonText(value.isString() ? value.toString().left(previewLength) : value));
}

} // namespace

JsonTreeModel::JsonTreeModel(QObject *parent) : QAbstractItemModel(parent), m_root(std::make_unique<Node>())
{
}

void JsonTreeModel::setObject(const QJsonObject &object)
{
    beginResetModel();
    *m_root = {.value = object};
    addPage(*m_root);
    endResetModel();
}

JsonTreeModel::Node &JsonTreeModel::nodeOf(const QModelIndex &index) const
{
    return index.isValid() ? *static_cast<Node *>(index.internalPointer()) : *m_root;
}

QModelIndex JsonTreeModel::index(int row, int column, const QModelIndex &parent) const
{
    return hasIndex(row, column, parent) ? createIndex(row, column, nodeOf(parent).children[row].get())
                                         : QModelIndex();
}

QModelIndex JsonTreeModel::parent(const QModelIndex &child) const
{
    Node *const node = nodeOf(child).parent;
    return node && node != m_root.get() ? createIndex(node->row, Key, node) : QModelIndex();
}

int JsonTreeModel::rowCount(const QModelIndex &parent) const
{
    return parent.column() > Key ? 0 : static_cast<int>(nodeOf(parent).children.size());
}

bool JsonTreeModel::hasChildren(const QModelIndex &parent) const
{
    return parent.column() <= Key && memberCount(valueAt(parent)) > 0;
}

bool JsonTreeModel::canFetchMore(const QModelIndex &parent) const
{
    return hasChildren(parent) && rowCount(parent) < memberCount(valueAt(parent));
}

void JsonTreeModel::fetchMore(const QModelIndex &parent)
{
    if (!canFetchMore(parent))
        return;
    const int first = rowCount(parent);
    beginInsertRows(parent, first, std::min(first + rowsPerPage, memberCount(valueAt(parent))) - 1);
    addPage(nodeOf(parent));
    endInsertRows();
}

void JsonTreeModel::addPage(Node &node)
{
    const QJsonObject object = node.value.toObject();
    const QJsonArray array = node.value.toArray();
    const int first = static_cast<int>(node.children.size());
    const int end = std::min(first + rowsPerPage, memberCount(node.value));
    for (int row = first; row < end; ++row) {
        const auto member = object.begin() + row;
        node.children.push_back(
            std::make_unique<Node>(node.value.isArray() ? Node{QString::number(row), array[row], &node, row}
                                                        : Node{member.key(), member.value(), &node, row}));
    }
}

QVariant JsonTreeModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const Node &node = nodeOf(index);
    if (role == Qt::DisplayRole)
        return revealHidden(index.column() == Key ? node.key.left(previewLength) : previewOf(node.value));
    if (role == Qt::ToolTipRole && node.value.isString())
        return plainToolTip(node.value.toString().left(toolTipLength));
    if (role == Qt::ForegroundRole && index.column() == Value &&
        (node.value.isArray() || node.value.isObject()))
        return Theme::color(Color::Muted);
    return {};
}

QVariant JsonTreeModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return section == Key ? "Key" : "Value";
}

} // namespace paddock
