#pragma once

#include <QAbstractItemModel>
#include <QJsonObject>
#include <memory>
#include <vector>

namespace paddock {

// A JSON object as keys and values. Nodes are made as they are opened, a page of rows at a time.
class JsonTreeModel : public QAbstractItemModel {
public:
    enum Column { Key, Value, ColumnCount };

    explicit JsonTreeModel(QObject *parent = nullptr);

    void setObject(const QJsonObject &object);
    // The whole object for an invalid index.
    QJsonValue valueAt(const QModelIndex &index) const { return nodeOf(index).value; }

    QModelIndex index(int row, int column, const QModelIndex &parent = {}) const override;
    QModelIndex parent(const QModelIndex &child) const override;
    int rowCount(const QModelIndex &parent = {}) const override;
    int columnCount(const QModelIndex & = {}) const override { return ColumnCount; }
    bool hasChildren(const QModelIndex &parent = {}) const override;
    bool canFetchMore(const QModelIndex &parent) const override;
    void fetchMore(const QModelIndex &parent) override;
    QVariant data(const QModelIndex &index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct Node {
        QString key;
        QJsonValue value;
        Node *parent = nullptr;
        int row = 0;
        std::vector<std::unique_ptr<Node>> children;
    };

    Node &nodeOf(const QModelIndex &index) const;
    static void addPage(Node &node);

    std::unique_ptr<Node> m_root;
};

} // namespace paddock
