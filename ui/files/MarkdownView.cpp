#include "ui/files/MarkdownView.h"

#include "core/text/Markdown.h"
#include "ui/code/Highlighter.h"
#include "ui/theme/Theme.h"

#include <QScrollBar>
#include <QWheelEvent>

namespace paddock {
namespace {

QString markdownStyleSheet()
{
    const auto color = [](Color name) { return Theme::color(name).name(); };
    return QString("a { color: %1; text-decoration: none } code { font-family: '%2' }"
                   "pre { margin: 0 } td.code { background-color: %3; border: none; padding: 8px }"
                   "p, li { line-height: 120% }"
                   "blockquote { color: %4; margin-left: 16px } table { border-collapse: collapse; margin: "
                   "6px 0 }"
                   "td, th { border: 1px solid %5; padding: 4px 8px }")
               .arg(color(Color::Accent), Theme::monoFont().family(), color(Color::Raised),
                    color(Color::Muted), color(Color::Border)) +
           highlightStyleSheet(Theme::isDark());
}

std::unique_ptr<QTextDocument> markdownDocument(const QString &text, const QFont &font, const QString &style,
                                                QThread *owner)
{
    auto document = std::make_unique<QTextDocument>();
    document->setUndoRedoEnabled(false);
    document->setDefaultFont(font);
    document->setDefaultStyleSheet(style);
    // Qt draws no input elements, and pads nothing but a table's cells.
    document->setHtml(markdownToHtml(text, highlightHtml)
                          .replace(QRegularExpression("<input [^>]*checked[^>]*>"), "☑")
                          .replace(QRegularExpression("<input [^>]*>"), "☐")
                          .replace("<pre", "<table width=100%><tr><td class=code><pre")
                          .replace("</pre>", "</pre></td></tr></table>"));
    document->setDocumentMargin(18);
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

bool MarkdownView::event(QEvent *event)
{
    // Its tab searches it.
    if (event->type() == QEvent::ShortcutOverride &&
        static_cast<QKeyEvent *>(event)->matches(QKeySequence::Find)) {
        event->accept();
        return true;
    }
    if (event->type() == QEvent::Resize) {
        const int side = std::max(0, (width() - 130 * fontMetrics().averageCharWidth()) / 2);
        setViewportMargins(side, 0, side, 0);
    } else if (event->type() == QEvent::Wheel) { // over those margins
        wheelEvent(static_cast<QWheelEvent *>(event));
        return true;
    }
    return QTextBrowser::event(event);
}

void MarkdownView::showMarkdown(const QString &text)
{
    if (std::exchange(m_text, text) != text)
        rebuild();
}

void MarkdownView::rebuild()
{
    m_work.restart();
    const auto build = [text = m_text, font = font(), style = markdownStyleSheet(), owner = thread()] {
        return markdownDocument(text, font, style, owner);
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
