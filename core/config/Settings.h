#pragma once

#include "core/policy/Mode.h"
#include "sandbox/SandboxInfo.h"

namespace paddock {

struct ModelChoice {
    QString name;
    QString provider;    // wire protocol: openai, anthropic, openai-responses; or recorded, for the demo
    QString baseUrl;     // includes /v1; empty for the provider's own
    QString keyVariable; // the environment variable that holds the key
    QString effort;
    std::optional<qint64> maxOutputTokens;

    bool operator==(const ModelChoice &) const = default;
    PADDOCK_FIELDS(name, provider, baseUrl, keyVariable, effort, maxOutputTokens)
};

// What a thread remembers of the options that it was started with. Never holds a secret.
struct Settings {
    QString workspace; // absolute; empty for an imported thread
    QString origin;    // the folder that a private copy came from
    QString alias;     // the user's spelling of that folder, where it leads through a symlink
    QString helps;     // the key of the parent thread's Agent call that this thread serves
    QString scope;     // the owner of a managed workspace; empty for a user's folder
    QString actor;
    QString agent;
    QString configFile;
    ModelChoice model;

    QString driver = "bwrap";
    Network network = Network::Off;
    QStringList allowHosts;
    QList<Mount> mounts;
    QStringList credentials; // by name

    Mode mode = Mode::Ask;
    QStringList allow;
    QStringList deny;
    std::optional<QStringList> tools; // all when absent
    bool scriptOnly = false;

    QString check; // a command, run when the agent finishes
    int checkRetries = 3;

    int maxSteps = 200;
    std::optional<qint64> maxTokens;
    std::optional<double> maxCost;

    bool operator==(const Settings &) const = default;
    PADDOCK_FIELDS(workspace, origin, alias, helps, scope, actor, agent, configFile, model, driver, network,
                   allowHosts, mounts, credentials, mode, allow, deny, tools, scriptOnly, check, checkRetries,
                   maxSteps, maxTokens, maxCost)
};

} // namespace paddock
