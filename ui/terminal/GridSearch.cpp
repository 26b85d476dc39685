#include "ui/terminal/GridSearch.h"

#include "ui/theme/Widgets.h"

#include <QAction>
#include <QKeyEvent>

namespace paddock {

GridSearch::GridSearch(GridView *view, const QString &objectName)
    : m_view(view), m_verdict(addAction(Theme::icon("search"), QLineEdit::LeadingPosition))
{
    named(this, objectName, "Find in " + view->accessibleName().toLower());
    setPlaceholderText("Find");
    setFixedWidth(18 * fontMetrics().horizontalAdvance('x') + 30);
    connect(this, &QLineEdit::textChanged, this, [this] { search(GridView::Step::Stay); });
    connect(view, &GridView::findRequested, this, [this] {
        setFocus();
        selectAll();
    });
}

void GridSearch::search(GridView::Step step)
{
    const bool missing = !m_view->find(text(), step) && !text().isEmpty();
    m_verdict->setIcon(missing ? Theme::icon("warning", Color::Danger) : Theme::icon("search"));
    setToolTip(missing ? "No match" : "Enter finds the next match, Shift+Enter the one before");
}

bool GridSearch::event(QEvent *event)
{
    if (event->type() == QEvent::ShortcutOverride && static_cast<QKeyEvent *>(event)->key() == Qt::Key_Escape)
        event->accept();
    return QLineEdit::event(event);
}

void GridSearch::keyPressEvent(QKeyEvent *event)
{
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        search(event->modifiers() & Qt::ShiftModifier ? GridView::Step::Back : GridView::Step::Forward);
    else if (event->key() == Qt::Key_Escape)
        m_view->setFocus();
    else
        QLineEdit::keyPressEvent(event);
}

} // namespace paddock
