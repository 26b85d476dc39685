#pragma once

#include "ui/files/FileMarks.h"

#include <QAbstractItemModel>

namespace paddock {

// A folder tree that is given its folders one by one, as they are opened. A new listing is merged into the
// old one, so what stays keeps its selection and its open folders. Deleted files stay listed, struck through.
class FileTreeModel : public QAbstractItemModel {
    Q_OBJECT

public:
    enum Roles { PathRole = Qt::UserRole, IsDeletedRole };

    explicit FileTreeModel(QObject *parent = nullptr);
    ~FileTreeModel() override;

    void clear();
    void setListing(const QString &folder, const Listing &listing);
    void setMarks(FileMarks marks);
    void setLeftOut(const QHash<QString, QString> &reasons); // by path
    QModelIndex indexOf(const QString &path) const;          // invalid until its folder is listed

    QModelIndex index(int row, int column, const QModelIndex &parent = {}) const override;
    QModelIndex parent(const QModelIndex &index) const override;
    int rowCount(const QModelIndex &parent = {}) const override;
    int columnCount(const QModelIndex & = {}) const override { return 1; }
    bool hasChildren(const QModelIndex &parent = {}) const override;
    QVariant data(const QModelIndex &index, int role) const override;

private:
    struct Node;

    Node *nodeAt(const QModelIndex &index) const;
    Node *find(const QString &path) const;
    QModelIndex indexOfNode(const Node *node) const;
    void merge(Node *folder);
    void removeAbsent(Node *folder, const std::vector<Node> &wanted);
    void insertMissing(Node *folder, std::vector<Node> &wanted);
    void mergeListed(Node *folder, const FileMarks &before);
    void repaintChildren(const Node *folder);
    std::optional<SnapshotChange::Kind> changeOf(const Node &node) const;
    QString remarkOn(const Node &node) const;

    std::unique_ptr<Node> m_root;
    FileMarks m_marks;
    QHash<QString, QString> m_leftOut;
};

} // namespace paddock
