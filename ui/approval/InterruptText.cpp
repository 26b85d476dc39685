#include "ui/approval/InterruptText.h"

#include "ui/theme/CallSummary.h"

namespace paddock {

namespace {

InterruptText approvalText(const event::Interrupt &interrupt, const CallSummary &call, const QString &line)
{
    const CallKind kind = interrupt.shape().kind;
    if (kind == CallKind::Command)
        return {call.icon, "Run this command?", line, "Run command", "Deny"};
    if (kind == CallKind::Write)
        return {call.icon, "Write " + call.target + "?", line, "Write file", "Deny"};
    if (kind == CallKind::Edit || kind == CallKind::Patch)
        return {call.icon, "Edit " + call.target + "?", line, "Apply edit", "Deny"};
    return {call.icon, "Call " + revealHidden(interrupt.name) + "?", line, "Approve", "Deny"};
}

} // namespace

InterruptText interruptText(const event::Interrupt &interrupt)
{
    const CallSummary call = summarizeCall(interrupt.name, interrupt.shape(), interrupt.input);
    const QString line = call.verb + ' ' + call.target;
    switch (interrupt.kind) {
    case InterruptKind::Approval:
        if (interrupt.isForHeldChanges()) {
            const auto paths = fromJson<QStringList>(interrupt.input.value("paths"));
            const QString what =
                paths.size() == 1 ? revealHidden(paths.first()) : QString("%1 files").arg(paths.size());
            return {"warning", "Let a command change " + what + "?", "Change " + what, "Make the change",
                    "Deny"};
        }
        break;
    case InterruptKind::Network: {
        const QString host = revealHidden(interrupt.hosts().join(" and "));
        return {"globe", "Connect to " + host + "?", "Connect to " + host, "Allow once", "Deny"};
    }
    case InterruptKind::UnknownOutcome:
        return {"warning", "This call was cut off. Run it again?", "Cut off: " + line, "Run again",
                "Go on without"};
    case InterruptKind::Question:
        if (!interrupt.contextKey.isEmpty()) {
            const QString needs = call.verb + " needs " + revealHidden(interrupt.contextKey);
            return {"key", needs, needs, "Use value", "Decline"};
        }
        if (interrupt.key.isEmpty())
            return {"warning", "The agent seems stuck", "Stuck on " + revealHidden(interrupt.name),
                    "Send advice", "Make it stop"};
        if (interrupt.shape().kind == CallKind::Question)
            return {"question", "The agent has a question", call.target, "Answer", "Decline"};
        return {"question", "Supply the result of " + call.verb, line, "Send result", "Decline"};
    }
    return approvalText(interrupt, call, line);
}

} // namespace paddock
