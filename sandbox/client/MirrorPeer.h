#pragma once

#include "base/Async.h"
#include "base/Result.h"
#include "sandbox/client/Process.h"

namespace paddock {

// The host's end of one `paddock-guest --mirror`.
class MirrorPeer : public std::enable_shared_from_this<MirrorPeer> {
public:
    OutputSink sink();
    // Ends when the process does.
    Task<> serve(std::shared_ptr<Process> process);

    const QString &whyClosed() const { return m_whyClosed; } // empty while it is open
    void close(const QString &why);

    // Sends its changes to the other, and gives the other's notes.
    Task<Result<QByteArray>> sendTo(MirrorPeer &other);

private:
    Task<Result<QByteArray>> ask(QByteArray message);
    void take(const QByteArray &bytes);

    std::shared_ptr<Process> m_process;
    QByteArray m_bytes;
    bool m_isGreeted = false;
    Deferred<Result<QByteArray>> m_reply;
    QString m_whyClosed;
};

} // namespace paddock
