#include "core/text/TextFile.h"

#include "core/text/Text.h"

#include <QList>
#include <QStringEncoder>

namespace paddock {

namespace {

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

bool isAscii(const QString &text)
{
    return std::ranges::all_of(text, [](QChar character) { return character.unicode() < 0x80; });
}

// In the file's own encoding, and with its mark.
QByteArray encodedLike(const QByteArray &file, const QString &text)
{
    const bool isMarked = QStringConverter::encodingForData(file).has_value();
    return QStringEncoder(encodingOf(file))(isMarked ? QChar::ByteOrderMark + withoutBom(text) : text);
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

bool isUnseen(QChar character)
{
    return character.category() == QChar::Other_Format;
}

QString asItLooks(const QString &text)
{
    QString plain;
    for (const QChar character : text) {
        if (character.category() == QChar::Separator_Space)
            plain += ' ';
        else if (character.category() == QChar::Punctuation_Dash || character == u'−')
            plain += '-';
        else if (QStringView(u"‘’“”").contains(character))
            plain += character <= u'’' ? '\'' : '"';
        else if (!isUnseen(character))
            plain += character;
    }
    return plain;
}

QString nameOfCharacter(QChar character)
{
    const QString code = "U+" + QString::number(character.unicode(), 16).toUpper().rightJustified(4, '0');
    if (character == ' ' || character == QChar::Nbsp)
        return character == ' ' ? QString("a plain space") : code + " (a no-break space)";
    return character.isSpace() || !character.isPrint() ? code : QString("%1 (%2)").arg(code, character);
}

QString absence(const QString &units, const QString &needle)
{
    if (const auto difference = lookAlikeIn(withLineFeeds(units), needle))
        return "oldString was not found. " + *difference;
    const QString words = needle.simplified();
    if (!words.isEmpty() && units.simplified().contains(words))
        return "oldString was not found, though the file has the same words with other spacing or "
               "indentation. Read it and copy the text exactly.";
    return "oldString was not found. Read the file and copy the text exactly.";
}

} // namespace

std::optional<QString> lookAlikeIn(const QString &text, const QString &needle)
{
    qsizetype before = asItLooks(text).indexOf(asItLooks(needle));
    qsizetype start = 0;
    for (; before > 0 || (start < text.size() && isUnseen(text[start])); ++start)
        before -= isUnseen(text[start]) ? 0 : 1;
    const auto [inText, inNeedle] =
        std::mismatch(text.begin() + start, text.end(), needle.begin(), needle.end());
    if (before < 0 || inText == text.end() || inNeedle == needle.end())
        return std::nullopt;
    return QString("Line %1 of the file has %2, where your text has %3.")
        .arg(QString::number(std::count(text.begin(), inText, '\n') + 1), nameOfCharacter(*inText),
             nameOfCharacter(*inNeedle));
}

bool isWide(QByteArrayView bytes)
{
    return encodingOf(bytes) != QStringConverter::Utf8;
}

bool isBinary(QByteArrayView bytes)
{
    return !isWide(bytes) && bytes.first(std::min(bytes.size(), binaryProbeBytes)).contains('\0');
}

qint64 countLines(const QByteArray &bytes)
{
    const QString text = decodeText(bytes).text;
    return text.count('\n') + (text.isEmpty() || text.endsWith('\n') ? 0 : 1);
}

Result<QByteArray> overwritten(const QByteArray &previous, QString content)
{
    if (isBinary(previous))
        return content.toUtf8();
    const auto [old, isValid] = decodeText(previous);
    if (!isValid)
        return fail(notUtf8);
    if (old.contains('\n') && old.count('\n') == old.count("\r\n") && !content.contains('\r'))
        content.replace("\n", "\r\n");
    return encodedLike(previous, content);
}

Result<EditedFile> edited(const QByteArray &bytes, const QString &oldText, const QString &newText, bool all)
{
    if (isBinary(bytes))
        return fail("The file is binary, so it cannot be edited as text.");
    // In a file of unknown encoding, ASCII is put in the place of ASCII, byte for byte.
    const auto [text, isValid] = decodeText(bytes);
    if (!isValid && (isWide(bytes) || !isAscii(oldText + newText)))
        return fail(notUtf8);
    const QString units = isValid ? text : QString::fromLatin1(bytes);
    const auto toUnits = [&](const QString &given) {
        return withLineFeeds(QStringConverter::encodingForData(bytes) ? withoutBom(given) : given);
    };
    const QString needle = toUnits(oldText);
    if (needle.isEmpty())
        return fail("oldString is empty. Give the text to replace, or use Write for a whole file.");
    const QString replacement = toUnits(newText);
    if (needle == replacement)
        return fail("oldString and newString are the same, line ends aside, so nothing would change.");

    const QString plain = withLineFeeds(units);
    const QList<qsizetype> places = occurrences(plain, needle, !all, all ? plain.size() : matchesNamed + 1);
    if (places.isEmpty())
        return fail(absence(units, needle));
    // In Shift-JIS and GBK, the second byte of a character can look like ASCII.
    if (!isValid && std::ranges::any_of(places, [&](qsizetype at) {
            return at > 0 && plain[at - 1].unicode() >= 0x80 && needle.front() >= '0';
        }))
        return fail(notUtf8);
    if (places.size() > 1 && !all)
        return fail(ambiguity(plain, places));
    if (places.size() * (replacement.size() - needle.size()) > maxEditedBytes)
        return fail(QString("The edit would add more than %1 MiB to the file. Use a command for that.")
                        .arg(maxEditedBytes >> 20));

    const Span part = differingPart(needle, replacement);
    const QString changed = replaceSpans(units, spansIn(units, places, part),
                                         replacement.sliced(part.begin).chopped(needle.size() - part.end));
    return EditedFile{isValid ? encodedLike(bytes, changed) : changed.toLatin1(), int(places.size())};
}

} // namespace paddock
