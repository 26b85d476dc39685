#pragma once

#include "core/agents/Agent.h"
#include "core/agents/inside/AcpCall.h"
#include "core/agents/inside/Gateway.h"

#include <list>

namespace paddock {

// Puts what an ACP agent reports and what passed the gateway together, as steps, calls and snapshots of the
// journal. The two arrive on their own ways, in no fixed order. All of it needs a Hold.
class AcpSteps : Agent::Parts {
public:
    explicit AcpSteps(const Agent::Parts &parts) : Parts(parts) {}

    Task<Result<>> take(Json update);
    Result<> take(const Gateway::Passed &passed);
    // Records the call that a permission request is about, and gives its key.
    Task<Result<QString>> takeAsked(Json request, Cancel cancel);
    // With its preview, where the agent has given one.
    Tool toolFor(const QString &key) const;
    // `allowedBy` is empty for a call that the agent runs unasked.
    Result<> markBegun(const QString &key, const QString &allowedBy);
    Task<> refuse(QString key, ToolOutput output);

    // Records all that waits. It takes the agent's word for the calls that have begun.
    Result<> flush();
    // Ends a turn: gives every call a result, and takes a snapshot. Without `finish`, it was cut short.
    Task<Result<>> settle(std::optional<Finish> finish);
    Task<Result<>> snapshot(Cancel cancel);
    // For a process that has ended in a pause.
    Task<Result<>> giveUpRunningCalls();
    // A reply of which the agent has reported nothing.
    Result<> recordUnclaimed();

    // A new process is to make these calls of the journal again.
    void expectAgain(const QStringList &keys, bool repeatsText);
    Task<> stopExpecting();

    bool hasOpenCalls() const { return !m_open.empty(); }
    QStringList openKeys() const;
    bool hasRunningCalls() const;
    // The model has asked for calls of which the agent has said nothing yet.
    bool awaitsReports() const { return m_reply && !m_reply->response.toolCalls.isEmpty(); }
    bool hasUnrecorded() const;

private:
    using Calls = std::list<AcpCall>;

    Calls::iterator find(const QString &id);
    Task<Result<>> takeCall(Json update, bool isNew);
    Result<> recordStep(std::optional<Finish> finish = {});
    Result<> recordAside(const Gateway::Passed &passed);
    bool hasBegun(const QString &key) const;

    QString m_text;
    QString m_reasoning;
    Json m_messageId;
    Json m_plan;
    std::optional<Gateway::Passed> m_reply;
    bool m_usesGateway = false;
    bool m_offersTools = false;
    Calls m_open;
    QStringList m_expected;
    bool m_repeatsText = false;
    QStringList m_changing; // the keys of the calls that have run since the last snapshot, oldest first
    int m_callsInStep = 0;
};

} // namespace paddock
