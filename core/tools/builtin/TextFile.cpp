#include "core/tools/builtin/TextFile.h"

#include <QtEndian>

namespace paddock {

namespace {

using Encoding = TextFormat::Encoding;

constexpr qsizetype binaryProbeBytes = 8192;
constexpr int matchesNamed = 8;

QString withoutBom(QString text)
{
    while (text.startsWith(QChar::ByteOrderMark))
        text.remove(0, 1);
    return text;
}

QString withLineFeeds(QString text)
{
    return text.replace("\r\n", "\n");
}

// Edits work on a file's code units, bytes or UTF-16, so that what does not decode is still kept.
QString unitsOf(const TextFormat &format, QByteArrayView body)
{
    return format.isWide() ? format.decode(body) : QString::fromLatin1(body);
}

QByteArray bytesOf(const TextFormat &format, const QString &units)
{
    return format.isWide() ? format.encode(units) : units.toLatin1();
}

// The first `limit` places where the needle occurs.
QList<qsizetype> occurrences(const QString &text, const QString &needle, bool overlapping, qsizetype limit)
{
    QList<qsizetype> places;
    const qsizetype step = overlapping ? 1 : needle.size();
    for (qsizetype at = text.indexOf(needle); at >= 0 && places.size() < limit;
         at = text.indexOf(needle, at + step))
        places.append(at);
    return places;
}

struct Span {
    qsizetype begin = 0;
    qsizetype end = 0;
};

// Where `part` of each match lies in the file. The places count a CRLF as one.
QList<Span> spansIn(const QString &units, const QList<qsizetype> &places, Span part)
{
    qsizetype nextCrlf = units.indexOf("\r\n");
    qsizetype skipped = 0;
    const auto original = [&](qsizetype position) {
        for (; nextCrlf >= 0 && nextCrlf < position + skipped; ++skipped)
            nextCrlf = units.indexOf("\r\n", nextCrlf + 2);
        return position + skipped;
    };
    QList<Span> spans;
    for (const qsizetype place : places)
        spans.append({original(place + part.begin), original(place + part.end)});
    return spans;
}

// The part of the needle that the replacement does not repeat. The lines around it keep their own line ends.
Span differingPart(const QString &needle, const QString &replacement)
{
    const qsizetype before = std::ranges::mismatch(needle, replacement).in1 - needle.begin();
    const auto after = std::mismatch(needle.rbegin(), needle.rend() - before, replacement.rbegin(),
                                     replacement.rend() - before);
    return {before, needle.rend() - after.first};
}

// In a file with both kinds, the line that a change starts on decides.
bool endsInCrlf(const QString &units, qsizetype lineFeed)
{
    if (lineFeed < 0)
        lineFeed = units.lastIndexOf('\n');
    return lineFeed > 0 && units[lineFeed - 1] == '\r';
}

QString replaceSpans(const QString &units, const QList<Span> &spans, const QString &replacement)
{
    const QString withCrlf = QString(replacement).replace("\n", "\r\n");
    QString result;
    qsizetype copied = 0;
    qsizetype lineEnd = -1;
    bool crlf = false;
    for (const Span &span : spans) {
        if (span.begin > lineEnd) {
            const qsizetype lineFeed = units.indexOf('\n', span.begin);
            crlf = endsInCrlf(units, lineFeed);
            lineEnd = lineFeed < 0 ? units.size() : lineFeed;
        }
        result += QStringView(units).sliced(copied, span.begin - copied);
        result += crlf ? withCrlf : replacement;
        copied = span.end;
    }
    return result += QStringView(units).sliced(copied);
}

QString ambiguity(const QString &text, const QList<qsizetype> &places)
{
    QStringList lines;
    for (const qsizetype place : places.mid(0, matchesNamed))
        lines.append(QString::number(QStringView(text).first(place).count('\n') + 1));
    const bool more = places.size() > matchesNamed;
    return QString("oldString is not unique: it matches %1 times (lines %2). Include more of the text around "
                   "it, or set replaceAll.")
        .arg(more ? QString("more than %1").arg(matchesNamed) : QString::number(places.size()),
             lines.join(", ") + (more ? ", ..." : ""));
}

QString absence(const QString &units, const QString &needle)
{
    const QString words = needle.simplified();
    if (!words.isEmpty() && units.simplified().contains(words))
        return "oldString was not found, though the file has the same words with other spacing or "
               "indentation. Read it and copy the text exactly.";
    return "oldString was not found. Read the file and copy the text exactly.";
}

} // namespace

std::optional<TextFormat> TextFormat::of(QByteArrayView bytes)
{
    const QByteArrayView utf32Bom("\xff\xfe\0\0", 4);
    if (bytes.startsWith("\xff\xfe") && !bytes.startsWith(utf32Bom))
        return TextFormat{Encoding::Utf16Le, "\xff\xfe"};
    if (bytes.startsWith("\xfe\xff"))
        return TextFormat{Encoding::Utf16Be, "\xfe\xff"};
    if (bytes.first(std::min(bytes.size(), binaryProbeBytes)).contains('\0'))
        return std::nullopt;
    if (bytes.startsWith("\xef\xbb\xbf"))
        return TextFormat{Encoding::Utf8, "\xef\xbb\xbf"};
    return TextFormat{narrowEncodingOf(bytes)};
}

Encoding TextFormat::narrowEncodingOf(QByteArrayView bytes)
{
    if (bytes.isValidUtf8())
        return Encoding::Utf8;
    const QString text = QString::fromUtf8(bytes);
    const bool partlyUtf8 = std::any_of(text.begin(), text.end(), [](QChar character) {
        return character.unicode() > 0x7f && character != QChar::ReplacementCharacter;
    });
    return partlyUtf8 ? Encoding::Utf8 : Encoding::Latin1;
}

bool TextFormat::canHold(const QString &text) const
{
    return encoding != Encoding::Latin1 || QString::fromLatin1(text.toLatin1()) == text;
}

QString TextFormat::decode(QByteArrayView body) const
{
    if (!isWide())
        return encoding == Encoding::Latin1 ? QString::fromLatin1(body) : QString::fromUtf8(body);
    QString text(body.size() / 2, Qt::Uninitialized);
    if (encoding == Encoding::Utf16Le)
        qFromLittleEndian<quint16>(body.data(), text.size(), text.data());
    else
        qFromBigEndian<quint16>(body.data(), text.size(), text.data());
    return text;
}

QByteArray TextFormat::encode(const QString &text) const
{
    if (!isWide())
        return encoding == Encoding::Latin1 ? text.toLatin1() : text.toUtf8();
    QByteArray body(text.size() * 2, Qt::Uninitialized);
    if (encoding == Encoding::Utf16Le)
        qToLittleEndian<quint16>(text.data(), text.size(), body.data());
    else
        qToBigEndian<quint16>(text.data(), text.size(), body.data());
    return body;
}

std::optional<QString> textOf(const QByteArray &bytes)
{
    const auto format = TextFormat::of(bytes);
    if (!format)
        return std::nullopt;
    return format->decode(QByteArrayView(bytes).sliced(format->bom.size()));
}

qint64 countLines(const QByteArray &bytes)
{
    const TextFormat format = TextFormat::of(bytes).value_or(TextFormat());
    const QString units = unitsOf(format, QByteArrayView(bytes).sliced(format.bom.size()));
    return units.count('\n') + (units.isEmpty() || units.endsWith('\n') ? 0 : 1);
}

Result<QByteArray> overwritten(const QByteArray &previous, QString content)
{
    const auto format = TextFormat::of(previous);
    if (!format)
        return content.toUtf8();
    if (content.contains(QChar::ReplacementCharacter) && format->encoding == Encoding::Utf8 &&
        !previous.isValidUtf8())
        return fail(
            "It holds bytes that are not UTF-8, which Read shows as U+FFFD, and this would replace them with "
            "that character. Use Edit on the text around them.");
    const QString units = unitsOf(*format, QByteArrayView(previous).sliced(format->bom.size()));
    if (units.contains('\n') && units.count('\n') == units.count("\r\n") && !content.contains('\r'))
        content.replace("\n", "\r\n");
    if (!format->bom.isEmpty())
        content = withoutBom(content);
    return format->canHold(content) ? format->bom + format->encode(content) : content.toUtf8();
}

Result<EditedFile> edited(const QByteArray &bytes, const QString &oldText, const QString &newText, bool all)
{
    const auto format = TextFormat::of(bytes);
    if (!format)
        return fail("The file is binary, so it cannot be edited as text.");
    const auto toUnits = [&](const QString &text) {
        return unitsOf(*format,
                       format->encode(withLineFeeds(format->bom.isEmpty() ? text : withoutBom(text))));
    };
    const QString needle = toUnits(oldText);
    if (needle.isEmpty())
        return fail("oldString is empty. Give the text to replace, or use Write for a whole file.");
    if (!format->canHold(withoutBom(oldText + newText)))
        return fail("The file is not UTF-8, and its encoding lacks a character of this edit. Leave that "
                    "character out, or convert the file first, for example with iconv.");
    const QString replacement = toUnits(newText);
    if (needle == replacement)
        return fail("oldString and newString are the same, line ends aside, so nothing would change.");

    const QByteArrayView body = QByteArrayView(bytes).sliced(format->bom.size());
    const QString units = unitsOf(*format, body);
    const QString plain = withLineFeeds(units);
    const QList<qsizetype> places = occurrences(plain, needle, !all, all ? plain.size() : matchesNamed + 1);
    if (places.isEmpty())
        return fail(absence(units, needle));
    if (places.size() > 1 && !all)
        return fail(ambiguity(plain, places));
    if (places.size() * (replacement.size() - needle.size()) > maxEditedBytes)
        return fail(QString("The edit would add more than %1 MiB to the file. Use a command for that.")
                        .arg(maxEditedBytes >> 20));

    const Span part = differingPart(needle, replacement);
    const QString changed = replaceSpans(units, spansIn(units, places, part),
                                         replacement.sliced(part.begin).chopped(needle.size() - part.end));
    const QByteArray oddByte = format->isWide() ? bytes.right(body.size() % 2) : QByteArray();
    return EditedFile{format->bom + bytesOf(*format, changed) + oddByte, int(places.size())};
}

} // namespace paddock
