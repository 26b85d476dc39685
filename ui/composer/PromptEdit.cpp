#include "ui/composer/PromptEdit.h"

#include "ui/theme/Widgets.h"

#include <QAbstractItemView>
#include <QAbstractTextDocumentLayout>
#include <QCompleter>
#include <QMimeData>
#include <QPointer>
#include <QRegularExpression>
#include <QStringListModel>
#include <QTextBlock>

namespace paddock {

namespace {

bool holdsLocalFiles(const QMimeData *source)
{
    return source->hasUrls() && std::ranges::all_of(source->urls(), &QUrl::isLocalFile);
}

} // namespace

QString pathInPrompt(const QString &path)
{
    return (path.contains(' ') ? '"' + path + '"' : path) + ' ';
}

PromptEdit::PromptEdit() : m_paths(new QStringListModel(this)), m_completer(new QCompleter(m_paths, this))
{
    named(this, "prompt", "Prompt");
    setTabChangesFocus(true);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
            [this] { updateGeometry(); });

    m_completer->setWidget(this);
    m_completer->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
    m_completer->setMaxVisibleItems(8);
    named(m_completer->popup(), "pathCompletions", "Matching paths")->setTextElideMode(Qt::ElideMiddle);
    connect(m_completer, qOverload<const QString &>(&QCompleter::activated), this, &PromptEdit::complete);
}

QSize PromptEdit::sizeHint() const
{
    constexpr int maxLines = 8;
    const int lines = std::clamp(static_cast<int>(document()->size().height()), 1, maxLines);
    return {100, lines * (fontMetrics().lineSpacing() + 1) +
                     2 * static_cast<int>(document()->documentMargin()) + 2};
}

void PromptEdit::replaceText(const QString &text)
{
    setPlainText(text);
    moveCursor(QTextCursor::End);
}

bool PromptEdit::focusNextPrevChild(bool next)
{
    return !m_completer->popup()->isVisible() && QPlainTextEdit::focusNextPrevChild(next);
}

void PromptEdit::keyPressEvent(QKeyEvent *event)
{
    const int key = event->key();
    const bool enter = key == Qt::Key_Return || key == Qt::Key_Enter;
    const QAbstractItemView *popup = m_completer->popup();
    if (popup->isVisible() && (enter || key == Qt::Key_Tab || key == Qt::Key_Escape))
        return event->ignore(); // the completer takes it
    if (enter && event->modifiers() & Qt::ShiftModifier) {
        insertPlainText("\n");
        ensureCursorVisible();
    } else if (enter) {
        // A key that was meant for an approval, or is still held after one, must not send the draft.
        if (!event->isAutoRepeat() && !(event->modifiers() & Qt::ControlModifier))
            emit submitted();
    } else if (key == Qt::Key_Escape) {
        emit escaped();
    } else if (key == Qt::Key_Up && document()->isEmpty()) {
        emit recallRequested();
    } else {
        QPlainTextEdit::keyPressEvent(event);
        if (!event->text().isEmpty() || popup->isVisible())
            offerCompletions();
    }
}

void PromptEdit::focusInEvent(QFocusEvent *event)
{
    QPlainTextEdit::focusInEvent(event);
    emit focusChanged(true);
}

void PromptEdit::focusOutEvent(QFocusEvent *event)
{
    QPlainTextEdit::focusOutEvent(event);
    emit focusChanged(false);
}

bool PromptEdit::canInsertFromMimeData(const QMimeData *source) const
{
    return source->hasImage() || holdsLocalFiles(source) || QPlainTextEdit::canInsertFromMimeData(source);
}

void PromptEdit::insertFromMimeData(const QMimeData *source)
{
    if (holdsLocalFiles(source)) {
        for (const QUrl &url : source->urls())
            emit fileGiven(url.toLocalFile());
    } else if (source->hasImage()) {
        emit imageGiven(source->imageData().value<QImage>());
    } else {
        QPlainTextEdit::insertFromMimeData(source);
        offerCompletions();
    }
}

std::optional<QString> PromptEdit::mentionAtCursor() const
{
    constexpr int longestMention = 300;
    static const QRegularExpression mention(R"((?:^|[\s(])@(\S*)\z)");
    const QTextCursor cursor = textCursor();
    const auto match =
        mention.match(cursor.block().text().left(cursor.positionInBlock()).right(longestMention));
    return match.hasMatch() ? std::optional(match.captured(1)) : std::nullopt;
}

std::optional<QString> PromptEdit::commandAtCursor() const
{
    static const QRegularExpression command(R"(\A/([\w:-]*)\z)");
    const auto match = command.match(document()->blockCount() == 1 ? toPlainText() : QString());
    return match.hasMatch() ? std::optional(match.captured(1)) : std::nullopt;
}

void PromptEdit::offer(const QStringList &items)
{
    m_paths->setStringList(items);
    if (items.isEmpty())
        return m_completer->popup()->hide();
    m_completer->complete(QRect(0, cursorRect().top(), std::min(width(), 520), cursorRect().height()));
    QAbstractItemView *const list = m_completer->popup();
    list->move(mapToGlobal(QPoint(0, cursorRect().top() - list->height()))); // the controls are below
    list->setCurrentIndex(m_completer->completionModel()->index(0, 0));
}

void PromptEdit::offerCompletions()
{
    const bool isCommand = commandAtCursor().has_value();
    const auto typedPart = isCommand ? &PromptEdit::commandAtCursor : &PromptEdit::mentionAtCursor;
    const PathCompleter &find = isCommand ? m_findCommands : m_findPaths;
    const auto typed = (this->*typedPart)();
    if (!typed || !find)
        return offer({});
    find(*typed, [this, alive = QPointer(this), typed, typedPart](const QStringList &items) {
        if (alive && (this->*typedPart)() == typed)
            offer(items);
    });
}

void PromptEdit::complete(const QString &item)
{
    if (commandAtCursor())
        return replaceText(item.section(' ', 0, 0) + ' ');
    QTextCursor cursor = textCursor();
    cursor.setPosition(cursor.position() - mentionAtCursor().value_or(QString()).size(),
                       QTextCursor::KeepAnchor);
    cursor.insertText(pathInPrompt(item));
    setTextCursor(cursor);
}

} // namespace paddock
