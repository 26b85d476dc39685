#pragma once

#include "core/config/Config.h"

#include <QMap>

namespace paddock {

// An agent that speaks the Agent Client Protocol, and runs wholly inside the sandbox.
struct InsideAgentSpec {
    QString name;
    QStringList command;
    QMap<QString, QString> environment;
    QList<Mount> mounts; // with the Python environment that its program is installed in
    QString mode;        // one of its own
    double startSeconds = 60;
    double stallSeconds = 300;

    // Nothing for any other kind of agent.
    static std::optional<InsideAgentSpec> of(const Config &config, const Settings &settings);
    bool usesGateway() const;
    bool operator==(const InsideAgentSpec &) const = default;
};

bool runsInside(const Config &config, const Settings &settings);
// False for an agent that finds its model by itself.
bool needsModel(const Config &config, const Settings &settings);

// Entries like those of the configuration's `agents`.
const QJsonObject &agentPresets();
// Those whose program is on this machine.
QJsonObject installedAgentPresets();

} // namespace paddock
