#include "core/config/Config.h"

#include "base/System.h"
#include "core/config/Catalog.h"
#include "core/config/ConfigFile.h"
#include "core/config/Grants.h"
#include "core/config/InsideAgents.h"
#include "core/config/OutsideAgents.h"
#include "core/config/Passwords.h"
#include "core/config/Project.h"
#include "core/policy/Policy.h"
#include "core/text/Validation.h"

#include <QFileInfo>
#include <atomic>

namespace paddock {

namespace {

// A server's address and key go with its provider, and a key with its address: neither is carried over.
QJsonObject mergedModel(const Config &config, QJsonObject earlier, const QJsonValue &value)
{
    const QJsonObject later = value.isString() ? QJsonObject{{"name", value}} : value.toObject();
    const auto before = fromJson<ModelChoice>(earlier);
    const QString provider = later["provider"].toString();
    if (outsideAgentOf(before) || outsideAgentOf({.provider = provider}))
        return toJson(changedChoice(config, before, later));
    if (!before.provider.isEmpty() && !provider.isEmpty() && provider != before.provider) {
        earlier.remove("baseUrl");
        earlier.remove("keyVariable");
    }
    const bool namesServer = !(before.name + before.provider + before.baseUrl).isEmpty();
    if (namesServer && changedChoice(config, before, later).keyVariable.isEmpty())
        earlier.remove("keyVariable");
    for (auto member = later.begin(); member != later.end(); ++member)
        earlier[member.key()] = *member;
    return earlier;
}

void overlay(const Config &config, QJsonObject &values, const QJsonObject &later)
{
    for (auto member = later.begin(); member != later.end(); ++member) {
        const QJsonValue earlier = values.value(member.key());
        QJsonValue merged = *member;
        if (member.key() == "model") {
            merged = mergedModel(config, earlier.toObject(), *member);
        } else if (earlier.isObject() && member->isObject()) {
            QJsonObject entries = earlier.toObject();
            const QJsonObject added = member->toObject();
            for (auto entry = added.begin(); entry != added.end(); ++entry)
                entries[entry.key()] = *entry;
            merged = entries;
        } else if (earlier.isArray() && member->isArray() && member.key() != "tools") {
            QJsonArray items = earlier.toArray();
            for (const QJsonValue item : member->toArray()) {
                if (!items.contains(item))
                    items << item;
            }
            merged = items;
        }
        values[member.key()] = merged;
    }
}

// What a new thread copies from the top level of the configuration, or from an agent.
QJsonObject threadDefaults(const QJsonObject &values)
{
    QJsonObject defaults;
    for (const char *key : {"model", "driver", "network", "allowHosts", "mounts", "mode", "scriptOnly",
                            "maxSteps", "maxTokens", "maxCost"}) {
        if (values.contains(key))
            defaults[key] = values[key];
    }
    if (values["credentials"].isArray()) // an object defines credentials, and grants none
        defaults["credentials"] = values["credentials"];
    return defaults;
}

QJsonObject withoutLooserMode(QJsonObject values, const QJsonValue &presentMode)
{
    const auto modeOf = [](const QJsonValue &name) { return enumFromName<Mode>(name.toString()); };
    if (modeOf(values.value("mode")).value_or(Mode::AllowAll) >=
        modeOf(presentMode).value_or(Settings().mode))
        values.remove("mode");
    return values;
}

// They only restrict, so they need no trust.
QStringList claudeCodeDeniesIn(const QString &workspace)
{
    constexpr qint64 maxBytes = 1 << 20;
    QStringList rules;
    for (const QString &path :
         {outsideAgentNamed("claude-code")->home() + "/settings.json", workspace + "/.claude/settings.json",
          workspace + "/.claude/settings.local.json"}) {
        if (const QFileInfo file(path); file.isFile() && file.size() < maxBytes) {
            const auto settings = loadFile(path).and_then(std::bind_front(parseConfig, path));
            rules += fromJson<QStringList>(settings.value_or(Json())["permissions"]["deny"].toQt());
        }
    }
    return rules;
}

} // namespace

Result<Config> Config::load(const Paths &paths, const QString &workspace, const QString &extraFile)
{
    static std::atomic_int loads = 0;
    Config config;
    config.m_serial = ++loads;
    return config.addFile(paths.configFile(), false)
        .and_then([&] { return config.addProject(paths, workspace); })
        .and_then([&] { return extraFile.isEmpty() ? success() : config.addFile(extraFile, true); })
        .and_then([&] { return grantsOf(paths, workspace); })
        .map([&](const QJsonObject &grants) {
            config.m_remembered = grants;
            config.m_claudeCodeDenies = claudeCodeDeniesIn(workspace);
            config.m_extraFile = QFileInfo(extraFile).absoluteFilePath();
            return config;
        });
}

Result<Config> Config::fromValues(const QString &file, const QJsonObject &values)
{
    Config config;
    return config.add(file, jsonText(values)).map([&] { return config; });
}

Result<> Config::addFile(const QString &path, bool required)
{
    const QFileInfo file(path);
    if (!required && !file.exists())
        return {};
    if (!file.isFile())
        return fail(QString("The configuration %1 %2. Check the path.")
                        .arg(path, file.exists() ? "is not a file" : "does not exist"),
                    Error::Kind::Usage);
    return loadFile(path).and_then(
        [&](const QByteArray &bytes) { return add(file.absoluteFilePath(), bytes); });
}

Result<> Config::addProject(const Paths &paths, const QString &workspace)
{
    const auto project = readProject(paths, workspace);
    m_trust = project ? project->trust : Trust::Untrusted;
    if (project && project->servers && project->serversTrust == Trust::Trusted)
        addSharedServers(project->serversFile(), *project->servers);
    const auto warnOf = [this](const QString &name, Trust trust) {
        m_warnings.prepend(QString("%1 %2, so it is ignored. Review it with `paddock trust`.")
                               .arg(name, trust == Trust::Changed ? "has changed since you trusted it"
                                                                  : "is not trusted yet"));
    };
    const Trust own = project ? project->ownTrust : Trust::Untrusted;
    if (project && project->servers && project->serversTrust != Trust::Trusted &&
        (own == Trust::Trusted || own == Trust::NoProject))
        warnOf(project->serversFile(), project->serversTrust);
    if (own == Trust::Trusted) {
        m_projectFolder = project->folder;
        for (auto file = project->files.cbegin(); file != project->files.cend(); ++file)
            m_trustedFiles.insert(project->folder + '/' + file.key(), *file);
        return add(project->folder + "/config.json", project->files["config.json"], project->folder);
    }

    // A pull, or a command that removes the file, must not lift what the user relies on.
    const QJsonObject kept = withoutLooserMode(trustedRestrictions(paths, workspace), section("mode"));
    const bool restricts = !kept.isEmpty() && add(workspace + "/.paddock/config.json", jsonText(kept));
    if (own == Trust::NoProject && !restricts)
        return {};
    if (!project)
        m_warnings.prepend(project.error().message);
    else if (own == Trust::NoProject)
        m_warnings.prepend(workspace + "/.paddock/config.json is gone. `paddock trust --revoke` forgets it.");
    else
        warnOf(project->folder, own);
    if (restricts)
        m_warnings.first() +=
            QString(" What you trusted under `%1` still holds.").arg(kept.keys().join("` and `"));
    return {};
}

// The file is written for other programs too, so an entry that Paddock cannot use stops nothing.
void Config::addSharedServers(const QString &path, const QByteArray &bytes)
{
    const Result<Json> values = parseConfig(path, bytes);
    if (!values || !(*values)["mcpServers"].isObject())
        return m_warnings.append(values ? path + " has no `mcpServers`." : values.error().message);
    Json usable = Json::object();
    for (const auto &[name, entry] : (*values)["mcpServers"].members()) {
        if (const auto checked = checkConfig(path, {{"mcpServers", QJsonObject{{name, entry.toQt()}}}}))
            usable.set(name, entry);
        else
            m_warnings.append(checked.error().message);
    }
    if (const Result<> added = add(path, Json{{"mcpServers", usable}}.text()); !added)
        m_warnings.append(added.error().message);
}

QJsonObject Config::rememberedDefaults() const
{
    QJsonObject defaults = m_remembered;
    for (const char *key : {"mode", "model", "network"}) {
        if (!m_extraFile.isEmpty() && sourceOf(key) == m_extraFile)
            defaults.remove(key);
    }
    // One that is gone would keep every later sandbox from starting.
    auto mounts = fromJson<QList<Mount>>(defaults.value("mounts"));
    mounts.removeIf([](const Mount &mount) { return !QFileInfo::exists(mount.path); });
    defaults["mounts"] = toJsonValue(mounts);
    return defaults;
}

Result<> Config::add(const QString &path, const QByteArray &bytes, const QString &projectFolder)
{
    auto checked = parseConfig(path, bytes).and_then([&](const Json &values) {
        m_written[path] = values;
        return checkConfig(path, values.toQt().toObject(), projectFolder);
    });
    if (!checked)
        return fail(checked.error());
    for (const char *key : {"model", "providers", "agents"}) {
        if (checked->values.contains(key))
            checked->values[key] = holdPasswords(checked->values[key], PasswordSource::Configured);
    }
    overlay(*this, m_values, checked->values);
    for (auto member = checked->values.begin(); member != checked->values.end(); ++member) {
        m_sources[member.key() + '/'] = path;
        for (const QString &entry : member->toObject().keys())
            m_sources[member.key() + '/' + entry] = path;
    }
    m_files << path;
    m_warnings << checked->warnings;
    return {};
}

QString Config::sourceOf(const QString &section, const QString &entry) const
{
    return m_sources.value(section + '/' + entry);
}

Result<QByteArray> Config::readFile(const QString &path) const
{
    if (m_projectFolder.isEmpty() || !path.startsWith(m_projectFolder + '/'))
        return loadFile(path);
    if (const auto file = m_trustedFiles.find(path); file != m_trustedFiles.end())
        return *file;
    return fail(path + " was not there when the project was trusted. Add it, then run `paddock trust`.",
                Error::Kind::NotFound);
}

QJsonObject Config::agent(const QString &name) const
{
    const QJsonValue own = section("agents")[name];
    return (own.isObject() || name.isEmpty() ? own : agentPresets()[name]).toObject();
}

QStringList Config::agentNames() const
{
    QStringList names = section("agents").toObject().keys() + agentPresets().keys();
    names.removeDuplicates();
    return names;
}

QJsonObject Config::withOutsideAgentAsModel(QJsonObject options) const
{
    const QString name = options.value("agent").toString();
    if (const OutsideAgent *outside = outsideAgentNamed(name);
        outside && !section("agents")[name].isObject()) {
        const QJsonValue given = options.value("model");
        QJsonObject model = given.isString() ? QJsonObject{{"name", given}} : given.toObject();
        model["provider"] = outside->provider();
        options["model"] = model;
        options["agent"] = "";
    }
    return options;
}

Result<Settings> Config::settingsFor(const QJsonObject &given) const
{
    const QJsonObject options = withOutsideAgentAsModel(given);
    const QJsonObject usual = withOutsideAgentAsModel({{"agent", section("agent")}});
    const QString name = options["agent"].toString(usual["agent"].toString());
    QStringList agents = agentNames();
    for (const OutsideAgent &outside : outsideAgents())
        agents.append(outside.name);
    if (!name.isEmpty() && !agents.contains(name))
        return fail(QString("There is no agent \"%1\".%2 The agents are: %3. Define others under `agents` in "
                            "the configuration.")
                        .arg(name, didYouMean(name, agents), agents.join(", ")),
                    Error::Kind::Usage);

    QJsonObject values = options["defaults"].toObject();
    overlay(*this, values, threadDefaults(m_values));
    if (!given.contains("agent"))
        overlay(*this, values, threadDefaults(usual));
    overlay(*this, values, rememberedDefaults());
    if (m_values.contains("tools") && !agent(name).contains("tools"))
        values["tools"] = section("tools");
    overlay(*this, values, threadDefaults(agent(name)));
    overlay(*this, values, options);

    auto settings = fromJson<Settings>(values);
    settings.agent = name;
    settings.model.baseUrl = holdPassword(settings.model.baseUrl, PasswordSource::Given);
    for (const QString &rule : settings.allow + settings.deny) {
        if (const auto checked = checkRule(rule); !checked)
            return fail(checked.error());
    }
    return settings;
}

} // namespace paddock
