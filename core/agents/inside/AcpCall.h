#pragma once

#include "core/tools/Tool.h"
#include "core/workspace/Workspace.h"

namespace paddock {

// All that an ACP agent has said of one call.
class AcpCall {
public:
    explicit AcpCall(const QString &id) : m_fields{{"toolCallId", id}} {}
    static AcpCall ofPlan(const Json &entries);

    void update(const Json &fields);

    QString id() const { return m_fields["toolCallId"].toString(); }
    bool hasBegun() const { return m_fields["status"] == "in_progress"; }
    bool hasEnded() const { return m_fields["status"] == "completed" || m_fields["status"] == "failed"; }

    // Without a key.
    ToolCall request(const ThreadState &thread, const SandboxInfo &sandbox) const;
    // What it would do, for an approval.
    Task<Result<QJsonObject>> preview(Invocation invocation) const;
    ToolOutput output(const secrets::Screen &screen, const SandboxInfo &sandbox) const;

    QString key; // once it is in the journal

private:
    QList<Json> diffs() const;
    QStringList paths(const SandboxInfo &sandbox) const;

    Json m_fields;
};

// For admitting it. The agent's word is taken for what it does, and the sandbox holds it to the rest.
Tool toolOf(const ToolCall &call);

} // namespace paddock
