#include "core/net/HttpConnection.h"

namespace paddock {

namespace {

constexpr qsizetype maxHeadBytes = 64 << 10;

} // namespace

HttpConnection::HttpConnection(std::shared_ptr<Channel> channel) : m_channel(std::move(channel))
{
    m_tasks.spawn(receive());
}

// It reads on during a response, to notice a client that has gone.
Task<> HttpConnection::receive()
{
    for (QByteArray bytes; m_received.size() <= maxBodyBytes + maxHeadBytes &&
                           !(bytes = co_await m_channel->read()).isEmpty();) {
        m_received += bytes;
        std::exchange(m_news, {}).resolve(true);
    }
    m_tasks.cancel();
    m_news.resolve(false);
}

Task<Result<QByteArray>> HttpConnection::take(qsizetype size)
{
    while (m_received.size() < size) {
        if (!co_await Deferred(m_news))
            co_return cancelled();
    }
    const QByteArray taken = m_received.first(size);
    m_received.remove(0, size);
    co_return taken;
}

Task<Result<QByteArray>> HttpConnection::takeUpTo(QByteArray end)
{
    while (!m_received.contains(end)) {
        if (m_received.size() > maxHeadBytes)
            co_return fail("The request's headers have more than 64 KiB.");
        if (!co_await Deferred(m_news))
            co_return cancelled();
    }
    co_return co_await take(m_received.indexOf(end) + end.size());
}

Task<Result<HttpConnection::Head>> HttpConnection::readHead()
{
    const Result<QByteArray> text = co_await takeUpTo("\r\n\r\n");
    if (!text)
        co_return fail(text.error());
    QByteArrayList lines = text->trimmed().split('\n');
    const QByteArrayList words = lines.takeFirst().trimmed().split(' ');
    if (words.size() != 3 || words[2] != "HTTP/1.1")
        co_return fail("This is not a request of HTTP/1.1.");
    Head head{words[0], words[1].split('?').first()};
    for (const QByteArray &line : std::as_const(lines)) {
        const qsizetype colon = line.indexOf(':');
        head.headers[line.left(colon).trimmed().toLower()] = line.mid(colon + 1).simplified();
    }
    co_return head;
}

Task<Result<QByteArray>> HttpConnection::readBody(Head head)
{
    if (head.headers.value("expect").toLower() == "100-continue")
        m_tasks.spawn(m_channel->write("HTTP/1.1 100 Continue\r\n\r\n"));
    const bool isChunked = head.headers.value("transfer-encoding").toLower() == "chunked";
    for (QByteArray body;;) {
        const Result<QByteArray> sizeText =
            isChunked ? co_await takeUpTo("\r\n")
                      : Result<QByteArray>(head.headers.value("content-length", "0"));
        if (!sizeText)
            co_return sizeText;
        bool isNumber = false;
        const qsizetype size = sizeText->trimmed().toLongLong(&isNumber, isChunked ? 16 : 10);
        if (!isNumber || size < 0 || size > maxBodyBytes - body.size())
            co_return fail(
                QString("A request must state its length, of at most %1 MiB.").arg(maxBodyBytes >> 20));
        const Result<QByteArray> part = co_await take(size + (isChunked ? 2 : 0));
        if (!part || !isChunked)
            co_return part;
        if (size == 0)
            co_return body;
        body += part->first(size);
    }
}

void HttpConnection::send(int status, const HttpHeaders &headers, const QByteArray &part, bool isLast)
{
    QByteArray bytes;
    if (!std::exchange(m_isResponding, !isLast)) {
        bytes = "HTTP/1.1 " + QByteArray::number(status) + " \r\nTransfer-Encoding: chunked\r\n";
        for (const auto &[name, value] : headers)
            bytes += value.isEmpty() ? QByteArray() : name + ": " + value + "\r\n";
        bytes += "\r\n";
    }
    if (!part.isEmpty())
        bytes += QByteArray::number(part.size(), 16) + "\r\n" + part + "\r\n";
    m_tasks.spawn(m_channel->write(isLast ? bytes + "0\r\n\r\n" : bytes));
}

Task<> HttpConnection::close()
{
    m_channel->close();
    return m_tasks.join();
}

} // namespace paddock
