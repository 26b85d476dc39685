#pragma once

#include <QBoxLayout>
#include <QWidget>

namespace paddock {

// Lays a pane out from edge to edge: its row of controls, and beneath that a body that takes the rest.
inline QVBoxLayout *paneColumn(QWidget *pane, QLayout *tools, QWidget *body)
{
    auto *column = new QVBoxLayout(pane);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(tools);
    column->addWidget(body, 1);
    return column;
}

// Lines a flat list up with the controls above it. Qt pads an item only when its rule also has a border.
inline void padRows(QWidget *view)
{
    view->setStyleSheet("QAbstractItemView::item { border: none; padding: 3px 4px 3px 7px }");
}

} // namespace paddock
