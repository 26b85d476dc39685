#pragma once

#include "core/config/Settings.h"

namespace paddock {

// Another maker's agent, which the user has installed. It stands in a ModelChoice where a provider would.
struct OutsideAgent {
    static constexpr auto defaultModel = "default";

    QString name; // for --agent
    QString title;
    QString program;
    QString keyVariable;
    QString signIn;       // the command that does it
    QString homeVariable; // moves the folder that holds its login and its sessions
    QString homeName;
    QString loginFile;

    QString provider() const { return "agent:" + name; }
    ModelChoice choice() const { return {defaultModel, provider()}; }
    QString home() const;
    // Empty when it is not installed, or only inside these folders.
    QString findProgram(const QStringList &outsideOf = {}) const;
};

const QList<OutsideAgent> &outsideAgents();
// These give null for any other.
const OutsideAgent *outsideAgentNamed(const QString &name);
const OutsideAgent *outsideAgentOf(const ModelChoice &choice);
// Such as "gpt-5.5" or "Codex · gpt-5.5".
QString titleOf(const ModelChoice &choice);

// The same for a program that helps to start one.
QString findProgramOutside(const QString &program, const QStringList &folders);

} // namespace paddock
