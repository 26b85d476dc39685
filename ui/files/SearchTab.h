#pragma once

#include "ui/code/Latest.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QLineEdit;
class QStackedWidget;
class QToolButton;
class QTreeView;

namespace paddock {

class EmptyState;
class FileSource;
class SearchModel;
struct RipgrepOutput;

// Searches the workspace's files, as they are now, while the user types.
class SearchTab : public QWidget {
    Q_OBJECT

public:
    explicit SearchTab(FileSource &source);

private:
    void buildLayout();
    void search();
    void receive(const RipgrepOutput &output);
    void showEmpty(const QString &title, const QString &text);
    void open(const QModelIndex &index);

    FileSource &m_source;
    QLineEdit *m_pattern;
    QLineEdit *m_glob;
    QToolButton *m_matchCase;
    QToolButton *m_regex;
    QLabel *m_count;
    SearchModel *m_model;
    QTreeView *m_results;
    QStackedWidget *m_pages;
    EmptyState *m_empty;
    QTimer m_pause;
    Latest m_work;
};

} // namespace paddock
