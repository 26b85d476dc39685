#pragma once

#include "core/providers/Turn.h"

namespace paddock {

// What a thread's whole events add up to for its model. Turns are only ever appended, until a compaction
// replaces the older ones or a trim shortens them.
class History {
public:
    void add(const Event &event);
    // Gives each call that still lacks a result one that says so. Call it before reading the turns.
    void settle();

    const QList<Turn> &turns() const { return m_turns; }
    // The size of the next request: the server's last count plus an estimate of what came after it.
    qint64 estimatedTokens(qint64 preambleTokens) const;
    qsizetype imagesFor(const QString &model) const;
    // How many of the last turns hold no more images than this; at least the newest step.
    int lastTurnsWithImages(qsizetype images) const;

private:
    void trim(const event::Trim &trim);
    void keepInstructions(const QString &source, const QString &text);
    QString instructionsMissingFrom(const QList<Turn> &turns) const;
    void addResponse(event::Assistant response);
    void addResult(const Event &event);
    void addMessage(Turn turn);
    void compact(const event::Compaction &compaction);
    void append(Turn turn);

    QList<Turn> m_turns;
    std::optional<Turn> m_step; // a response whose results are not all there
    QList<Turn> m_held;         // messages that came meanwhile
    QString m_lastPrompt;
    QList<std::pair<QString, QString>> m_instructions; // by source, newest first
    std::optional<qint64> m_countedTokens;
    qint64 m_tokensSinceCount = 0;
};

// What the event says to the model, if it is a prompt or a notice.
std::optional<Turn> messageIn(const Event &event);
qint64 estimateTokens(const QString &text);
qint64 estimateTokens(const Turn &turn);
// The head and tail of a text that is longer than the limit, with the count left out.
QString withoutMiddle(const QString &text, qsizetype limit);
// The turns as plain text. Each call's input and result is cut to `detailLimit` characters.
QString transcriptOf(const QList<Turn> &turns, qsizetype detailLimit);

} // namespace paddock
