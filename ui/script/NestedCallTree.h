#pragma once

#include <QHash>
#include <QTreeWidget>

namespace paddock {

class Workbench;
struct Call;

// One script, with its calls below it. Its current row is the workbench's selection.
class NestedCallTree : public QTreeWidget {
public:
    explicit NestedCallTree(Workbench &workbench);

    void showScript(const Call &script);

private:
    void showCall(const Call &call, QTreeWidgetItem *parent);

    Workbench &m_workbench;
    QString m_script;
    QHash<QString, QTreeWidgetItem *> m_items;
    bool m_updating = false;
};

} // namespace paddock
