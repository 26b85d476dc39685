#include "ui/code/Highlighter.h"

#include <KSyntaxHighlighting/AbstractHighlighter>
#include <KSyntaxHighlighting/Definition>
#include <KSyntaxHighlighting/Format>
#include <KSyntaxHighlighting/Repository>
#include <KSyntaxHighlighting/State>
#include <QHash>
#include <array>
#include <mutex>

namespace paddock {
namespace {

namespace ksh = KSyntaxHighlighting;

struct RoleStyle {
    const char *name;
    QRgb light;
    QRgb dark;
};

constexpr std::array<RoleStyle, 10> roleStyles{{{"plain", 0x1f2328, 0xe6edf3},
                                                {"keyword", 0xb4237a, 0xff8fb8},
                                                {"function", 0x6f42c1, 0xd2a8ff},
                                                {"variable", 0x953800, 0xffb070},
                                                {"type", 0x0550ae, 0x79c0ff},
                                                {"string", 0x116329, 0x8ddb8c},
                                                {"number", 0x0550ae, 0x79c0ff},
                                                {"comment", 0x656d76, 0x959ea9},
                                                {"meta", 0x7d5a00, 0xe3c06b},
                                                {"error", 0xcf222e, 0xff7b72}}};

SyntaxRole roleOf(ksh::Theme::TextStyle style)
{
    using enum ksh::Theme::TextStyle;
    switch (style) {
    case Keyword:
    case ControlFlow:
        return SyntaxRole::Keyword;
    case Function:
    case BuiltIn:
    case Extension:
        return SyntaxRole::Function;
    case Variable:
    case SpecialChar:
        return SyntaxRole::Variable;
    case DataType:
    case Attribute:
        return SyntaxRole::Type;
    case Char:
    case String:
    case VerbatimString:
    case SpecialString:
        return SyntaxRole::String;
    case DecVal:
    case BaseN:
    case Float:
    case Constant:
        return SyntaxRole::Number;
    case Comment:
    case Documentation:
    case CommentVar:
    case RegionMarker:
        return SyntaxRole::Comment;
    case Preprocessor:
    case Import:
    case Annotation:
    case Information:
    case Warning:
    case Others:
        return SyntaxRole::Meta;
    case Alert:
    case Error:
        return SyntaxRole::Error;
    default:
        return SyntaxRole::Plain;
    }
}

// The library is not thread-safe. This is held for a line at a time, so a long job delays no short one.
std::mutex libraryMutex;

ksh::Definition definitionFor(const QString &language)
{
    // Never destroyed: a worker may still be highlighting when the program ends.
    static const auto *repository = new ksh::Repository;
    static const QHash<QString, QString> names = [] {
        QHash<QString, QString> found{{"shell", "Bash"},    {"console", "Bash"},     {"golang", "Go"},
                                      {"jsonc", "JSON"},    {"jsonl", "JSON"},       {"csharp", "C#"},
                                      {"make", "Makefile"}, {"docker", "Dockerfile"}};
        for (const ksh::Definition &definition : repository->definitions())
            found.insert(definition.name().toLower(), definition.name());
        return found;
    }();

    const QString lower = language.trimmed().toLower();
    if (names.contains(lower))
        return repository->definitionForName(names.value(lower));
    const ksh::Definition byFile = repository->definitionForFileName(language);
    return byFile.isValid() ? byFile : repository->definitionForFileName("file." + lower.section('/', -1));
}

class SpanCollector : public ksh::AbstractHighlighter {
public:
    LineSpans next(const QString &line)
    {
        // The library's styles for diffs are borrowed ones, which here would make a removed line green.
        if (definition().name() == "Diff") {
            const qsizetype mark = QStringView(u"+-@").indexOf(line.isEmpty() ? ' ' : line[0]);
            const std::array roles{SyntaxRole::String, SyntaxRole::Error, SyntaxRole::Comment};
            return mark < 0 ? LineSpans() : LineSpans{{0, int(line.size()), roles.at(mark)}};
        }
        if (line.size() <= maxHighlightedLineLength)
            m_state = highlightLine(QStringView(line), m_state);
        return std::exchange(m_spans, {});
    }

private:
    void applyFormat(int offset, int length, const ksh::Format &format) override
    {
        const SyntaxRole role = roleOf(format.textStyle());
        if (length > 0 && role != SyntaxRole::Plain)
            m_spans.append({offset, length, role});
    }

    ksh::State m_state;
    LineSpans m_spans;
};

} // namespace

QList<LineSpans> highlightLines(const QStringList &lines, const QString &language, const Cancel &cancel)
{
    if (language.isEmpty())
        return {};
    std::unique_lock lock(libraryMutex);
    SpanCollector collector;
    collector.setDefinition(definitionFor(language));
    if (!collector.definition().isValid())
        return {};

    QList<LineSpans> spans;
    for (const QString &line : lines) {
        if (spans.size() == maxHighlightedLines || cancel.stop_requested())
            break;
        spans.append(collector.next(line));
        lock.unlock();
        lock.lock();
    }
    return spans;
}

QString highlightHtml(const QString &code, const QString &language)
{
    const QStringList lines = code.split('\n');
    const QList<LineSpans> spans = highlightLines(lines, language);
    QStringList html;
    for (qsizetype index = 0; index < lines.size(); ++index) {
        const QString &line = lines[index];
        QString &out = html.emplace_back();
        int done = 0;
        for (const SyntaxSpan &span : spans.value(index)) {
            out += line.mid(done, span.start - done).toHtmlEscaped();
            out += QString("<span class=\"hl-%1\">").arg(roleStyles.at(size_t(span.role)).name);
            out += line.mid(span.start, span.length).toHtmlEscaped() + "</span>";
            done = span.start + span.length;
        }
        out += line.mid(done).toHtmlEscaped();
    }
    return html.join('\n');
}

QString highlightStyleSheet(bool dark)
{
    QString rules;
    for (const RoleStyle &style : roleStyles)
        rules += QString(".hl-%1{color:%2}").arg(style.name, QColor(dark ? style.dark : style.light).name());
    return rules;
}

QColor syntaxColor(SyntaxRole role, bool dark)
{
    const RoleStyle &style = roleStyles.at(size_t(role));
    return {dark ? style.dark : style.light};
}

} // namespace paddock
