#include "ui/output/StoredOutput.h"

#include "base/System.h"

namespace paddock {

namespace {

// Where the text's nth line ends; its start for none, its end for more than it has.
qsizetype afterLines(const QByteArray &text, qsizetype count, qsizetype total)
{
    if (count > total)
        return text.size();
    qsizetype at = 0;
    for (; count > 0; --count)
        at = text.indexOf('\n', at) + 1;
    return at;
}

} // namespace

Result<StoredOutput> StoredOutput::load(const QString &logPath)
{
    const auto log = CommandLog::read(logPath);
    if (!log)
        return fail(log.error());
    StoredOutput output;
    qsizetype lines = 0;
    for (const LogChunk &chunk : *log) {
        lines += chunk.bytes.count('\n');
        output.bytes += chunk.bytes.size();
        output.hasErrors |= chunk.stream == OutputStream::Err;
    }
    if (lines <= maxLines) {
        output.chunks.assign(log->begin(), log->end());
        return output;
    }
    const qsizetype perEnd = maxLines / 2;
    qsizetype before = 0;
    for (const LogChunk &chunk : *log) {
        const qsizetype count = chunk.bytes.count('\n');
        if (before < perEnd)
            output.chunks.push_back(
                {chunk.stream, chunk.bytes.left(afterLines(chunk.bytes, perEnd - before, count))});
        if (before < perEnd && before + count >= perEnd)
            output.chunks.push_back(
                {OutputStream::Out,
                 QString("\x1b[m[... %1 lines are not shown here; \"Save log\" has them ...]\n")
                     .arg(lines - maxLines)
                     .toUtf8()});
        if (before + count >= lines - perEnd)
            output.chunks.push_back(
                {chunk.stream, chunk.bytes.mid(afterLines(chunk.bytes, lines - perEnd - before, count))});
        before += count;
    }
    return output;
}

Result<> StoredOutput::save(const QString &logPath, const QString &target)
{
    return CommandLog::read(logPath).and_then([&](const QList<LogChunk> &log) {
        QByteArray bytes;
        for (const LogChunk &chunk : log)
            bytes += chunk.bytes;
        return saveFile(target, bytes);
    });
}

} // namespace paddock
