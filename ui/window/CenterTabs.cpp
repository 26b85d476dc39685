#include "ui/window/CenterTabs.h"

#include "ui/theme/Widgets.h"

#include <QMouseEvent>
#include <QTabBar>
#include <QToolButton>

namespace paddock {

CenterTabs::CenterTabs()
{
    named(this, "centerTabs", "Open pages");
    setMovable(true);
    setIconSize({14, 14});
    setElideMode(Qt::ElideMiddle);
    tabBar()->setSelectionBehaviorOnRemove(QTabBar::SelectPreviousTab);
    tabBar()->setAccessibleName(accessibleName());
    tabBar()->installEventFilter(this);
    setMinimumSize(300, 90);
}

void CenterTabs::add(const TabSpec &spec, QWidget *page)
{
    QWidget *old = m_pages.value(spec.id);
    if (old != page)
        insertTab(old ? indexOf(old) : count(), page, {});
    if (old && old != page) {
        if (currentWidget() == old)
            setCurrentWidget(page);
        removeTab(indexOf(old));
        old->deleteLater();
    }
    m_pages.insert(spec.id, page);

    constexpr int maxTitleWidth = 220;
    const int index = indexOf(page);
    setTabText(index,
               fontMetrics().elidedText(spec.title, Qt::ElideMiddle, maxTitleWidth).replace('&', "&&"));
    // Tabs that stay look like those of the docks; the others tell their kind.
    setTabIcon(index, Theme::icon(spec.closable ? spec.icon : QString()));
    setTabToolTip(index, plainToolTip(spec.toolTip));
    if (!spec.closable || old == page)
        return;
    QToolButton *close = iconButton("closeTabButton", "close", "Close this tab");
    close->setIconSize({11, 11});
    close->setFixedHeight(iconSize().height()); // or the row of tabs would grow
    close->setFocusPolicy(Qt::NoFocus);
    connect(close, &QToolButton::clicked, page, [this, page] { closePage(page); });
    tabBar()->setTabButton(index, QTabBar::RightSide, close);
}

void CenterTabs::closePage(QWidget *page)
{
    const int index = indexOf(page);
    if (index < 0 || !tabBar()->tabButton(index, QTabBar::RightSide))
        return;
    m_pages.remove(m_pages.key(page));
    removeTab(index);
    page->deleteLater();
}

void CenterTabs::step(int offset)
{
    setCurrentIndex((currentIndex() + offset + count()) % count());
}

bool CenterTabs::eventFilter(QObject *watched, QEvent *event)
{
    if (event->type() == QEvent::MouseButtonRelease) {
        if (const auto *click = static_cast<QMouseEvent *>(event); click->button() == Qt::MiddleButton)
            closePage(widget(tabBar()->tabAt(click->position().toPoint())));
    }
    return QTabWidget::eventFilter(watched, event);
}

} // namespace paddock
