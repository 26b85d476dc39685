#pragma once

#include "core/providers/Failure.h"
#include "core/providers/RequestWriter.h"
#include "core/tools/Tool.h"

namespace paddock {

// Which of a step's tools one server gets, so that no tool fails a request.
class OfferedTools {
public:
    // Also names those that this server has no room for.
    QList<OfferedTool> from(const QList<Tool> &tools, const Endpoint &endpoint, QStringList &leftOut) const;
    // From now on leaves out the added tools that the failure blames, and names them.
    QStringList dropBlamed(const Failure &failure, const QList<OfferedTool> &offered);

private:
    QSet<QString> m_refused;
};

// Gives a call its key, and its tool's own spelling of names and values.
void adoptCall(ToolCall &call, const QList<OfferedTool> &tools);

} // namespace paddock
