#pragma once

#include <QByteArray>

namespace paddock {

// Stands before libvterm, which trusts its input: old versions overrun a buffer on a long parameter list
// and hang on a repeat of nothing. What passes is whole, valid characters and short, known sequences.
// Titles, links and clipboard requests never do.
class EscapeFilter {
public:
    // A log also loses the sequences that would clear or overwrite what a command printed before.
    explicit EscapeFilter(bool isLog) : m_isLog(isLog) {}

    QByteArray pass(QByteArrayView bytes);

private:
    enum class State { Text, Escape, Control, String };

    void addText(QByteArrayView text, QByteArray &out);
    void addEscaped(char byte, QByteArray &out);
    QByteArray escapeSequence() const;
    QByteArray controlSequence() const;

    bool m_isLog;
    State m_state = State::Text;
    QByteArray m_sequence;   // since the escape
    QByteArray m_unfinished; // the beginning of a character
    QByteArray m_lastCharacter;
};

} // namespace paddock
