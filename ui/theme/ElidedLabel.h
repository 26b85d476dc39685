#pragma once

#include "ui/theme/Widgets.h"

#include <QLabel>

namespace paddock {

// One line of plain text that gives way when there is no room for it.
class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(Role role = Role::Normal, Qt::TextElideMode mode = Qt::ElideRight);

    QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent *) override;
    bool event(QEvent *event) override;

private:
    Qt::TextElideMode m_mode;
};

} // namespace paddock
