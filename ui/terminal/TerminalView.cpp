#include "ui/terminal/TerminalView.h"

#include <QApplication>
#include <QKeyEvent>
#include <QMenu>
#include <QScrollBar>

namespace paddock {

namespace {

bool holdsControlAndShift(const QKeyEvent &key)
{
    return key.modifiers().testFlags(Qt::ControlModifier | Qt::ShiftModifier);
}

bool belongsToWindow(const QKeyEvent &key)
{
    if (holdsControlAndShift(key))
        return key.key() != Qt::Key_C && key.key() != Qt::Key_V && key.key() != Qt::Key_F;
    if (key.modifiers() == Qt::ControlModifier)
        return key.key() == Qt::Key_Period || key.key() == Qt::Key_Comma || key.key() == Qt::Key_QuoteLeft;
    return key.modifiers() == Qt::AltModifier && key.key() >= Qt::Key_0 && key.key() <= Qt::Key_9;
}

} // namespace

TerminalView::TerminalView() : GridView(Emulator::Kind::Terminal)
{
    setAttribute(Qt::WA_InputMethodEnabled);
}

void TerminalView::reset()
{
    restart(fittingSize(), {});
}

void TerminalView::fitChanged()
{
    const TerminalSize size = fittingSize();
    if (size.columns == emulator().size().columns && size.rows == emulator().size().rows)
        return;
    liveEmulator().resize(size);
    emit sizeChanged(size);
}

void TerminalView::interpreted()
{
    if (const QByteArray bytes = liveEmulator().takeInput(); !bytes.isEmpty())
        emit input(bytes);
}

void TerminalView::sendTyped()
{
    if (const QByteArray bytes = liveEmulator().takeInput(); !bytes.isEmpty()) {
        scrollToEnd();
        emit input(bytes);
    }
}

void TerminalView::paste(QClipboard::Mode from)
{
    liveEmulator().paste(QApplication::clipboard()->text(from));
    sendTyped();
}

void TerminalView::addMenuActions(QMenu &menu)
{
    menu.addAction("Paste", this, [this] { paste(QClipboard::Clipboard); });
}

bool TerminalView::event(QEvent *event)
{
    if (event->type() == QEvent::ShortcutOverride)
        event->setAccepted(!belongsToWindow(*static_cast<QKeyEvent *>(event)));
    else if (event->type() == QEvent::FocusIn || event->type() == QEvent::FocusOut)
        viewport()->update();
    return GridView::event(event);
}

void TerminalView::keyPressEvent(QKeyEvent *event)
{
    const int key = event->key();
    const bool shifted = event->modifiers() == Qt::ShiftModifier;
    if (holdsControlAndShift(*event) && key == Qt::Key_C) {
        copySelection();
    } else if (holdsControlAndShift(*event) && key == Qt::Key_F) {
        emit findRequested();
    } else if ((holdsControlAndShift(*event) && key == Qt::Key_V) || (shifted && key == Qt::Key_Insert)) {
        paste(QClipboard::Clipboard);
    } else if (shifted && (key == Qt::Key_PageUp || key == Qt::Key_PageDown)) {
        verticalScrollBar()->triggerAction(key == Qt::Key_PageUp ? QScrollBar::SliderPageStepSub
                                                                 : QScrollBar::SliderPageStepAdd);
    } else {
        liveEmulator().press(*event);
        sendTyped();
    }
}

void TerminalView::inputMethodEvent(QInputMethodEvent *event)
{
    liveEmulator().press(QKeyEvent(QEvent::KeyPress, 0, Qt::NoModifier, event->commitString()));
    sendTyped();
}

void TerminalView::mousePressEvent(QMouseEvent *event)
{
    if (event->button() == Qt::MiddleButton)
        paste(QClipboard::Selection);
    else
        GridView::mousePressEvent(event);
}

void TerminalView::wheelEvent(QWheelEvent *event)
{
    if (!emulator().showsAlternateScreen()) {
        GridView::wheelEvent(event);
        return;
    }
    constexpr int anglePerRow = 40;
    const int angle = event->angleDelta().y();
    for (int rows = std::abs(angle) / anglePerRow; rows > 0; --rows)
        liveEmulator().press(
            QKeyEvent(QEvent::KeyPress, angle > 0 ? Qt::Key_Up : Qt::Key_Down, Qt::NoModifier));
    sendTyped();
}

} // namespace paddock
