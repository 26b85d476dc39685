#include "sandbox/client/MirrorPeer.h"

#include "sandbox/protocol/Encoding.h"
#include "sandbox/protocol/Frame.h"
#include "sandbox/protocol/Mirror.h"

namespace paddock {

namespace mirror = wire::mirror;

OutputSink MirrorPeer::sink()
{
    return [weak = weak_from_this()](OutputStream stream, const QByteArray &bytes) {
        if (const auto self = weak.lock(); self && stream == OutputStream::Out)
            self->take(bytes);
    };
}

Task<> MirrorPeer::serve(std::shared_ptr<Process> process)
{
    const std::weak_ptr<MirrorPeer> weak = weak_from_this();
    m_process = process;
    const ProcessEnd end = co_await process->finished();
    if (const auto self = weak.lock())
        self->close(end.explanation.isEmpty() ? "The program that carries them has ended." : end.explanation);
}

void MirrorPeer::close(const QString &why)
{
    if (!m_whyClosed.isEmpty())
        return;
    m_whyClosed = why;
    m_reply.resolve(fail(why));
    if (m_process)
        m_process->stop();
}

Task<Result<QByteArray>> MirrorPeer::sendTo(MirrorPeer &other)
{
    for (char request = mirror::listChanges;; request = mirror::nextBatch) {
        const auto batch = co_await ask(QByteArray(1, request));
        const auto taken = batch ? co_await other.ask(*batch) : batch;
        if (!taken || batch->startsWith(mirror::lastBatch))
            co_return taken.map([](const QByteArray &notes) { return notes.mid(1); });
    }
}

Task<Result<QByteArray>> MirrorPeer::ask(QByteArray message)
{
    constexpr qsizetype longestFailure = 2000;
    if (!m_whyClosed.isEmpty())
        co_return fail(m_whyClosed);
    std::string length;
    wire::appendNumber(length, message.size(), mirror::lengthBytes);
    m_reply = {};
    m_process->write(QByteArray::fromStdString(length) + message);
    const Result<QByteArray> reply = co_await Deferred(m_reply);
    if (reply && !reply->startsWith(mirror::batch) && !reply->startsWith(mirror::lastBatch))
        co_return fail(QString::fromUtf8(reply->mid(1, longestFailure)));
    co_return reply;
}

void MirrorPeer::take(const QByteArray &bytes)
{
    m_bytes += bytes;
    if (!m_isGreeted && m_bytes.size() >= std::ssize(wire::greeting)) {
        m_isGreeted = true;
        m_bytes.remove(0, std::ssize(wire::greeting));
    }
    if (!m_isGreeted || m_bytes.size() < mirror::lengthBytes)
        return;
    const uint64_t length = wire::numberIn({m_bytes.constData(), mirror::lengthBytes});
    const uint64_t received = m_bytes.size() - mirror::lengthBytes;
    if (length > mirror::maxMessageBytes || received > length) {
        m_bytes.clear();
        close("The program that carries them sent what makes no sense.");
    } else if (received == length) {
        m_reply.resolve(std::exchange(m_bytes, {}).mid(mirror::lengthBytes));
    }
}

} // namespace paddock
