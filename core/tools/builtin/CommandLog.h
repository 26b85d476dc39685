#pragma once

#include "base/Result.h"
#include "core/text/Secrets.h"
#include "core/tools/Tool.h"
#include "sandbox/SandboxSpec.h"
#include "sandbox/client/Process.h"

#include <QFile>
#include <deque>

namespace paddock {

struct LogChunk {
    OutputStream stream = OutputStream::Out;
    QByteArray bytes;
};

// A command's raw output on disk, in order of arrival. Past its cap it keeps the beginning and the end,
// with a line between them that says how much is missing. There is no file until there is output.
class CommandLog {
public:
    CommandLog(const QString &path, qint64 maxBytes);

    void add(OutputStream stream, const QByteArray &bytes);
    // Writes the end. False when there is no log.
    bool finish();

    // A log that a crash cut short gives what it has.
    static Result<QList<LogChunk>> read(const QString &path);
    // For secrets that became known only after the log was written.
    static void scrub(const QString &path, const Secrets &secrets);

private:
    void write(OutputStream stream, const QByteArray &bytes);

    QFile m_file;
    qint64 m_headRoom;
    qint64 m_tailRoom;
    std::deque<LogChunk> m_tail;
    qint64 m_leftOut = 0;
};

// The path by which Read gives a call's log.
QString outputPathOf(const QString &key);

// Cuts a long result to what the model gets, and says how to read the rest.
void cutWithRestLogged(ToolOutput &output, const Invocation &call, const Limits &limits);

} // namespace paddock
