#pragma once

#include "ui/theme/Widgets.h"

#include <QTextEdit>

namespace paddock {

// Plain text that a decision rests on, with hidden characters made visible. Unlike a label it breaks long
// words, and scrolls beyond a few lines: none of it is clipped, and it cannot push the buttons away.
class Note : public QTextEdit {
public:
    Note(const QString &objectName, int usualLines);

    // An empty text hides it.
    void say(const QString &text, Role role);

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

private:
    int heightOfLines(int lines) const;
    int heightOfText() const;

    int m_usualLines;
};

} // namespace paddock
