#pragma once

#include "core/journal/Timeline.h"
#include "core/tools/Tool.h"
#include "sandbox/client/Files.h"

namespace paddock {

class Interrupts;
class Session;

// Decides whether a call may run now: validation, hooks, policy, and what people have answered. All that
// it needs is in the journal, so it decides the same after a restart.
class Admission {
public:
    struct Permit {
        QJsonObject input;
        QString allowedBy;
        QString approvedFile;
        QJsonObject shown; // the preview that a person approved
    };
    // In place of a permit: the call's result, or `paused` while it waits for a person.
    using Ruling = tl::expected<Permit, ToolOutput>;

    Admission(Session &session, Interrupts &interrupts) : m_session(session), m_interrupts(interrupts) {}

    Task<Ruling> admit(Call call, QList<Tool> tools, Cancel cancel);
    // Raises the approval of a call whose turn has not come, so that a step's approvals surface together.
    Task<> askAhead(Call call, QList<Tool> tools, Cancel cancel);
    // No mode or rule lets a call run that could not be undone.
    Task<ToolOutput> askWithoutSnapshot(Call call, Tool tool, Permit permit, QString why, Cancel cancel);

    // The call started, and its outcome was never stored.
    static bool isCutOff(const Call &call);
    static const Tool *find(const QList<Tool> &tools, const QString &name);

private:
    Task<Ruling> askAboutCutOff(Call call);
    Task<Ruling> checkedInput(Call call, Tool tool, Cancel cancel);
    Task<Ruling> applyPolicy(Call call, Tool tool, QJsonObject input, Cancel cancel, bool ahead = false);
    Task<std::optional<GuardedFile>> guardedTarget(Tool tool, QJsonObject input, Cancel cancel);
    Task<Result<QJsonObject>> preview(QString key, Tool tool, QJsonObject input, Cancel cancel);
    Ruling requireContext(const Call &call, const Tool &tool, const Permit &permit);
    Ruling pauseOn(const event::Interrupt &interrupt);

    Session &m_session;
    Interrupts &m_interrupts;
};

} // namespace paddock
