#pragma once

#include "core/journal/Events.h"

namespace paddock {

// The words for one interrupt.
struct InterruptText {
    QString icon;
    QString title;
    QString line;    // for a list or a notification
    QString approve; // names what the button does
    QString deny;
};

InterruptText interruptText(const event::Interrupt &interrupt);

} // namespace paddock
