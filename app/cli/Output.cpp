#include "app/cli/Output.h"

#include <cstdio>
#include <unistd.h>

namespace paddock::cli {

namespace {

QString spelledOut(const QString &original, const QRegularExpression &characters)
{
    // Through UTF-8 and back, since a regular expression does not search text that holds half a character.
    const QString text = QString::fromUtf8(original.toUtf8()).replace("\r\n", "\n");
    QString shown;
    qsizetype copied = 0;
    for (const QRegularExpressionMatch &match : characters.globalMatch(text)) {
        shown += text.sliced(copied, match.capturedStart() - copied);
        for (const QChar unit : match.capturedView())
            shown += QString("\\u%1").arg(uint(unit.unicode()), 4, 16, QChar('0'));
        copied = match.capturedEnd();
    }
    return shown + text.sliced(copied);
}

void put(FILE *stream, const QByteArray &bytes)
{
    std::fwrite(bytes.constData(), 1, bytes.size(), stream);
    std::fflush(stream);
}

// Escape sequences and direction changes could rewrite what the terminal shows.
void putText(FILE *stream, const QString &text)
{
    static const QRegularExpression dangerous(
        R"([\x00-\x08\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}])");
    put(stream, spelledOut(text, dangerous).toUtf8());
}

} // namespace

QString withInvisiblesShown(const QString &text)
{
    static const QRegularExpression invisible(R"([\p{Cf}\p{Zl}\p{Zp}]|(?! )\p{Zs})");
    return spelledOut(text, invisible);
}

Result<> checkStandardOutput()
{
    return std::ferror(stdout) ? fail("Not all of the output could be written. Check that its disk has free "
                                      "space, and that its reader has not quit.")
                               : success();
}

bool isStandardOutputTerminal()
{
    static const bool terminal = isatty(STDOUT_FILENO);
    return terminal;
}

void printText(const QString &text)
{
    putText(stdout, text);
}

void printLine(const QString &text)
{
    putText(stdout, text + '\n');
}

void printQuestion(const QString &text)
{
    putText(stderr, text);
}

void printWarning(const QString &text)
{
    putText(stderr, "paddock: " + text + '\n');
}

void printJson(const QJsonObject &line)
{
    // What a terminal gets is still the same JSON: \uXXXX is its own escape.
    printBytes(jsonText(line) + '\n');
}

void printBytes(const QByteArray &bytes)
{
    if (isStandardOutputTerminal())
        printText(QString::fromUtf8(bytes));
    else
        put(stdout, bytes);
}

QJsonObject jsonLine(const Thread &thread)
{
    const auto orNull = [](const QString &text) { return text.isEmpty() ? QJsonValue() : text; };
    return {{"type", "thread"},
            {"id", thread.id},
            {"workspace", orNull(thread.settings.workspace)},
            {"conversation", thread.conversation},
            {"parent", orNull(thread.parent)},
            {"title", thread.title},
            {"status", nameOf(thread.status)},
            {"updatedAt", thread.updatedAt}};
}

QJsonObject jsonLine(const Event &event)
{
    QJsonObject line = event.data;
    line["type"] = event.type;
    if (event.time != 0)
        line["time"] = event.time;
    for (const char *internal : {"native", "overrides", "value", "images"})
        line.remove(QLatin1String(internal));
    if (line.value("parent").isNull())
        line.remove("parent");

    if (event.is<event::Assistant>()) {
        QJsonArray calls;
        for (const ToolCall &call : event.as<event::Assistant>().toolCalls)
            calls.append(QJsonObject{{"id", call.id}, {"name", call.name}, {"input", call.input}});
        line["tool_calls"] = calls;
    }
    return line;
}

} // namespace paddock::cli
