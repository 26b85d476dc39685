#include "core/text/secrets/Shapes.h"

#include "core/text/secrets/Likeness.h"

#include <cstring>

namespace paddock::secrets {

namespace {

constexpr qsizetype maxAuthorityBytes = 4096;
constexpr qsizetype maxKeyBytes = 16 << 10;
constexpr qsizetype shortestKeyLine = 40;
constexpr qsizetype shortestCutKeyLine = 12;
constexpr qsizetype longestLineEnd = 16; // with quotes and indentation
constexpr qsizetype longestKeyGap = 200; // an encrypted key's headers, or the path that grep prints

// The size of the text when there is none. A text that ends inside the mark is undecided.
qsizetype nextMark(QByteArrayView bytes, QByteArrayView mark, qsizetype from, Sightings &seen)
{
    const QByteArrayView rest = bytes.sliced(from);
    if (rest.isEmpty())
        return from;
    if (const void *found = memmem(rest.data(), rest.size(), mark.data(), mark.size()))
        return static_cast<const char *>(found) - bytes.data();
    for (qsizetype length = 1; length < mark.size(); ++length) {
        if (rest.endsWith(mark.first(length)))
            seen.waitFrom(bytes.size() - length);
    }
    return bytes.size();
}

bool endsAuthority(char byte)
{
    return uchar(byte) <= ' ' || byte == '/' || byte == '"' || byte == '\'' || byte == '`' || byte == '<' ||
           byte == '>' || byte == '\\' || byte == '|';
}

// In "host:8080?to=a@b" there is no password.
bool startsWithPort(QByteArrayView text)
{
    const auto end = std::ranges::find_if(text, [](char byte) { return byte < '0' || byte > '9'; });
    return end != text.begin() && end != text.end() && std::strchr("?#,;)", *end);
}

std::optional<Span> passwordIn(QByteArrayView authority)
{
    const qsizetype end = authority.lastIndexOf('@');
    if (end <= 0)
        return std::nullopt;
    const qsizetype colon = authority.first(end).indexOf(':');
    const QByteArray user = authority.first(colon < 0 ? end : colon).toByteArray();
    const QByteArrayView host = authority.sliced(end + 1);
    if (host.startsWith("sha256:") || user.contains('?') || user.contains('#') || user.contains('['))
        return std::nullopt;
    if (colon >= 0) {
        const QByteArray password = authority.sliced(colon + 1, end - colon - 1).toByteArray();
        const bool isPattern = password.contains('[') || password.contains('{') || password.startsWith('(');
        if (!isPattern && !startsWithPort(password) && !isPlaceholder(password))
            return Span{colon + 1, end};
    }
    // A token can stand in the user's place.
    return generatedParts(user).isEmpty() ? std::nullopt : std::optional(Span{0, user.size()});
}

bool isBase64(char byte)
{
    return (isWordByte(byte) && byte != '_') || byte == '+' || byte == '/' || byte == '=';
}

void addKeyLines(QByteArrayView bytes, qsizetype header, Span body, Sightings &seen)
{
    qsizetype lastEnd = -1;
    for (qsizetype begin = body.begin, end = begin; begin < body.end; begin = end) {
        while (end < body.end && isBase64(bytes[end]))
            ++end;
        if (end == begin) {
            end += bytes[end] == '\\' ? 2 : 1; // the n of an escaped line end is no part of a line
            continue;
        }
        const QByteArrayView run = bytes.sliced(begin, end - begin);
        const qsizetype gap = begin - std::max(body.begin, lastEnd);
        if (gap > longestKeyGap)
            return;
        if (run.size() >= shortestKeyLine && looksRandom(run)) {
            seen.list.append(Sighting{header, {begin, end}});
            lastEnd = end;
            continue;
        }
        // The last line is short, and so is one that was cut.
        const bool isLast =
            lastEnd >= 0 && body.end < bytes.size() && body.end - end <= longestLineEnd && run.size() >= 4;
        if (gap <= longestLineEnd && (isLast || (run.size() >= shortestCutKeyLine && looksRandom(run))))
            return seen.list.append(Sighting{header, {begin, end}});
    }
}

} // namespace

void findUrlPasswords(QByteArrayView bytes, Sightings &seen)
{
    const QByteArrayView mark("://");
    for (qsizetype at = 0, end = 0; (at = nextMark(bytes, mark, at, seen)) < bytes.size();) {
        const qsizetype begin = at + mark.size();
        const qsizetype limit = std::min(bytes.size(), begin + maxAuthorityBytes);
        for (end = begin; end < limit && !endsAuthority(bytes[end]);)
            ++end;
        if (end == bytes.size())
            seen.waitFrom(at);
        if (const auto password = passwordIn(bytes.sliced(begin, end - begin)))
            seen.list.append(Sighting{at, {begin + password->begin, begin + password->end}});
        at = std::max(begin, end - 1); // the colon before a slash may begin another
    }
}

void findKeyLines(QByteArrayView bytes, Sightings &seen)
{
    const QByteArrayView mark("-----BEGIN ");
    constexpr qsizetype longestHeader = 48;
    for (qsizetype at = 0; (at = nextMark(bytes, mark, at, seen)) < bytes.size();) {
        const qsizetype header = std::exchange(at, at + mark.size());
        const QByteArrayView title = bytes.sliced(at, std::min(longestHeader, bytes.size() - at));
        const qsizetype titleEnd = title.indexOf("-----");
        if (titleEnd < 0 && title.size() < longestHeader)
            seen.waitFrom(header);
        if (titleEnd < 0 || !title.first(titleEnd).contains("PRIVATE KEY"))
            continue;
        at += titleEnd;
        const QByteArrayView body = bytes.sliced(at, std::min(maxKeyBytes, bytes.size() - at));
        const qsizetype footer = body.indexOf("-----END");
        if (footer < 0 && body.size() < maxKeyBytes)
            seen.waitFrom(header);
        const qsizetype end = at + (footer < 0 ? body.size() : footer);
        addKeyLines(bytes, header, {at, end}, seen);
        at = end;
    }
}

void findShapes(QByteArrayView bytes, const QSet<QByteArray> &revealed, Sightings &seen)
{
    Sightings shapes{seen.continues, seen.undecided};
    findUrlPasswords(bytes, shapes);
    findKeyLines(bytes, shapes);
    seen.undecided = shapes.undecided;
    for (const Sighting &one : std::as_const(shapes.list)) {
        if (!revealed.contains(bytes.sliced(one.span.begin, one.span.end - one.span.begin).toByteArray()))
            seen.list.append(one);
    }
}

} // namespace paddock::secrets
