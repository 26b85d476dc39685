#pragma once

#include <QString>
#include <functional>

class QWidget;

namespace paddock {

struct Confirmation {
    QString title;
    QString text;
    QString verb; // on the button named "confirm"
};

// Asks before something that cannot be taken back. It returns at once.
void confirm(QWidget *parent, const Confirmation &question, std::function<void()> confirmed);

} // namespace paddock
