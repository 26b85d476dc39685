#include "ui/files/MarkdownView.h"

#include "ui/theme/Theme.h"

#include <QScrollBar>
#include <QTextBlock>
#include <QTextTable>

namespace paddock {
namespace {

// The theme is read on the GUI thread, and the document is built on a worker.
struct MarkdownLook {
    QFont font;
    QFont mono = Theme::monoFont();
    QColor link = Theme::color(Color::Accent);
    QColor muted = Theme::color(Color::Muted);
    QColor code = Theme::color(Color::Raised);
    QColor border = Theme::color(Color::Border);
};

void styleFragment(QTextCursor &cursor, const QTextCharFormat &format, const MarkdownLook &look)
{
    QTextCharFormat style;
    if (format.isImageFormat()) {
        const QString description = format.stringProperty(QTextFormat::ImageAltText);
        style.setForeground(look.muted);
        cursor.insertText(
            QObject::tr("[image: %1]")
                .arg(description.isEmpty() ? format.toImageFormat().name().left(80) : description),
            style);
        return;
    }
    if (format.isAnchor())
        style.setForeground(look.link);
    if (format.fontFixedPitch() || cursor.blockFormat().hasProperty(QTextFormat::BlockCodeLanguage))
        style.setFontFamilies(look.mono.families());
    cursor.mergeCharFormat(style);
}

void styleBlock(const QTextBlock &block, const MarkdownLook &look)
{
    QTextCursor cursor(block);
    QTextBlockFormat format = block.blockFormat();
    if (format.hasProperty(QTextFormat::BlockCodeLanguage))
        format.setBackground(look.code);
    if (format.headingLevel() > 0) {
        format.setTopMargin(16);
        format.setBottomMargin(6);
    }
    format.setLineHeight(format.hasProperty(QTextFormat::BlockCodeLanguage) ? 100 : 115,
                         QTextBlockFormat::ProportionalHeight);
    cursor.setBlockFormat(format);

    // From the end, since replacing an image moves what follows it.
    const QList<QTextLayout::FormatRange> ranges = block.textFormats();
    for (auto range = ranges.rbegin(); range != ranges.rend(); ++range) {
        cursor.setPosition(block.position() + range->start);
        cursor.setPosition(cursor.position() + range->length, QTextCursor::KeepAnchor);
        styleFragment(cursor, range->format, look);
    }
}

std::unique_ptr<QTextDocument> markdownDocument(const QString &text, const MarkdownLook &look, QThread *owner)
{
    auto document = std::make_unique<QTextDocument>();
    document->setUndoRedoEnabled(false);
    document->setDefaultFont(look.font);
    document->setMarkdown(text, {QTextDocument::MarkdownDialectGitHub, QTextDocument::MarkdownNoHTML});
    document->setDocumentMargin(18);
    for (QTextBlock block = document->begin(); block.isValid(); block = block.next())
        styleBlock(block, look);
    for (QTextFrame *frame : document->rootFrame()->childFrames()) {
        QTextTableFormat format = frame->frameFormat().toTableFormat();
        format.setBorderCollapse(true);
        format.setBorderBrush(look.border);
        format.setCellPadding(5);
        frame->setFrameFormat(format);
    }
    document->moveToThread(owner);
    return document;
}

} // namespace

MarkdownView::MarkdownView()
{
    setOpenLinks(false);
    setFrameShape(NoFrame);
    connect(&Theme::instance(), &Theme::changed, this, &MarkdownView::rebuild);
}

void MarkdownView::showMarkdown(const QString &text)
{
    if (std::exchange(m_text, text) != text)
        rebuild();
}

void MarkdownView::rebuild()
{
    m_work.restart();
    const auto build = [text = m_text, look = MarkdownLook{font()}, owner = thread()] {
        return markdownDocument(text, look, owner);
    };
    m_work.then(onWorker(build), [this](std::unique_ptr<QTextDocument> fresh) {
        const int position = verticalScrollBar()->value();
        const QPointer old = document();
        fresh->setParent(this);
        setDocument(fresh.release());
        delete old;
        verticalScrollBar()->setValue(position);
    });
}

} // namespace paddock
