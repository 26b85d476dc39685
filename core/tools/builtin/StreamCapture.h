#pragma once

#include <QByteArray>
#include <QString>

namespace paddock {

// How many bytes at the end are the beginning of a UTF-8 character whose rest has yet to come.
qsizetype unfinishedCharacterLength(QByteArrayView bytes);

// One stream of a command as the model should see it, in flat memory: without escape sequences, with only
// the last frame of a redrawn line, and with its middle left out when it is long.
class StreamCapture {
public:
    explicit StreamCapture(qsizetype maxCharacters) : m_maxCharacters(maxCharacters) {}

    void add(QByteArrayView bytes);
    QString text() const;
    bool isCut() const
    {
        return m_leftOut > 0 || QString::fromUtf8(m_head + m_tail + m_line).size() > m_maxCharacters;
    }

private:
    enum class State { Text, Escape, Control, String };

    void addText(QByteArrayView text);
    void addEscaped(char byte);
    void keep(QByteArrayView text);
    // Enough for one end whatever its characters, so that the cut at a buffer's edge is never shown.
    qsizetype keptPerEnd() const { return 4 * m_maxCharacters; }

    qsizetype m_maxCharacters;
    State m_state = State::Text;
    bool m_returned = false; // the next text replaces the line
    QByteArray m_line;
    QByteArray m_head;
    QByteArray m_tail;
    qint64 m_leftOut = 0; // characters between head and tail
};

} // namespace paddock
