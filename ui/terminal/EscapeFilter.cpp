#include "ui/terminal/EscapeFilter.h"

#include "core/text/Text.h"
#include "core/tools/builtin/StreamCapture.h"

#include <QRegularExpression>

namespace paddock {

namespace {

constexpr char escapeCharacter = '\x1b';
constexpr qsizetype longestSequence = 100;
constexpr int mostRepeats = 500;

} // namespace

QByteArray EscapeFilter::pass(QByteArrayView bytes)
{
    QByteArray out;
    while (!bytes.isEmpty()) {
        qsizetype used = 1;
        if (m_state != State::Text || bytes.front() == escapeCharacter) {
            addEscaped(bytes.front(), out);
        } else {
            const qsizetype escape = bytes.indexOf(escapeCharacter);
            used = escape < 0 ? bytes.size() : escape;
            addText(bytes.first(used), out);
        }
        bytes = bytes.sliced(used);
    }
    return out;
}

void EscapeFilter::addText(QByteArrayView text, QByteArray &out)
{
    m_unfinished += text;
    const qsizetype whole = m_unfinished.size() - unfinishedCharacterLength(m_unfinished);
    QString decoded = QString::fromUtf8(m_unfinished.first(whole));
    m_unfinished.remove(0, whole);
    if (decoded.isEmpty())
        return;
    if (decoded.size() != whole) {
        static const QRegularExpression eightBitControls("[\\x{80}-\\x{9f}]");
        decoded.remove(eightBitControls);
    }
    m_lastCharacter = tailOf(decoded, 1).toUtf8();
    out += decoded.toUtf8();
}

void EscapeFilter::addEscaped(char byte, QByteArray &out)
{
    if (byte == escapeCharacter) {
        m_state = State::Escape;
        m_sequence.clear();
    } else if (byte == '\n') { // so that a stray escape cannot swallow the rest
        m_state = State::Text;
        out += byte;
    } else if (m_state == State::String) {
        m_state = byte == '\a' ? State::Text : State::String;
    } else if (m_state == State::Escape && m_sequence.isEmpty() && QByteArrayView("[]PX^_").contains(byte)) {
        m_state = byte == '[' ? State::Control : State::String;
    } else {
        if (m_sequence.size() < longestSequence)
            m_sequence += byte;
        if (byte >= ' ' && byte < (m_state == State::Control ? '@' : '0'))
            return;
        out += m_state == State::Control ? controlSequence() : escapeSequence();
        m_state = State::Text;
    }
}

QByteArray EscapeFilter::escapeSequence() const
{
    if (m_sequence == "8") // the same, except that libvterm then keeps the cursor on a screen that shrank
        return "\x1b[?1048l";
    static const QByteArrayList forAll{"7", "D", "E", "M", "(0", "(B", ")0", ")B"};
    static const QByteArrayList forTerminals{"=", ">", "H", "c"};
    const bool known = forAll.contains(m_sequence) || (!m_isLog && forTerminals.contains(m_sequence));
    return known ? escapeCharacter + m_sequence : QByteArray();
}

QByteArray EscapeFilter::controlSequence() const
{
    static const QRegularExpression forLogs(R"(\A(?:\d{0,4}(?:[;:]\d{0,4}){0,13}[@A-GKPXm`]|0?J)\z)");
    static const QRegularExpression forTerminals(
        R"(\A(?:\d{0,4}(?:[;:]\d{0,4}){0,13}[@A-MPSTXZ`acdfghlmnr]|\?(?:(?:1|7|12|25|1047|1048|1049|2004);?){1,8}[hl]|>0?c|!p)\z)");
    if (m_sequence.endsWith('b'))
        return m_lastCharacter.repeated(std::clamp(m_sequence.chopped(1).toInt(), 1, mostRepeats));
    const bool known = (m_isLog ? forLogs : forTerminals).match(QString::fromLatin1(m_sequence)).hasMatch();
    return known ? "\x1b[" + m_sequence : QByteArray();
}

} // namespace paddock
