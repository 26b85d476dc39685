#include "ui/code/WhenVisible.h"

#include <QEvent>
#include <QWidget>

namespace paddock {

WhenVisible::WhenVisible(QWidget *widget, int delayMs, std::function<void()> refresh) : m_widget(widget)
{
    m_timer.setSingleShot(true);
    m_timer.setInterval(delayMs);
    connect(&m_timer, &QTimer::timeout, this, [this, refresh = std::move(refresh)] {
        m_wanted = false;
        refresh();
    });
    widget->installEventFilter(this);
}

void WhenVisible::request()
{
    m_wanted = true;
    if (m_widget->isVisible() && !m_timer.isActive())
        m_timer.start();
}

bool WhenVisible::eventFilter(QObject *, QEvent *event)
{
    if (event->type() == QEvent::Show && m_wanted)
        m_timer.start();
    return false;
}

} // namespace paddock
