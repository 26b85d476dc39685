#include "core/exchange/RecordFile.h"

#include <QJsonDocument>

namespace paddock {

namespace {

constexpr qint64 chunkBytes = 1 << 20;

// Follows the nesting of JSON text, and checks nothing.
struct Nesting {
    int depth = 0;
    bool isInText = false;
    bool isEscaped = false;

    void take(char byte)
    {
        if (isInText)
            isInText = std::exchange(isEscaped, !isEscaped && byte == '\\') || byte != '"';
        else if (byte == '"')
            isInText = true;
        else
            depth += byte == '{' || byte == '[' ? 1 : byte == '}' || byte == ']' ? -1 : 0;
    }
};

} // namespace

// The frame keeps the line ends of what it leaves out, so that an error names the right line.
RecordFile::RecordFile(QIODevice &file) : m_file(file), m_start(file.peek(3) == "\xef\xbb\xbf" ? 3 : 0)
{
    QByteArray frame;
    Nesting nesting;
    QList<Span> *list = nullptr;
    int listDepth = 0;
    std::optional<Span> item;
    int line = 1;
    bool isBroken = false;
    qint64 place = m_start;
    file.seek(place);
    for (QByteArray chunk; !isBroken && !(chunk = file.read(chunkBytes)).isEmpty();) {
        for (const char byte : std::as_const(chunk)) {
            const bool isSpace = uchar(byte) <= ' ';
            const bool isOutside = !nesting.isInText;
            isBroken = isOutside ? !isSpace && nesting.depth <= 0 && !m_isBlank : byte == '\n';
            m_isBlank &= isSpace;
            if (list && isOutside && nesting.depth == listDepth && (byte == ',' || byte == ']')) {
                if (item)
                    list->append({item->start, place - item->start, item->line});
                item.reset();
                list = byte == ']' ? nullptr : list;
            } else if (list && !item && !isSpace) {
                item = {place, 0, line};
            }
            if (!list || byte == '\n' || isBroken)
                frame += byte;
            if (isBroken)
                break;
            nesting.take(byte);
            if (!list && isOutside && byte == '[' && nesting.depth <= 2) {
                const qsizetype end = frame.lastIndexOf('"');
                const qsizetype start = frame.lastIndexOf('"', end - 1) + 1;
                list = &m_lists[end < 0 ? QString() : QString::fromUtf8(frame.mid(start, end - start))];
                listDepth = nesting.depth;
            }
            line += byte == '\n' ? 1 : 0;
            ++place;
        }
    }
    m_frame = parseJson(QString::fromUtf8(frame).toUtf8());
}

void RecordFile::chooseLines()
{
    m_hasLines = true;
    m_chosen.clear();
    m_file.seek(m_start);
    for (int line = 1; !m_file.atEnd(); ++line) {
        const qint64 start = m_file.pos();
        if (const QByteArray text = m_file.readLine(); !QByteArrayView(text).trimmed().isEmpty())
            m_chosen.append({start, text.size(), line});
    }
}

void RecordFile::forEach(const std::function<void(const Record &)> &visit)
{
    m_damaged.clear();
    for (const Span &span : QList(m_chosen)) {
        if (progress && !progress(double(span.start) / double(m_file.size())))
            return;
        m_file.seek(span.start);
        // Going through QString replaces bytes that are not UTF-8.
        const QJsonDocument document =
            QJsonDocument::fromJson(QString::fromUtf8(m_file.read(span.size)).toUtf8());
        if (document.isObject())
            visit({m_hasLines ? span.line : 0, document.object()});
        else
            m_damaged.append(span.line);
    }
}

} // namespace paddock
