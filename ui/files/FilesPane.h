#pragma once

#include "sandbox/client/Files.h"
#include "ui/changes/Moments.h"
#include "ui/code/Latest.h"
#include "ui/code/WhenVisible.h"

#include <QSet>
#include <QWidget>

class QLabel;
class QStackedWidget;
class QTreeView;

namespace paddock {

class EmptyState;
class FileSource;
class FileTreeModel;

// The Files dock.
class FilesPane : public QWidget {
    Q_OBJECT

public:
    explicit FilesPane(FileSource &source);

signals:
    void quickOpenWanted();
    void searchWanted();

private:
    void buildLayout();
    void setUpTree();
    void reopen();
    void setOpen(const QString &folder, bool open);
    void markStale(const QStringList &folders);
    void listStale();
    void receive(const QString &folder, const Result<Listing> &listing);
    void showEmpty(const QString &title, const QString &text);
    void loadMarks();
    void loadLeftOut(const QString &root);
    void open(const QModelIndex &index);
    void glanceAt(const QString &path);
    void showMenu(const QPoint &position);

    FileSource &m_source;
    Workbench &m_workbench;
    FileTreeModel *m_model;
    QTreeView *m_tree;
    QLabel *m_title;
    QStackedWidget *m_pages;
    EmptyState *m_empty;
    QSet<QString> m_open; // folders
    QSet<QString> m_stale;
    QString m_glanced; // opened by a single click, so the next such file takes its tab's place
    RootPair m_markedRoots;
    qint64 m_leftOutCount = 0;
    Latest m_listings;
    Latest m_marks;
    Latest m_leftOut;
    WhenVisible m_relist;
    WhenVisible m_remark;
};

} // namespace paddock
