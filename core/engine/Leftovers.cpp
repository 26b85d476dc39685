#include "core/engine/Leftovers.h"

#include <QRegularExpression>

namespace paddock {

namespace {

constexpr auto lossText = "The sandbox was started anew: background processes have ended, and /tmp is empty. "
                          "The workspace is as it was.";

} // namespace

void Leftovers::add(const Event &event, const Timeline &timeline)
{
    if (event.is<event::Notice>() && event.data["text"] == lossText)
        m_sandbox.clear();
    const Call *call = event.is<event::ToolResult>() ? timeline.call(event.data["key"].toString()) : nullptr;
    if (!call || !call->started || call->started->sandbox.isEmpty())
        return;

    static const QRegularExpression temporary(R"((?<![\w./-])/tmp\b|mktemp|TMPDIR)");
    const QJsonObject input = call->input();
    if (call->result->details.contains("processId") ||
        (input["command"].toString() + ' ' + input["path"].toString()).contains(temporary))
        m_sandbox = call->started->sandbox;
}

std::optional<event::Notice> Leftovers::lostSince(const QString &currentSandbox) const
{
    if (m_sandbox.isEmpty() || m_sandbox == currentSandbox)
        return std::nullopt;
    return event::Notice{lossText, true};
}

} // namespace paddock
