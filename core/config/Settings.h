#pragma once

#include "sandbox/SandboxInfo.h"

namespace paddock {

enum class Mode { ReadOnly, Ask, Auto, AllowAll };
constexpr auto enumNames(Mode)
{
    return std::array{"read-only", "ask", "auto", "allow-all"};
}

struct ModelChoice {
    QString name;
    QString provider;    // wire protocol: openai, anthropic, openai-responses; or recorded, for the demo
    QString baseUrl;     // includes /v1; empty for the provider's own
    QString keyVariable; // the environment variable that holds the key
    QString effort;
    std::optional<qint64> maxOutputTokens;

    bool operator==(const ModelChoice &) const = default;
    void fields(auto &field)
    {
        field("name", name);
        field("provider", provider);
        field("baseUrl", baseUrl);
        field("keyVariable", keyVariable);
        field("effort", effort);
        field("maxOutputTokens", maxOutputTokens);
    }
};

// What a thread remembers of the options that it was started with. Never holds a secret.
struct Settings {
    QString workspace; // absolute; empty for an imported thread
    QString origin;    // the folder that a private copy came from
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

    int maxSteps = 200;
    std::optional<qint64> maxTokens;
    std::optional<double> maxCost;

    bool operator==(const Settings &) const = default;
    void fields(auto &field)
    {
        field("workspace", workspace);
        field("origin", origin);
        field("scope", scope);
        field("actor", actor);
        field("agent", agent);
        field("configFile", configFile);
        field("model", model);
        field("driver", driver);
        field("network", network);
        field("allowHosts", allowHosts);
        field("mounts", mounts);
        field("credentials", credentials);
        field("mode", mode);
        field("allow", allow);
        field("deny", deny);
        field("tools", tools);
        field("scriptOnly", scriptOnly);
        field("maxSteps", maxSteps);
        field("maxTokens", maxTokens);
        field("maxCost", maxCost);
    }
};

} // namespace paddock
