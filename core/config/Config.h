#pragma once

#include "base/OrderedJson.h"
#include "core/config/Paths.h"
#include "core/config/Settings.h"

#include <QHash>

namespace paddock {

enum class Trust {
    NoProject, // the workspace has neither .paddock/config.json nor .mcp.json
    Untrusted,
    Changed, // since it was trusted
    Trusted,
};
constexpr auto enumNames(Trust)
{
    return std::array{"no-project", "untrusted", "changed", "trusted"};
}

// The user's configuration, then a trusted project's, then an extra file: checked and merged.
// A later file adds to lists, replaces single entries of objects, and replaces anything else.
//
// A string whose schema has "format": "path" arrives absolute, resolved against ~ or the file that named
// it. "format": "file" is the same for code and prompts, which a project must keep inside .paddock/.
class Config {
public:
    static Result<Config> load(const Paths &paths, const QString &workspace, const QString &extraFile);
    // As if `file` held these values, and were the only one.
    static Result<Config> fromValues(const QString &file, const QJsonObject &values);

    // A top-level key, already checked against resources/core/schema/<name>.json.
    QJsonValue section(const QString &name) const { return m_values.value(name); }
    const QJsonObject &values() const { return m_values; }
    // The last file that set the section, or that entry of it.
    QString sourceOf(const QString &section, const QString &entry = {}) const;
    // That entry as it stands in its file, with its keys in order.
    Json written(const QString &section, const QString &entry) const
    {
        return m_written.value(sourceOf(section, entry))[section][entry];
    }
    // Reads a file that the configuration names. A project's file comes as it was when trusted.
    Result<QByteArray> readFile(const QString &path) const;

    // A new thread's settings: the configured defaults, what the project remembers, the named agent's, then
    // the options, which have the keys of Settings. An object under `defaults` in the options comes before
    // them all. An empty `agent` means none, and an absent one the configured default. Configured rules and
    // an agent's tools are not copied: they are looked up each time.
    Result<Settings> settingsFor(const QJsonObject &given) const;
    // Turns an `agent` that is another maker's into the provider of the `model`.
    QJsonObject withOutsideAgentAsModel(QJsonObject options) const;
    // The configured agents, then the presets.
    QStringList agentNames() const;
    // Empty when there is no such agent.
    QJsonObject agent(const QString &name) const;

    // The deny rules of the user's and the project's settings for Claude Code, which bind it here too.
    const QStringList &claudeCodeDenies() const { return m_claudeCodeDenies; }

    Trust trust() const { return m_trust; }
    // The files that were read, in order.
    const QStringList &files() const { return m_files; }
    // For the user: that the project is not trusted, if so, and then unknown keys.
    const QStringList &warnings() const { return m_warnings; }
    // Differs for each load, so that what is derived from a configuration can be cached.
    int serial() const { return m_serial; }

private:
    Result<> addFile(const QString &path, bool required);
    Result<> addProject(const Paths &paths, const QString &workspace);
    void addSharedServers(const QString &path, const QByteArray &bytes);
    QJsonObject rememberedDefaults() const;
    Result<> add(const QString &path, const QByteArray &bytes, const QString &projectFolder = {});

    QJsonObject m_values;
    QHash<QString, QString> m_sources;
    QHash<QString, Json> m_written;
    QJsonObject m_remembered;
    QString m_extraFile;
    QString m_projectFolder;
    QHash<QString, QByteArray> m_trustedFiles;
    QStringList m_claudeCodeDenies;
    QStringList m_files;
    QStringList m_warnings;
    Trust m_trust = Trust::NoProject;
    int m_serial = 0;
};

} // namespace paddock
