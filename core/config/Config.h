#pragma once

#include "core/config/Paths.h"
#include "core/config/Settings.h"

namespace paddock {

// The user's configuration, then a trusted project's, then an extra file: checked and merged.
class Config {
public:
    static Result<Config> load(const Paths &paths, const QString &workspace, const QString &extraFile);

    // A top-level key, already checked against resources/core/schema/<name>.json.
    QJsonValue section(const QString &name) const { return m_values.value(name); }

    // A new thread's settings: the configured defaults, then the named agent's, then the options,
    // which have the keys of Settings.
    Result<Settings> settingsFor(const QJsonObject &options) const;

    // Unknown keys, an untrusted project and the like, for the user.
    const QStringList &warnings() const { return m_warnings; }

private:
    QJsonObject m_values;
    QStringList m_warnings;
};

} // namespace paddock
