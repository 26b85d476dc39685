#pragma once

#include "core/journal/Events.h"

#include <QHash>

namespace paddock {

// One entry of the conversation page: an event, or a call that the model asked for.
struct ConversationRow {
    qint64 event = 0;
    QString key; // of a call
    int estimatedHeight = 0;
};

// The rows that a thread's events add up to.
class ConversationRows {
public:
    void add(const Event &outline);

    qsizetype size() const { return m_rows.size(); }
    const ConversationRow &at(qsizetype index) const { return m_rows.at(index); }
    int indexOfCall(const QString &key) const { return m_calls.value(key, -1); }
    // The first row at or after the event, or -1.
    int indexOfEvent(qint64 event) const;

private:
    QList<ConversationRow> m_rows;
    QHash<QString, int> m_calls;
};

} // namespace paddock
