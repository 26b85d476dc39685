#include "ui/files/FileTreeModel.h"

#include "ui/changes/ChangeListModel.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"

#include <QLocale>

namespace paddock {

struct FileTreeModel::Node {
    QString name;
    FileType type = FileType::Folder;
    qint64 size = 0;
    bool deleted = false;
    Node *parent = nullptr;
    int row = 0;
    std::optional<Listing> listing;
    std::vector<std::unique_ptr<Node>> children;

    bool isFolder() const { return type == FileType::Folder; }
    QString path() const { return !parent || !parent->parent ? name : parent->path() + '/' + name; }

    // Folders first, then by name whatever its case.
    bool operator<(const Node &other) const
    {
        if (isFolder() != other.isFolder())
            return isFolder();
        const int order = name.compare(other.name, Qt::CaseInsensitive);
        return order != 0 ? order < 0 : name < other.name;
    }

    void renumberFrom(int first)
    {
        for (int index = first; index < int(children.size()); ++index)
            children[index]->row = index;
    }
};

FileTreeModel::FileTreeModel(QObject *parent) : QAbstractItemModel(parent), m_root(std::make_unique<Node>())
{
}

FileTreeModel::~FileTreeModel() = default;

void FileTreeModel::clear()
{
    beginResetModel();
    m_root = std::make_unique<Node>();
    m_marks = {};
    m_leftOut.clear();
    endResetModel();
}

void FileTreeModel::setListing(const QString &folder, const Listing &listing)
{
    Node *node = find(folder);
    if (!node || !node->isFolder())
        return;
    const auto same = [](const FileEntry &a, const FileEntry &b) {
        return a.path == b.path && a.type == b.type && a.size == b.size;
    };
    if (node->listing && std::ranges::equal(node->listing->entries, listing.entries, same))
        return;
    node->listing = listing;
    merge(node);
}

void FileTreeModel::setMarks(FileMarks marks)
{
    std::swap(m_marks, marks);
    mergeListed(m_root.get(), marks);
}

void FileTreeModel::setLeftOut(const QHash<QString, QString> &reasons)
{
    m_leftOut = reasons;
    mergeListed(m_root.get(), m_marks);
}

void FileTreeModel::mergeListed(Node *folder, const FileMarks &before)
{
    if (!folder->listing)
        return;
    if (before.deleted.value(folder->path()) != m_marks.deleted.value(folder->path()))
        merge(folder);
    else
        repaintChildren(folder);
    for (const auto &child : folder->children)
        mergeListed(child.get(), before);
}

void FileTreeModel::repaintChildren(const Node *folder)
{
    if (!folder->children.empty())
        emit dataChanged(indexOfNode(folder->children.front().get()),
                         indexOfNode(folder->children.back().get()));
}

void FileTreeModel::merge(Node *folder)
{
    std::vector<Node> wanted;
    QHash<QString, FileType> deleted = m_marks.deleted.value(folder->path());
    for (const FileEntry &entry : std::as_const(folder->listing->entries)) {
        // A snapshot does not know whether what it left out was a folder.
        const Node *known = entry.type == FileType::Other ? find(folder->path() + '/' + entry.path) : nullptr;
        wanted.push_back({.name = entry.path,
                          .type = known ? known->type : entry.type,
                          .size = entry.size,
                          .parent = folder});
        deleted.remove(entry.path);
    }
    for (auto entry = deleted.cbegin(); entry != deleted.cend(); ++entry)
        wanted.push_back({.name = entry.key(), .type = entry.value(), .deleted = true, .parent = folder});
    std::sort(wanted.begin(), wanted.end());
    removeAbsent(folder, wanted);
    insertMissing(folder, wanted);
    repaintChildren(folder);
}

void FileTreeModel::removeAbsent(Node *folder, const std::vector<Node> &wanted)
{
    auto &children = folder->children;
    const auto stays = [&](int row) {
        return std::binary_search(wanted.begin(), wanted.end(), *children[row]);
    };
    for (int last = int(children.size()) - 1; last >= 0; --last) {
        if (stays(last))
            continue;
        int first = last;
        while (first > 0 && !stays(first - 1))
            --first;
        beginRemoveRows(indexOfNode(folder), first, last);
        children.erase(children.begin() + first, children.begin() + last + 1);
        folder->renumberFrom(first);
        endRemoveRows();
        last = first;
    }
}

void FileTreeModel::insertMissing(Node *folder, std::vector<Node> &wanted)
{
    auto &children = folder->children;
    for (size_t row = 0; row < wanted.size();) {
        std::vector<std::unique_ptr<Node>> fresh;
        for (size_t next = row;
             next < wanted.size() && (row == children.size() || wanted[next] < *children[row]); ++next)
            fresh.push_back(std::make_unique<Node>(std::move(wanted[next])));
        if (fresh.empty()) {
            children[row]->type = wanted[row].type;
            children[row]->size = wanted[row].size;
            children[row]->deleted = wanted[row].deleted;
            ++row;
            continue;
        }
        beginInsertRows(indexOfNode(folder), int(row), int(row + fresh.size()) - 1);
        children.insert(children.begin() + int(row), std::move_iterator(fresh.begin()),
                        std::move_iterator(fresh.end()));
        folder->renumberFrom(int(row));
        endInsertRows();
        row += fresh.size();
    }
}

FileTreeModel::Node *FileTreeModel::nodeAt(const QModelIndex &index) const
{
    return index.isValid() ? static_cast<Node *>(index.internalPointer()) : m_root.get();
}

FileTreeModel::Node *FileTreeModel::find(const QString &path) const
{
    Node *node = m_root.get();
    for (const QString &name : path.split('/', Qt::SkipEmptyParts)) {
        const auto child =
            std::ranges::find_if(node->children, [&](const auto &each) { return each->name == name; });
        if (child == node->children.end())
            return nullptr;
        node = child->get();
    }
    return node;
}

QModelIndex FileTreeModel::indexOfNode(const Node *node) const
{
    return node && node->parent ? createIndex(node->row, 0, node) : QModelIndex();
}

QModelIndex FileTreeModel::indexOf(const QString &path) const
{
    return indexOfNode(find(path));
}

QModelIndex FileTreeModel::index(int row, int column, const QModelIndex &parent) const
{
    return hasIndex(row, column, parent) ? indexOfNode(nodeAt(parent)->children[row].get()) : QModelIndex();
}

QModelIndex FileTreeModel::parent(const QModelIndex &index) const
{
    return indexOfNode(nodeAt(index)->parent);
}

int FileTreeModel::rowCount(const QModelIndex &parent) const
{
    return int(nodeAt(parent)->children.size());
}

bool FileTreeModel::hasChildren(const QModelIndex &parent) const
{
    return nodeAt(parent)->isFolder();
}

std::optional<SnapshotChange::Kind> FileTreeModel::changeOf(const Node &node) const
{
    if (node.deleted)
        return SnapshotChange::Kind::Deleted;
    const auto change = m_marks.changes.constFind(node.path());
    if (change == m_marks.changes.cend())
        return std::nullopt;
    return *change == SnapshotChange::Kind::Deleted ? SnapshotChange::Kind::Changed : *change;
}

QString FileTreeModel::remarkOn(const Node &node) const
{
    QStringList parts;
    if (node.type == FileType::File && !node.deleted)
        parts << QLocale().formattedDataSize(node.size, 1);
    if (const auto change = changeOf(node))
        parts << tr("%1 in this conversation").arg(nameOf(*change));
    if (m_leftOut.contains(node.path()))
        parts << tr("left out of snapshots, so changes to it cannot be undone (%1)")
                     .arg(m_leftOut.value(node.path()));
    if (node.listing && node.listing->truncated)
        parts << tr("only its first %L1 entries are listed").arg(node.listing->entries.size());
    return parts.join(", ");
}

QVariant FileTreeModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const Node &node = *nodeAt(index);
    const QString path = node.path();
    const auto change = changeOf(node);
    const bool leftOut = m_leftOut.contains(path);
    QFont struck;
    switch (role) {
    case Qt::DisplayRole:
        return revealHidden(node.name).replace('\n', "␊");
    case Qt::DecorationRole:
        return Theme::icon(node.isFolder()                  ? "folder"
                           : node.type == FileType::Symlink ? "link"
                                                            : "file",
                           node.isFolder() && !leftOut ? Color::Accent : Color::Faint);
    case Qt::ForegroundRole:
        return Theme::color(change ? markOf(*change).color : leftOut ? Color::Muted : Color::Text);
    case Qt::FontRole:
        struck.setStrikeOut(true);
        return node.deleted ? struck : QVariant();
    case Qt::ToolTipRole:
        return plainToolTip((path + '\n' + remarkOn(node)).trimmed());
    case Qt::AccessibleDescriptionRole:
        return remarkOn(node);
    case MarkTextRole:
        if (change || leftOut)
            return change ? markOf(*change).letter : tr("left out");
        if (node.listing && node.listing->truncated)
            return tr("in part");
        return QString(m_marks.foldersWithChanges.contains(path) ? "•" : "");
    case MarkColorRole:
        return Theme::color(change ? markOf(*change).color : leftOut ? Color::Faint : Color::Warning);
    case PathRole:
        return path;
    case IsDeletedRole:
        return node.deleted;
    default:
        return {};
    }
}

} // namespace paddock
