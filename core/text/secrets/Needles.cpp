#include "core/text/secrets/Needles.h"

#include "core/text/secrets/Likeness.h"

#include <QtEndian>
#include <bit>
#include <cstring>

namespace paddock::secrets {

namespace {

constexpr size_t longStart = sizeof(quint64);
// Up to here the C library's search for each beats one pass for all.
constexpr size_t fewEntries = 8;

struct Probe {
    size_t word;
    quint64 bits;
};

Probe probeFor(quint64 start, size_t words)
{
    const quint64 hash = start * 0x9e3779b97f4a7c15;
    return {(hash >> 32) & (words - 1), quint64(1) << (hash >> 58) | quint64(1) << (hash >> 52 & 63)};
}

} // namespace

void Needles::Filter::add(quint64 start)
{
    const Probe probe = probeFor(start, words.size());
    words[probe.word] |= probe.bits;
}

bool Needles::Filter::mayHold(quint64 start) const
{
    const Probe probe = probeFor(start, words.size());
    return (words[probe.word] & probe.bits) == probe.bits;
}

Needles::Needles(std::vector<Needle> needles) : m_needles(std::move(needles))
{
    for (const Needle &needle : m_needles) {
        const std::string_view text(needle.text.constData(), needle.text.size());
        if (needle.text.size() >= shortest)
            m_entries.push_back({text, &needle});
        for (qsizetype at = 0; needle.pieceSize > 0 && at + needle.pieceSize <= needle.text.size(); ++at) {
            if (looksRandom(QByteArrayView(needle.text).sliced(at, needle.pieceSize)))
                m_entries.push_back({text.substr(at, needle.pieceSize)});
        }
    }
    // Of equal texts the one that blanks most is kept.
    std::ranges::sort(m_entries, {}, [](const Entry &entry) {
        return std::tuple(entry.text, entry.needle ? entry.needle->kept : 0, !entry.needle);
    });
    m_entries.erase(std::ranges::unique(m_entries, {}, &Entry::text).begin(), m_entries.end());

    constexpr size_t fewestWords = 256;
    m_byEight.words.resize(std::bit_ceil(std::max(fewestWords, m_entries.size())));
    for (int index = 0; index < int(m_entries.size()); ++index) {
        Entry &entry = m_entries[index];
        for (entry.shorter = index - 1;
             entry.shorter >= 0 && !entry.text.starts_with(m_entries[entry.shorter].text);)
            entry.shorter = m_entries[entry.shorter].shorter;
        if (entry.text.size() >= longStart) {
            m_byEight.add(qFromUnaligned<quint64>(entry.text.data()));
        } else {
            m_byFour.words.resize(fewestWords);
            m_byFour.add(qFromUnaligned<quint32>(entry.text.data()));
        }
    }
}

// The next position that the filters let through. The last few are too short for them, and all count.
qsizetype Needles::nextCandidate(std::string_view text, qsizetype at) const
{
    const qsizetype last = qsizetype(text.size()) - qsizetype(longStart);
    const bool hasShort = !m_byFour.words.empty();
    for (; at <= last; ++at) {
        if (m_byEight.mayHold(qFromUnaligned<quint64>(text.data() + at)) ||
            (hasShort && m_byFour.mayHold(qFromUnaligned<quint32>(text.data() + at))))
            break;
    }
    return at;
}

// Gives the position at which to go on.
qsizetype Needles::matchAt(std::string_view text, qsizetype at, Sightings &seen) const
{
    const std::string_view rest = text.substr(at);
    const auto after = std::ranges::upper_bound(m_entries, rest, {}, &Entry::text);
    if (after != m_entries.end() && after->text.starts_with(rest))
        seen.waitFrom(at);
    for (int index = int(after - m_entries.begin()) - 1; index >= 0; index = m_entries[index].shorter) {
        const Entry &entry = m_entries[index];
        if (!rest.starts_with(entry.text))
            continue;
        const qsizetype end = at + qsizetype(entry.text.size());
        if (!entry.needle) {
            if (!seen.list.isEmpty() && seen.list.last().from <= at && seen.list.last().span.end > at)
                seen.list.last().span.end = std::max(seen.list.last().span.end, end);
            else
                seen.list.append(Sighting{at, {at, end}});
            break;
        }
        if (entry.needle->endsWord && rest.size() == entry.text.size())
            seen.waitFrom(at);
        else if (entry.needle->endsWord && isWordByte(rest[entry.text.size()]))
            continue;
        seen.list.append(Sighting{at, {at + entry.needle->kept, end}});
        return end;
    }
    return at + 1;
}

void Needles::find(QByteArrayView bytes, Sightings &seen) const
{
    const std::string_view text(bytes.data(), bytes.size());
    const auto occurs = [&](const Entry &entry) {
        return text.size() >= entry.text.size() &&
               memmem(text.data(), text.size(), entry.text.data(), entry.text.size());
    };
    qsizetype at = 0;
    if (m_entries.size() <= fewEntries && std::ranges::none_of(m_entries, occurs)) {
        qsizetype longest = 0;
        for (const Entry &entry : m_entries)
            longest = std::max(longest, qsizetype(entry.text.size()));
        at = std::max<qsizetype>(0, bytes.size() - longest);
    }
    while ((at = nextCandidate(text, at)) < bytes.size())
        at = matchAt(text, at, seen);
}

} // namespace paddock::secrets
