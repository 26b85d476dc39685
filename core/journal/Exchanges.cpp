#include "core/journal/Exchanges.h"

#include <bit>
#include <zstd.h>

namespace paddock {

namespace {

constexpr int maxWindowLog = 27; // what zstd decodes by default
constexpr unsigned long long maxExchangeBytes = 1ULL << 30;

// What `bytes` shares with `reference` costs next to nothing.
QByteArray pack(QByteArrayView bytes, QByteArrayView reference = {})
{
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    if (const int window = std::bit_width(size_t(reference.size() + bytes.size())); window > 16) {
        ZSTD_CCtx_setParameter(context.get(), ZSTD_c_windowLog, std::min(window, maxWindowLog));
        ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, 1);
    }
    ZSTD_CCtx_refPrefix(context.get(), reference.data(), reference.size());
    QByteArray packed(ZSTD_compressBound(bytes.size()), Qt::Uninitialized);
    const size_t size =
        ZSTD_compress2(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
    packed.resize(ZSTD_isError(size) ? 0 : size);
    return packed;
}

std::optional<QByteArray> unpack(const QByteArray &packed, QByteArrayView reference = {})
{
    const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size > maxExchangeBytes)
        return std::nullopt;
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    ZSTD_DCtx_refPrefix(context.get(), reference.data(), reference.size());
    QByteArray bytes(size, Qt::Uninitialized);
    if (ZSTD_decompressDCtx(context.get(), bytes.data(), size, packed.data(), packed.size()) != size)
        return std::nullopt;
    return bytes;
}

qsizetype commonPrefix(QByteArrayView a, QByteArrayView b)
{
    constexpr qsizetype block = 1024; // memcmp is many times faster than comparing byte by byte
    qsizetype same = 0;
    while (same + block <= std::min(a.size(), b.size()) && a.sliced(same, block) == b.sliced(same, block))
        same += block;
    return std::mismatch(a.begin() + same, a.end(), b.begin() + same, b.end()).first - a.begin();
}

qsizetype commonSuffix(QByteArrayView a, QByteArrayView b)
{
    return std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
}

} // namespace

Result<> ExchangeReader::read(qint64 event)
{
    std::optional<bool> sound;
    const auto walked =
        m_database.run("WITH RECURSIVE chain(event) AS (SELECT ?1 UNION ALL SELECT base FROM exchanges JOIN "
                       "chain USING(event) "
                       "  WHERE base BETWEEN 1 AND event - 1 AND base != ?2) "
                       "SELECT base, prefix, suffix, middle, iif(event = ?1, response, NULL) FROM exchanges "
                       "WHERE event IN chain ORDER BY event",
                       {event, m_event}, [&](const Database::Row &row) {
                           if (!sound && row.integer(0) != m_event)
                               m_exchange = {};
                           sound = sound.value_or(true) && apply(row);
                       });
    if (walked && !sound)
        return fail("No request was stored for this event.", Error::Kind::NotFound);
    m_event = walked && *sound ? event : -1; // no row builds on what a failure leaves
    return walked && !*sound ? fail("The stored request or response is damaged.") : walked;
}

bool ExchangeReader::apply(const Database::Row &row)
{
    const qint64 prefix = row.integer(1);
    const qint64 suffix = row.integer(2);
    QByteArray &request = m_exchange.request;
    if (prefix < 0 || suffix < 0 || suffix > request.size() - prefix)
        return false;
    const qint64 replaced = request.size() - prefix - suffix;
    const auto middle = unpack(row.bytes(3), QByteArrayView(request).sliced(prefix, replaced));
    const QByteArray packedResponse = row.bytes(4);
    const auto response = packedResponse.isEmpty() ? QByteArray() : unpack(packedResponse);
    if (!middle || !response)
        return false;
    request.replace(prefix, replaced, *middle);
    m_exchange.response = *response;
    return true;
}

Result<> Exchanges::store(const QString &thread, const Event &event, const Exchange *exchange)
{
    Latest latest = m_latest.take(thread);
    const bool known = latest.event != 0 && latest.head == event.parent;
    if (!exchange) {
        if (known && !event.is<event::End>())
            m_latest.insert(thread, {event.id, latest.event, latest.request});
        return {};
    }
    // A damaged earlier request must not stop the thread: this one then stands alone.
    if (!known)
        latest = latestAt(event.parent).value_or(Latest());

    const qsizetype prefix = commonPrefix(latest.request, exchange->request);
    const auto before = QByteArrayView(latest.request).sliced(prefix);
    const auto after = QByteArrayView(exchange->request).sliced(prefix);
    const qsizetype suffix = commonSuffix(before, after);
    return m_database
        .run("INSERT INTO exchanges VALUES (?, ?, ?, ?, ?, ?)",
             {event.id, latest.event, qint64(prefix), qint64(suffix),
              pack(after.chopped(suffix), before.chopped(suffix)), pack(exchange->response)})
        .map([&] { m_latest.insert(thread, {event.id, event.id, exchange->request}); });
}

Result<Exchange> Exchanges::load(qint64 event)
{
    ExchangeReader reader(m_database);
    return reader.read(event).map([&] { return reader.exchange(); });
}

Result<Exchanges::Latest> Exchanges::latestAt(qint64 head)
{
    const auto event = m_database.integer(
        "WITH RECURSIVE up(id) AS (SELECT ? UNION ALL SELECT parent FROM events JOIN up USING(id) "
        "  WHERE parent < id AND id NOT IN (SELECT event FROM exchanges)) SELECT min(id) FROM up",
        {head});
    return event.and_then([&](qint64 id) {
        return load(id).map([&](const Exchange &exchange) { return Latest{head, id, exchange.request}; });
    });
}

} // namespace paddock
