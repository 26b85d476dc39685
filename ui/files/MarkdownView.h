#pragma once

#include "ui/code/Latest.h"

#include <QTextBrowser>

namespace paddock {

// Rendered Markdown that loads nothing and opens nothing: HTML stays text, an image becomes a link,
// and a link only signals anchorClicked.
class MarkdownView : public QTextBrowser {
public:
    // Qt lays a text out in ever longer steps. Past the first length, they can be felt.
    static constexpr qsizetype quickLength = 100'000;
    static constexpr qsizetype maxLength = 300'000;

    MarkdownView();

    void showMarkdown(const QString &text);

protected:
    bool event(QEvent *event) override;

private:
    void rebuild();

    QString m_text;
    Latest m_work;
};

} // namespace paddock
