#pragma once

#include "ui/code/Latest.h"

#include <QTextBrowser>

namespace paddock {

// Rendered Markdown that loads nothing and opens nothing: HTML stays text, an image becomes a link,
// and a link only signals anchorClicked.
class MarkdownView : public QTextBrowser {
public:
    static constexpr qsizetype maxLength = 300'000;

    MarkdownView();

    void showMarkdown(const QString &text);

private:
    void rebuild();

    QString m_text;
    Latest m_work;
};

} // namespace paddock
