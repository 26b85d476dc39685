#pragma once

#include <QStringList>
#include <functional>

namespace paddock {

// Gives the code as escaped HTML, without a <pre> around it.
using CodeHighlighter = std::function<QString(const QString &code, const QString &language)>;

// The text as a block of code, whatever it holds.
QString fenced(const QString &text, const QString &language = {});

// A longer text is shown as it is written.
constexpr qsizetype maxMarkdownLength = 400'000;

// GitHub-flavoured Markdown as HTML that runs and loads nothing: raw HTML stays text, an image becomes a
// link, and a link leads to http, https, mailto or a path. Safe on any thread.
QString markdownToHtml(const QString &markdown, const CodeHighlighter &highlight = {});
// The same, one string for each top-level block.
QStringList markdownToHtmlBlocks(const QString &markdown, const CodeHighlighter &highlight = {});

} // namespace paddock
