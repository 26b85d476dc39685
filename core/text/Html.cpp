#include "core/text/Html.h"

#include <QHash>
#include <QRegularExpression>

namespace paddock {

namespace {

QString withoutEntities(const QString &text)
{
    static const QRegularExpression entity(R"(&(?:#(\d{1,7})|#[xX]([\da-fA-F]{1,6})|(\w{2,8}));)");
    static const QHash<QString, QString> named{
        {"lt", "<"},    {"gt", ">"},    {"amp", "&"},   {"quot", "\""}, {"apos", "'"},   {"nbsp", " "},
        {"mdash", "—"}, {"ndash", "–"}, {"lsquo", "‘"}, {"rsquo", "’"}, {"ldquo", "“"},  {"rdquo", "”"},
        {"copy", "©"},  {"times", "×"}, {"para", "¶"},  {"rarr", "→"},  {"hellip", "…"}, {"middot", "·"}};
    QString plain;
    qsizetype from = 0;
    for (const auto &match : entity.globalMatch(text)) {
        const char32_t code = match.captured(1).toUInt() + match.captured(2).toUInt(nullptr, 16);
        plain += text.sliced(from, match.capturedStart() - from);
        plain += code > 0 && code <= QChar::LastValidCodePoint && !QChar::isSurrogate(code)
                     ? QString::fromUcs4(&code, 1)
                     : named.value(match.captured(3), match.captured());
        from = match.capturedEnd();
    }
    return plain + text.sliced(from);
}

class Reader {
public:
    void addText(QString text)
    {
        static const QRegularExpression spaces(R"([ \t\r\n]+)");
        if (m_preformatted == 0 && text.replace(spaces, " ").startsWith(' ') &&
            (result.isEmpty() || result.back().isSpace()))
            text.remove(0, 1);
        result += withoutEntities(text);
    }

    void addTag(const QString &name, bool closes, const QString &attributes)
    {
        static const QStringList paragraphs{"p",  "pre",        "table", "ul", "ol",
                                            "dl", "blockquote", "title", "hr"};
        static const QStringList lines{"div",     "br",      "li",     "tr",     "dt", "dd",
                                       "section", "article", "header", "footer", "nav"};
        static const QRegularExpression target(R"re(\bhref\s*=\s*["']?([^"'\s#][^"'\s]*))re");
        const int level = name.size() == 2 && name[0] == 'h' ? name[1].digitValue() : 0;
        if (level > 0 || paragraphs.contains(name))
            endLine("\n\n");
        else if (lines.contains(name))
            endLine("\n");

        if (name == "pre")
            m_preformatted = std::max(0, m_preformatted + (closes ? -1 : 1));
        else if (name == "a" && closes && !m_link.isEmpty())
            result += " (" + std::exchange(m_link, {}) + ')';
        else if (name == "a")
            m_link = withoutEntities(target.match(attributes).captured(1));
        else if (!closes)
            result += level > 0                      ? QString(level, '#') + ' '
                      : name == "li"                 ? "- "
                      : name == "td" || name == "th" ? "| "
                                                     : "";
    }

    QString result;

private:
    void endLine(const QString &ending)
    {
        while (result.endsWith(' '))
            result.chop(1);
        while (!result.isEmpty() && !result.endsWith(ending))
            result += '\n';
    }

    int m_preformatted = 0;
    QString m_link;
};

} // namespace

QString htmlAsText(const QString &html)
{
    static const QRegularExpression tag(
        R"re(<!--|<(/?)([!?a-zA-Z][^\s/<>]*+)((?:[^<>"]++|"[^"<]*+"|")*+)>)re");
    static const QStringList unseen{"script", "style", "svg", "template", "noscript"};
    Reader reader;
    qsizetype from = 0;
    for (const auto &match : tag.globalMatch(html)) {
        if (match.capturedStart() < from)
            continue;
        reader.addText(html.sliced(from, match.capturedStart() - from));
        from = match.capturedEnd();
        const QString name = match.captured(2).toLower();
        const bool closes = match.capturedLength(1) > 0;
        if (name.isEmpty() || (unseen.contains(name) && !closes && !match.captured(3).endsWith('/'))) {
            const qsizetype end =
                html.indexOf(name.isEmpty() ? QString("-->") : "</" + name, from, Qt::CaseInsensitive);
            from = end < 0 ? html.size() : end + (name.isEmpty() ? 3 : 0);
        } else {
            reader.addTag(name, closes, match.captured(3));
        }
    }
    reader.addText(html.sliced(from));
    return reader.result.trimmed();
}

} // namespace paddock
