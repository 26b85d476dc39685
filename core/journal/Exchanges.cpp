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
    Exchange exchange;
    bool found = false;
    bool sound = true;
    const auto read = m_database.run(
        "WITH RECURSIVE chain(event) AS (SELECT ?1 UNION ALL "
        "  SELECT base FROM exchanges JOIN chain USING(event) WHERE base BETWEEN 1 AND event - 1) "
        "SELECT prefix, suffix, middle, iif(event = ?1, response, NULL) FROM exchanges "
        "WHERE event IN chain ORDER BY event",
        {event}, [&](const Database::Row &row) {
            found = true;
            const qint64 prefix = row.integer(0);
            const qint64 replaced = exchange.request.size() - prefix - row.integer(1);
            sound = sound && prefix >= 0 && row.integer(1) >= 0 && replaced >= 0;
            const auto middle =
                sound ? unpack(row.bytes(2), QByteArrayView(exchange.request).sliced(prefix, replaced))
                      : std::nullopt;
            sound = middle.has_value();
            if (sound)
                exchange.request.replace(prefix, replaced, *middle);
            exchange.response = unpack(row.bytes(3)).value_or(QByteArray());
        });
    if (!read)
        return fail(read.error());
    if (!found)
        return fail("No request was stored for this event.", Error::Kind::NotFound);
    if (!sound)
        return fail("The stored request is damaged.");
    return exchange;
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
