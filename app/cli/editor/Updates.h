#pragma once

#include "base/OrderedJson.h"
#include "core/journal/Timeline.h"

namespace paddock::cli {

Json textBlock(const QString &text);
Json agentMessage(const QString &text);

// Tells a thread's events as the updates of the Agent Client Protocol.
class Updates {
public:
    // The editor has the files at this path.
    explicit Updates(QString folder) : m_folder(std::move(folder)) {}

    QList<Json> of(const Event &event);
    QList<Json> ofStream(const QString &text, const QString &reasoning);
    // The call that a request for permission is about.
    Json callAwaiting(const event::Interrupt &interrupt) const;
    const Timeline &timeline() const { return m_timeline; }

private:
    QList<Json> ofResponse(const event::Assistant &response);
    QList<Json> ofNewCall(const Call &call) const;
    Json ofResult(const event::ToolResult &result) const;
    QList<Json> diffsIn(const QString &unified) const;

    QString m_folder;
    Timeline m_timeline;
    QString m_streamedText;
    QString m_streamedReasoning;
};

} // namespace paddock::cli
