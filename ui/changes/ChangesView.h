#pragma once

#include "ui/changes/Moments.h"
#include "ui/code/Latest.h"
#include "ui/diff/FileDiff.h"

#include <QStackedWidget>

class QLabel;
class QListView;
class QSplitter;

namespace paddock {

class ChangeListModel;
class DiffView;
class EmptyState;

// The files that differ between two snapshots, beside their diff. The current thread's rules say what is
// hidden.
class ChangesView : public QStackedWidget {
    Q_OBJECT

public:
    explicit ChangesView(Workbench &workbench, QWidget *parent = nullptr);

    void setRoots(const RootPair &roots);
    const RootPair &shownRoots() const { return m_shown; } // of the diff that is on the screen
    void setEmptyText(const QString &title, const QString &text);
    void showFile(const QString &path); // now, or once it is listed
    ChangeListModel *files() const { return m_model; }
    DiffView *diffView() const { return m_diff; }

signals:
    void summaryChanged(const QString &summary); // such as "2 files  +10 −3"

protected:
    void resizeEvent(QResizeEvent *) override;

private:
    void fitList();
    void showEmpty(const QString &title, const QString &text);
    void loadFrom(int row, bool keepPosition);
    void goToRow(int row);
    void noteShown();

    Workbench &m_workbench;
    RootPair m_roots;
    RootPair m_loaded;
    RootPair m_shown;
    Latest m_listing;
    Latest m_diffing;
    ChangeListModel *m_model;
    QListView *m_list;
    DiffView *m_diff;
    QSplitter *m_splitter;
    QLabel *m_moves; // of git's references
    EmptyState *m_empty;
    QString m_emptyTitle;
    QString m_emptyText;
    QString m_wantedPath;
    int m_firstRow = 0; // of those in the diff
};

} // namespace paddock
