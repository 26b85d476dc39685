#pragma once

#include "core/journal/Thread.h"
#include "core/journal/Timeline.h"

#include <QSet>

namespace paddock::cli {

// Prints a thread as it happens or as it was stored: for people, or as the lines of --json.
class Transcript {
public:
    explicit Transcript(bool json) : m_json(json) {}

    void begin(const Thread &thread);
    void stream(const QString &text);
    void add(const Event &event);
    // Prints the pending interrupts that have not been printed yet.
    void addPending(const QList<event::Interrupt> &pending);

private:
    void addAssistant(const event::Assistant &response);
    void addResult(const event::ToolResult &result);
    void endStreamedLine();

    bool m_json;
    Timeline m_timeline;
    QSet<QString> m_printedInterrupts;
    QString m_streamed;
};

// What a person needs to see to answer.
QString describe(const event::Interrupt &interrupt);

} // namespace paddock::cli
