#pragma once

#include "ui/terminal/GridView.h"
#include <QClipboard>

namespace paddock {

// A terminal to type into. Keys go to the program, except Ctrl+Shift and Alt+digit shortcuts.
class TerminalView : public GridView {
    Q_OBJECT

public:
    TerminalView();

    void reset();

signals:
    void input(const QByteArray &bytes);
    void sizeChanged(paddock::TerminalSize size);

protected:
    void fitChanged() override;
    void interpreted() override;
    void addMenuActions(QMenu &menu) override;

    bool event(QEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    void inputMethodEvent(QInputMethodEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void wheelEvent(QWheelEvent *event) override;
    bool focusNextPrevChild(bool) override { return false; }

private:
    void paste(QClipboard::Mode from);
    void sendTyped();
};

} // namespace paddock
