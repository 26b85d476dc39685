#include "core/tools/builtin/CommandLog.h"

#include "base/System.h"
#include "core/text/CutShort.h"
#include "core/tools/builtin/StreamScrubber.h"

#include <QDir>
#include <QtEndian>

namespace paddock {

namespace {

// On disk, a chunk is its stream's descriptor ('1' or '2'), its length in four bytes, and its bytes.
constexpr qsizetype chunkHeaderSize = 5;
// What a chunk of the tail costs in memory, beyond its bytes.
constexpr qsizetype chunkOverhead = 64;

} // namespace

CommandLog::CommandLog(const QString &path, qint64 maxBytes)
    : m_file(path), m_headRoom(maxBytes / 2), m_tailRoom(maxBytes / 2 - chunkOverhead)
{
}

void CommandLog::add(OutputStream stream, const QByteArray &bytes)
{
    if (bytes.isEmpty() || m_file.fileName().isEmpty())
        return;
    const qsizetype forHead = std::clamp<qint64>(m_headRoom - chunkHeaderSize, 0, bytes.size());
    if (forHead > 0) {
        write(stream, bytes.left(forHead));
        m_headRoom -= chunkHeaderSize + forHead;
    }
    if (forHead == bytes.size())
        return;
    m_tail.push_back({stream, bytes.mid(forHead)});
    m_tailRoom -= chunkOverhead + m_tail.back().bytes.size();
    while (m_tailRoom < 0 && !m_tail.empty()) {
        QByteArray &oldest = m_tail.front().bytes;
        const qsizetype dropped = std::min<qint64>(-m_tailRoom, oldest.size());
        m_leftOut += dropped;
        m_tailRoom += dropped;
        if (dropped < oldest.size()) {
            oldest.remove(0, dropped);
        } else {
            m_tailRoom += chunkOverhead;
            m_tail.pop_front();
        }
    }
}

bool CommandLog::finish()
{
    if (m_leftOut > 0)
        write(OutputStream::Out, "\x1b[m\n[... " + QByteArray::number(m_leftOut) + " bytes left out ...]\n");
    for (const LogChunk &chunk : std::exchange(m_tail, {}))
        write(chunk.stream, chunk.bytes);
    return m_file.isOpen();
}

void CommandLog::write(OutputStream stream, const QByteArray &bytes)
{
    if (!m_file.isOpen()) {
        QDir().mkpath(QFileInfo(m_file).path());
        if (!m_file.open(QIODevice::WriteOnly | QIODevice::Unbuffered, QFile::ReadOwner | QFile::WriteOwner))
            return;
    }
    QByteArray header(chunkHeaderSize, stream == OutputStream::Out ? '1' : '2');
    qToLittleEndian(quint32(bytes.size()), header.data() + 1);
    m_file.write(header + bytes);
}

Result<QList<LogChunk>> CommandLog::read(const QString &path)
{
    return loadFile(path).map([](const QByteArray &file) {
        QList<LogChunk> chunks;
        for (qsizetype at = 0; at + chunkHeaderSize < file.size();) {
            const qsizetype length = qFromLittleEndian<quint32>(file.data() + at + 1);
            chunks.append({file[at] == '2' ? OutputStream::Err : OutputStream::Out,
                           file.mid(at + chunkHeaderSize, length)});
            at += chunkHeaderSize + length;
        }
        return chunks;
    });
}

void CommandLog::scrub(const QString &path, const Secrets &secrets)
{
    const QList<LogChunk> chunks = read(path).value_or(QList<LogChunk>());
    CommandLog log(path, std::numeric_limits<qint64>::max());
    std::array scrubbers{StreamScrubber(secrets), StreamScrubber(secrets)};
    for (const LogChunk &chunk : chunks)
        log.add(chunk.stream, scrubbers.at(size_t(chunk.stream)).add(chunk.bytes));
    for (const OutputStream stream : {OutputStream::Out, OutputStream::Err})
        log.add(stream, scrubbers.at(size_t(stream)).finish());
}

QString outputPathOf(const QString &key)
{
    return "output:" + key;
}

void cutWithRestLogged(ToolOutput &output, const Invocation &call, const Limits &limits)
{
    if (output.text.size() <= limits.outputCharacters)
        return;
    const QString whole = call.secrets.scrub(output.text);
    CommandLog log(call.logFile, limits.logBytes);
    log.add(OutputStream::Out, whole.toUtf8());
    output.text = cutShort(whole, limits.outputCharacters);
    if (log.finish()) {
        output.details["log"] = QFileInfo(call.logFile).fileName();
        output.text += QString("\n[To see all of it, Read %1.]").arg(outputPathOf(call.key));
    }
}

} // namespace paddock
