#include "core/policy/PathSpelling.h"

#include <QRegularExpression>

namespace paddock {

namespace {

constexpr qsizetype maxSpellings = 256;

QString escaped(const QString &text, QLatin1String characters)
{
    QString result;
    for (const QChar character : text) {
        if (characters.contains(character))
            result += '\\';
        result += character;
    }
    return result;
}

// The choices of the first braces that close and hold a comma; nothing when there are none.
QStringList withBracesOpened(const QString &text)
{
    QList<QList<qsizetype>> open; // for each: where its brace and its commas are
    for (qsizetype index = 0; index < text.size(); ++index) {
        if (text[index] == '\\') {
            ++index;
        } else if (text[index] == '{') {
            open.append({index});
        } else if (text[index] == ',' && !open.isEmpty()) {
            open.last() << index;
        } else if (text[index] == '}' && !open.isEmpty()) {
            const QList<qsizetype> marks = open.takeLast() << index;
            if (marks.size() == 2)
                continue;
            QStringList choices;
            for (qsizetype mark = 1; mark < marks.size(); ++mark)
                choices << text.first(marks.first()) + text.first(marks[mark]).mid(marks[mark - 1] + 1) +
                               text.mid(index + 1);
            return choices;
        }
    }
    return {};
}

// Web frameworks name files [id], [...slug] and [[lang]]. Ranges, [Mm] and *.[ch] are sets of characters.
QString withRoutesEscaped(QString pattern)
{
    static const QRegularExpression route(
        R"((?<![\w.*\\])\[(?!(\w-\w)+\]|(?i:(\w)\2)\])\[?(\.\.\.)?[A-Za-z_][\w=-]+\]\]?(?![\w*]))");
    for (qsizetype from = 0;;) {
        const QRegularExpressionMatch match = route.match(pattern, from);
        if (!match.hasMatch())
            return pattern;
        const QString plain = plainSpelling(match.captured());
        pattern.replace(match.capturedStart(), match.capturedLength(), plain);
        from = match.capturedStart() + plain.size();
    }
}

} // namespace

QString plainSpelling(const QString &pattern)
{
    return escaped(pattern, QLatin1String("?[\\"));
}

QStringList globSpellings(const QString &pattern, bool keepRoutes)
{
    QStringList spellings{pattern};
    for (qsizetype index = 0; index < spellings.size();) {
        const QStringList choices = withBracesOpened(spellings[index]);
        if (choices.isEmpty()) {
            ++index;
            continue;
        }
        spellings.removeAt(index);
        spellings += choices;
        spellings.removeDuplicates();
        if (spellings.size() > maxSpellings)
            return {};
    }
    spellings.removeAll(QString());
    if (keepRoutes)
        std::ranges::transform(spellings, spellings.begin(), withRoutesEscaped);
    return spellings;
}

bool hasEscapes(const QString &pattern)
{
    static const QRegularExpression escape(R"(\\[?[\]{}\\])");
    return pattern.contains(escape);
}

QString exactSpelling(const QString &path)
{
    if (globSpellings(path, true) == QStringList{plainSpelling(path)})
        return path;
    return escaped(path, QLatin1String("?[]{}\\"));
}

} // namespace paddock
