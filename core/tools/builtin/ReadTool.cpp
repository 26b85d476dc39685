#include "core/text/Text.h"
#include "core/text/TextFile.h"
#include "core/tools/builtin/CommandLog.h"
#include "core/tools/builtin/Executors.h"
#include "core/tools/builtin/StreamCapture.h"
#include "sandbox/client/Sandbox.h"

#include <QMimeDatabase>
#include <QtEndian>

namespace paddock::builtin {

namespace {

constexpr qint64 linesPerPage = 2000;
// A script can use more of a file than a model can.
constexpr qint64 maxContentBytes = 1 << 20;
// What every provider accepts: 5 MB once in base64, and 8,000 pixels a side.
constexpr qint64 maxImageBytes = 3'750'000;
constexpr quint32 maxImageSide = 8000;

struct Excerpt {
    QString content;
    qint64 startLine = 1;
    qint64 endLine = 0;
    bool lineCut = false;
    qint64 totalLines = 0;
    qint64 size = 0;
};

QJsonObject valueOf(const Excerpt &excerpt, bool truncated)
{
    QJsonObject value{{"content", excerpt.content},
                      {"metadata", QJsonObject{{"totalLines", excerpt.totalLines},
                                               {"startLine", excerpt.startLine},
                                               {"endLine", excerpt.endLine},
                                               {"size", excerpt.size}}}};
    if (truncated)
        value["truncated"] = true;
    return value;
}

qsizetype endOfLine(const QString &text, qsizetype from)
{
    const qsizetype lineFeed = text.indexOf('\n', from);
    return lineFeed < 0 ? text.size() : lineFeed + 1;
}

// Keeps the whole lines up to `lastLine` that fit, or else the beginning of the first.
Excerpt shortened(Excerpt excerpt, qint64 lastLine, qsizetype maxLength)
{
    const QString &text = excerpt.content;
    qsizetype length = 0;
    qint64 line = excerpt.startLine - 1;
    for (; line < lastLine && length < text.size() && endOfLine(text, length) <= maxLength; ++line)
        length = endOfLine(text, length);
    if (length == 0 && !text.isEmpty()) {
        excerpt.lineCut = true;
        length = maxLength;
        ++line;
    }
    excerpt.endLine = line;
    excerpt.content = headOf(text, length);
    return excerpt;
}

// Of a whole file. The guest counts lines in bytes, which is wrong for UTF-16.
Excerpt excerptOf(const QByteArray &file, qint64 startLine, qint64 lastLine)
{
    const QString text = decodeText(file).text;
    qsizetype start = 0;
    for (qint64 line = 1; line < startLine && start < text.size(); ++line)
        start = endOfLine(text, start);
    return shortened({text.mid(start), startLine, 0, false, countLines(file), file.size()}, lastLine,
                     maxContentBytes);
}

ToolOutput textOutput(const Invocation &call, const Excerpt &excerpt, qint64 lastLine, const QString &sha256)
{
    if (excerpt.startLine > std::max<qint64>(excerpt.totalLines, 1))
        return ToolOutput::failure({QString("startLine %1 is past the end: the file has %2.")
                                        .arg(excerpt.startLine)
                                        .arg(counted(excerpt.totalLines, "line"))});
    const bool truncated = excerpt.lineCut || excerpt.endLine < std::min(lastLine, excerpt.totalLines);
    if (!call.input.contains("endLine"))
        lastLine = excerpt.startLine + linesPerPage - 1;
    constexpr qsizetype noteRoom = 200;
    const Excerpt page = shortened(excerpt, lastLine, std::max(noteRoom, maxCharacters(call) - noteRoom));
    QString text = QString(page.content).replace("\r\n", "\n");
    if (page.totalLines == 0)
        addNote(text, "The file is empty.");
    if (page.lineCut)
        addNote(
            text,
            QString("Line %1 is too long and was cut. Use a command to see more of it.").arg(page.endLine));
    if (page.startLine > 1 || page.endLine < page.totalLines) {
        QString note =
            QString("Lines %1-%2 of %3.").arg(page.startLine).arg(page.endLine).arg(page.totalLines);
        if (page.endLine < page.totalLines)
            note += QString(" Continue with startLine %1.").arg(page.endLine + 1);
        addNote(text, note);
    }
    ToolOutput output{.text = text,
                      .value = valueOf(excerpt, truncated),
                      .details = {{"startLine", page.startLine},
                                  {"endLine", page.endLine},
                                  {"totalLines", page.totalLines},
                                  {"seen", versionOf(sha256)}}};
    // A script gets more than a page.
    const Excerpt &seen = call.key.contains('.') ? excerpt : page;
    if (seen.lineCut || seen.endLine < seen.totalLines)
        output.details["seenTo"] = seen.endLine - (seen.lineCut ? 1 : 0);
    return output;
}

QString imageType(const QByteArray &head)
{
    if (head.startsWith("\x89PNG\r\n\x1a\n"))
        return "image/png";
    if (head.startsWith("\xff\xd8\xff"))
        return "image/jpeg";
    if ((head.startsWith("GIF87a") || head.startsWith("GIF89a")) && head.contains('\0'))
        return "image/gif";
    return head.startsWith("RIFF") && head.mid(8, 4) == "WEBP" ? "image/webp" : "";
}

bool isOversizedPng(const QByteArray &head)
{
    constexpr qsizetype widthAt = 16;
    constexpr qsizetype heightAt = 20;
    return head.mid(12, 4) == "IHDR" && head.size() >= heightAt + 4 &&
           std::max(qFromBigEndian<quint32>(head.data() + widthAt),
                    qFromBigEndian<quint32>(head.data() + heightAt)) > maxImageSide;
}

Task<ToolOutput> readNonText(Invocation call, QString path, FileLines file)
{
    QString type = imageType(file.head);
    const QString name = shownPath(call, path);
    const QString size = counted(file.size, "byte");
    ToolOutput output{.value = valueOf({.size = file.size}, true)};
    if (type.isEmpty()) {
        type = co_await onWorker([&] { return QMimeDatabase().mimeTypeForData(file.head).name(); });
        addNote(output.text,
                QString("%1 is a binary file (%2, %3), so it is not shown.").arg(name, type, size));
    } else if (file.size > maxImageBytes || isOversizedPng(file.head)) {
        addNote(output.text,
                QString("%1 is a binary image (%2, %3) too large to show. Make a copy of at most "
                        "3.75 MB and 8000 pixels a side, and read that.")
                    .arg(name, type, size));
    } else {
        const auto image = co_await call.sandbox->read(path, 0, maxImageBytes);
        if (!image)
            co_return ToolOutput::failure(image.error());
        output.images = {Image{type, image->bytes}};
        addNote(output.text, QString("%1 is a binary image (%2, %3).").arg(name, type, size));
    }
    output.details = {{"mediaType", type}, {"size", file.size}, {"seen", versionOf(file.sha256)}};
    co_return output;
}

// As the model would have got it, had it been short.
Result<QByteArray> loggedOutput(const Invocation &call, const QString &key)
{
    const auto chunks = CommandLog::read(QFileInfo(call.logFile).path() + '/' + key + ".log");
    if (!chunks)
        return fail("No output is kept under that name. Make the call again.");
    StreamCapture capture(call.sandbox->spec().limits.logBytes);
    for (const LogChunk &chunk : *chunks)
        capture.add(chunk.bytes);
    return capture.text().toUtf8();
}

} // namespace

Task<ToolOutput> read(Invocation call)
{
    const QString path = call.input.value("path").toString();
    const qint64 startLine = call.input.value("startLine").toInteger(1);
    const qint64 endLine = call.input.value("endLine").toInteger(0);
    const qint64 lastLine = endLine > 0 ? endLine : std::numeric_limits<qint64>::max();
    if (lastLine < startLine)
        co_return ToolOutput::failure(
            {QString("endLine %1 is before startLine %2.").arg(endLine).arg(startLine)});

    static const QRegularExpression output(R"(\Aoutput:((?:check-)?[\da-f]{12}[\d.]*)\z)");
    if (const QString key = output.match(path).captured(1); !key.isEmpty()) {
        const auto excerpt = co_await onWorker([&] {
            return loggedOutput(call, key).map(
                [&](const QByteArray &text) { return excerptOf(text, startLine, lastLine); });
        });
        co_return excerpt ? textOutput(call, *excerpt, lastLine, {}) : ToolOutput::failure(excerpt.error());
    }
    const auto file = co_await call.sandbox->readLines(path, startLine, endLine, maxContentBytes);
    if (!file)
        co_return ToolOutput::failure(file.error());
    if (isBinary(file->head) || !imageType(file->head).isEmpty())
        co_return co_await readNonText(call, path, *file);

    // The result is blanked as it is recorded. Some lines of a key show what they are only by the rest.
    if (const auto screen = co_await screenFor(call, {path}, file->head.contains("PRIVATE KEY-----"));
        !screen)
        co_return ToolOutput::failure(screen.error());

    if (isWide(file->head)) {
        if (file->size > maxEditedBytes)
            co_return ToolOutput::failure(
                {QString("A UTF-16 file over %1 MiB cannot be read. Convert it with "
                         "iconv first.")
                     .arg(maxEditedBytes >> 20)});
        const auto whole = co_await call.sandbox->read(path, 0, maxEditedBytes);
        if (!whole)
            co_return ToolOutput::failure(whole.error());
        const Excerpt excerpt =
            co_await onWorker([&] { return excerptOf(whole->bytes, startLine, lastLine); });
        co_return textOutput(call, excerpt, lastLine, file->sha256);
    }
    const auto [content, isValid] =
        file->lineCut ? decodePart(file->bytes, QStringConverter::Utf8)
                      : DecodedText{QString::fromUtf8(file->bytes), file->bytes.isValidUtf8()};
    if (!isValid)
        co_return ToolOutput::failure({QString("%1 cannot be read. %2").arg(shownPath(call, path), notUtf8)});
    co_return textOutput(call,
                         {content, startLine, file->endLine, file->lineCut, file->totalLines, file->size},
                         lastLine, file->sha256);
}

} // namespace paddock::builtin
