#pragma once

#include <QString>

namespace paddock {

// What a reader sees of a page, with its headings, lists and links as in Markdown.
QString htmlAsText(const QString &html);

} // namespace paddock
