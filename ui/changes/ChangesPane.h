#pragma once

#include "ui/changes/Moments.h"
#include "ui/code/Latest.h"
#include "ui/code/WhenVisible.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QToolButton;

namespace paddock {

class ChangesView;

// The Changes tab: what a conversation, a run or a call changed, or how snapshots and commits differ.
class ChangesPane : public QWidget {
    Q_OBJECT

public:
    enum class Scope { Thread, Run, Call, Snapshots, Head, DefaultBranch };

    explicit ChangesPane(Workbench &workbench);

    void setScope(Scope scope);
    // Snapshot ids. An empty `from` is the first, an empty `to` the latest.
    void compareSnapshots(const QString &from, const QString &to);
    void showFile(const QString &path);
    void toggleSideBySide();

private:
    void buildLayout();
    void connectWorkbench();
    void followSelection(const Selection &selection);
    void listSnapshots();
    void refresh();
    RootPair chosenRoots() const;
    void compareWithGit();
    void present(const RootPair &roots);
    void markReviewed(const QString &path, bool isReviewed);
    void revert(int file, int hunk);

    Workbench &m_workbench;
    QComboBox *m_scope;
    QComboBox *m_from;
    QComboBox *m_to;
    QWidget *m_snapshotRow;
    QLabel *m_subject;
    QLabel *m_summary;
    QToolButton *m_onlyNew;
    QToolButton *m_sideBySide;
    ChangesView *m_view;
    WhenVisible m_refresh;
    Latest m_work;
};

} // namespace paddock
