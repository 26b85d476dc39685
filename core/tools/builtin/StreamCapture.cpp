#include "core/tools/builtin/StreamCapture.h"

#include "core/text/Text.h"

#include <bit>
#include <cstring>

namespace paddock {

namespace {

constexpr char escapeByte = '\x1b';
constexpr qsizetype noteRoom = 100;
constexpr qsizetype longestRedrawnLine = 64 << 10;

bool continuesCharacter(char byte)
{
    return (byte & 0xc0) == 0x80;
}

qint64 countCharacters(QByteArrayView bytes)
{
    return bytes.size() - std::count_if(bytes.begin(), bytes.end(), continuesCharacter);
}

qint64 countCharacters(QStringView text)
{
    return std::count_if(text.begin(), text.end(), [](QChar unit) { return !unit.isLowSurrogate(); });
}

} // namespace

qsizetype unfinishedCharacterLength(QByteArrayView bytes)
{
    for (qsizetype length = 1; length <= std::min<qsizetype>(3, bytes.size()); ++length) {
        const char byte = bytes[bytes.size() - length];
        if (!continuesCharacter(byte))
            return std::countl_one(uchar(byte)) > length ? length : 0;
    }
    return 0;
}

void StreamCapture::add(QByteArrayView bytes)
{
    const auto find = [&](char byte, qsizetype from) {
        const void *found = std::memchr(bytes.data() + from, byte, bytes.size() - from);
        return found ? static_cast<const char *>(found) - bytes.data() : bytes.size();
    };
    qsizetype nextEscape = -1;
    qsizetype nextReturn = -1;
    for (qsizetype at = 0; at < bytes.size();) {
        if (m_state != State::Text) {
            addEscaped(bytes[at++]);
            continue;
        }
        nextEscape = nextEscape < at ? find(escapeByte, at) : nextEscape;
        nextReturn = nextReturn < at ? find('\r', at) : nextReturn;
        const qsizetype end = std::min(nextEscape, nextReturn);
        addText(bytes.sliced(at, end - at));
        if (end == bytes.size())
            break;
        if (end == nextEscape)
            m_state = State::Escape;
        else
            m_returned = true;
        at = end + 1;
    }
}

void StreamCapture::addText(QByteArrayView text)
{
    if (text.isEmpty())
        return;
    if (std::exchange(m_returned, false) && text.front() != '\n')
        m_line.truncate(0);
    qsizetype finished = text.lastIndexOf('\n') + 1;
    if (m_line.size() + text.size() - finished > longestRedrawnLine)
        finished = text.size();
    if (finished > 0) {
        keep(m_line);
        keep(text.first(finished));
        m_line.truncate(0);
    }
    m_line += text.sliced(finished);
}

void StreamCapture::addEscaped(char byte)
{
    if (byte == escapeByte) {
        m_state = State::Escape;
    } else if (byte == '\n') { // so that a stray escape cannot swallow the rest
        m_state = State::Text;
        addText("\n");
    } else if (m_state == State::String) {
        m_state = byte == '\a' ? State::Text : State::String;
    } else if (m_state == State::Control) {
        m_returned |= byte == 'G'; // moves to a column, which progress bars use in place of a return
        m_state = byte >= ' ' && byte < '@' ? State::Control : State::Text;
    } else if (byte == '[') {
        m_state = State::Control;
    } else if (QByteArrayView("]PX^_").contains(byte)) {
        m_state = State::String;
    } else if (byte < ' ' || byte > '/') {
        m_state = State::Text;
    }
}

void StreamCapture::keep(QByteArrayView text)
{
    const qsizetype forHead = std::min(text.size(), keptPerEnd() - m_head.size());
    m_head += text.first(forHead);
    m_tail += text.sliced(forHead);
    if (m_tail.size() > 8 * keptPerEnd()) {
        m_leftOut += countCharacters(QByteArrayView(m_tail).chopped(keptPerEnd()));
        m_tail.remove(0, m_tail.size() - keptPerEnd());
    }
}

QString StreamCapture::text() const
{
    const QByteArray end = m_tail + m_line;
    QString head = QString::fromUtf8(m_leftOut ? m_head : m_head + end);
    if (!m_leftOut && head.size() <= m_maxCharacters)
        return head;

    const qint64 total =
        m_leftOut ? countCharacters(m_head) + m_leftOut + countCharacters(end) : countCharacters(head);
    const qsizetype shownPerEnd = std::max<qsizetype>(0, m_maxCharacters - noteRoom) / 2;
    const QString tail = tailOf(m_leftOut ? QString::fromUtf8(end) : head, shownPerEnd);
    head = headOf(head, shownPerEnd);
    const qint64 leftOut = total - countCharacters(head) - countCharacters(tail);
    return head + QString("\n[... %1 characters left out ...]\n").arg(leftOut) + tail;
}

} // namespace paddock
