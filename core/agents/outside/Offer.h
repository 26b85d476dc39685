#pragma once

#include "base/Async.h"
#include "core/config/OutsideAgents.h"
#include "core/config/Paths.h"

namespace paddock {

// What an installed program can do for its user.
struct AgentOffer {
    struct Model {
        QString name;
        QString title;
        QStringList efforts;
    };
    struct Command {
        QString name; // without its slash
        QString description;
    };

    QString version;
    bool isSignedIn = false;
    QList<Model> models;
    QList<Command> commands;
};

// Starts the program that the settings name, blind to their workspace, and asks what it has. No model is
// asked.
Task<Result<AgentOffer>> askForOffer(Paths paths, Settings settings, Cancel cancel);
// Such as "Codex 0.173.0 is ready.", or else what to do.
Result<QString> readinessOf(const ModelChoice &choice, const AgentOffer &offer);

} // namespace paddock
