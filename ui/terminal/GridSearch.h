#pragma once

#include "ui/terminal/GridView.h"

#include <QLineEdit>

namespace paddock {

// Finds in a view as you type. Enter goes to the next match, Shift+Enter to the one before.
class GridSearch : public QLineEdit {
public:
    GridSearch(GridView *view, const QString &objectName);

protected:
    void keyPressEvent(QKeyEvent *event) override;
    bool event(QEvent *event) override;

private:
    void search(GridView::Step step);

    GridView *m_view;
    QAction *m_verdict;
};

} // namespace paddock
