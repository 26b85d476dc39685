#pragma once

#include <QWidget>

class QLabel;
class QTreeView;

namespace paddock {

class JsonTreeModel;
class Workbench;

// The scripts' `data`, as it was at one moment of the current thread.
class DataView : public QWidget {
public:
    explicit DataView(Workbench &workbench);

    // Shows the last version that was committed at or before that event.
    void showAt(qint64 event);

private:
    void copyCurrent();

    Workbench &m_workbench;
    QLabel *m_version;
    JsonTreeModel *m_model;
    QTreeView *m_tree;
    qint64 m_shownEvent = 0;
};

} // namespace paddock
