#pragma once

#include <QTimer>
#include <functional>

class QWidget;

namespace paddock {

// Gathers requests to refresh a widget into one, and holds that back while the widget cannot be seen.
class WhenVisible : public QObject {
public:
    WhenVisible(QWidget *widget, int delayMs, std::function<void()> refresh);

    void request();

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    QWidget *m_widget;
    QTimer m_timer;
    bool m_wanted = false;
};

} // namespace paddock
