#pragma once

#include "base/Async.h"

#include <QColor>
#include <QStringList>

// Every function here is safe on any thread. The first to highlight loads the syntax definitions, so the
// window calls them through onWorker. A `language` is a name, an alias ("py", "sh") or a file's path.

namespace paddock {

enum class SyntaxRole { Plain, Keyword, Function, Variable, Type, String, Number, Comment, Meta, Error };

struct SyntaxSpan {
    int start = 0;
    int length = 0;
    SyntaxRole role = SyntaxRole::Plain;
};
using LineSpans = QList<SyntaxSpan>;

// Lines past the first limit, and lines longer than the second, stay plain.
constexpr int maxHighlightedLines = 20'000;
constexpr int maxHighlightedLineLength = 1'500;

// The spans of each line, as far as it got: none for an unknown language.
QList<LineSpans> highlightLines(const QStringList &lines, const QString &language, const Cancel &cancel = {});

// The code, escaped, with <span class="hl-keyword"> and the like. It has no <pre> around it.
QString highlightHtml(const QString &code, const QString &language);
// The rules that colour those spans. This and syntaxColor load nothing.
QString highlightStyleSheet(bool dark);
QColor syntaxColor(SyntaxRole role, bool dark);

} // namespace paddock
