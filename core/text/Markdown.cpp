#include "core/text/Markdown.h"

#include <QRegularExpression>
#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>
#include <memory>
#include <mutex>

namespace paddock {

namespace {

constexpr int markdownOptions = CMARK_OPT_VALIDATE_UTF8 | CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE;

QList<cmark_node *> nodesBelow(cmark_node *root)
{
    QList<cmark_node *> nodes;
    const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> walk(cmark_iter_new(root), cmark_iter_free);
    for (auto step = cmark_iter_next(walk.get()); step != CMARK_EVENT_DONE;
         step = cmark_iter_next(walk.get())) {
        if (step == CMARK_EVENT_ENTER)
            nodes.append(cmark_iter_get_node(walk.get()));
    }
    return nodes;
}

void replaceNode(cmark_node *old, cmark_node *replacement)
{
    while (cmark_node *child = cmark_node_first_child(old))
        cmark_node_append_child(replacement, child);
    cmark_node_replace(old, replacement);
    cmark_node_free(old);
}

cmark_node *textNode(const char *text)
{
    cmark_node *node = cmark_node_new(CMARK_NODE_TEXT);
    cmark_node_set_literal(node, text);
    return node;
}

void replaceWithCode(cmark_node *node, const QString &language, const CodeHighlighter &highlight)
{
    QString code = QString::fromUtf8(cmark_node_get_literal(node));
    if (code.endsWith('\n'))
        code.chop(1);
    const QString html = highlight && !language.isEmpty() ? highlight(code, language) : code.toHtmlEscaped();
    cmark_node *block = cmark_node_new(CMARK_NODE_CUSTOM_BLOCK);
    cmark_node_set_on_enter(block, ("<pre><code>" + html + "</code></pre>").toUtf8().constData());
    replaceNode(node, block);
}

bool isHarmlessTarget(const QString &target)
{
    // A colon is allowed in a path only before a line number.
    static const QRegularExpression harmless(R"(\A(?:https?://|mailto:|(?![\s/\\]{2})[^:]*(?::\d+){0,2}\z))",
                                             QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression script(R"(script:)", QRegularExpression::CaseInsensitiveOption);
    return harmless.match(target).hasMatch() && (target.contains("://") || !target.contains(script));
}

void replaceWithLink(cmark_node *node)
{
    const char *target = cmark_node_get_url(node);
    cmark_node *link = cmark_node_new(isHarmlessTarget(target) ? CMARK_NODE_LINK : CMARK_NODE_CUSTOM_INLINE);
    cmark_node_set_url(link, target);
    cmark_node_set_title(link, target); // hovering tells where it really leads
    if (cmark_node_get_type(node) == CMARK_NODE_IMAGE)
        cmark_node_append_child(link, textNode(cmark_node_first_child(node) ? "Image: " : "Image"));
    replaceNode(node, link);
}

void makeInert(cmark_node *node, const CodeHighlighter &highlight)
{
    switch (cmark_node_get_type(node)) {
    case CMARK_NODE_CODE_BLOCK:
        return replaceWithCode(node, QString::fromUtf8(cmark_node_get_fence_info(node)).section(' ', 0, 0),
                               highlight);
    case CMARK_NODE_HTML_BLOCK:
        return replaceWithCode(node, "html", highlight);
    case CMARK_NODE_HTML_INLINE:
        return replaceNode(node, textNode(cmark_node_get_literal(node)));
    case CMARK_NODE_IMAGE:
    case CMARK_NODE_LINK:
        return replaceWithLink(node);
    default:
        return;
    }
}

} // namespace

QStringList markdownToHtmlBlocks(const QString &markdown, const CodeHighlighter &highlight)
{
    if (markdown.size() > maxMarkdownLength)
        return {"<pre><code>" + markdown.toHtmlEscaped() + "</code></pre>"};

    // cmark-gfm keeps its extensions' special characters in global tables.
    static std::mutex parsing;
    std::unique_lock lock(parsing);
    cmark_gfm_core_extensions_ensure_registered();
    const std::unique_ptr<cmark_parser, decltype(&cmark_parser_free)> parser(
        cmark_parser_new(markdownOptions), cmark_parser_free);
    for (const char *name : {"table", "strikethrough", "autolink", "tasklist"})
        cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension(name));
    const QByteArray bytes = markdown.toUtf8();
    cmark_parser_feed(parser.get(), bytes.constData(), bytes.size());
    const std::unique_ptr<cmark_node, decltype(&cmark_node_free)> document(cmark_parser_finish(parser.get()),
                                                                           cmark_node_free);
    lock.unlock();

    for (cmark_node *node : nodesBelow(document.get()))
        makeInert(node, highlight);

    QStringList blocks;
    for (cmark_node *block = cmark_node_first_child(document.get()); block; block = cmark_node_next(block)) {
        char *html = cmark_render_html(block, markdownOptions, nullptr);
        blocks.append(QString::fromUtf8(html));
        std::free(html);
    }
    return blocks;
}

QString markdownToHtml(const QString &markdown, const CodeHighlighter &highlight)
{
    return markdownToHtmlBlocks(markdown, highlight).join(QString());
}

QString fenced(const QString &text, const QString &language)
{
    qsizetype longest = 2;
    qsizetype run = 0;
    for (const QChar c : text)
        longest = std::max(longest, run = c == '`' ? run + 1 : 0);
    const QString fence(longest + 1, '`');
    return fence + language + '\n' + text + (text.endsWith('\n') ? "" : "\n") + fence;
}

} // namespace paddock
