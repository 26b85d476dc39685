#include "core/calls/Toolbox.h"

#include "core/config/OutsideAgents.h"
#include "core/script/FunctionTools.h"
#include "core/script/ScriptTools.h"
#include "core/text/Validation.h"
#include "core/tools/IdleRules.h"
#include "core/tools/ToolNames.h"
#include "core/tools/builtin/BuiltinTools.h"
#include "core/tools/builtin/Executors.h"
#include "core/tools/custom/CustomTools.h"
#include "core/tools/custom/RunContext.h"
#include "core/tools/mcp/McpServers.h"
#include "core/tools/skills/Guidance.h"
#include "core/workspace/SandboxHost.h"

#include <QSet>

namespace paddock {

namespace {

// The agent's list of tools and the conversation's. A tool is active when it is on each that there is.
class ToolFilter {
public:
    ToolFilter(const Settings &settings, const Config &config)
    {
        if (const QJsonValue names = config.agent(settings.agent).value("tools"); names.isArray())
            m_lists << fromJson<QStringList>(names);
        if (settings.tools)
            m_lists << *settings.tools;
    }

    bool admits(const Tool &tool) const
    {
        return onEachList([&](const QString &name) { return namesTool(name, tool.name); });
    }

    bool mayAdmitMcpTools() const
    {
        return onEachList([](const QString &name) {
            return name.startsWith("mcp__", Qt::CaseInsensitive) ||
                   Wildcard(name.toLower()).mayMatchAfter("mcp__");
        });
    }

    // Named in full, not by default or by a wildcard.
    bool asksFor(const Tool &tool) const
    {
        return !m_lists.isEmpty() && admits(tool) &&
               std::ranges::any_of(m_lists.last(), [&](const QString &name) {
                   return !name.contains('*') && namesTool(name, tool.name);
               });
    }

private:
    bool onEachList(const std::function<bool(const QString &)> &test) const
    {
        return std::ranges::all_of(m_lists,
                                   [&](const QStringList &list) { return std::ranges::any_of(list, test); });
    }

    QList<QStringList> m_lists;
};

// Others use Edit better.
bool knowsPatches(const ModelChoice &choice)
{
    const QString model = titleOf(choice);
    return model.contains("gpt-", Qt::CaseInsensitive) || model.contains("codex", Qt::CaseInsensitive);
}

void bindFetch(Tool &tool, ThreadState &thread, Network network)
{
    tool.execute = std::bind_front(builtin::fetch, &thread, network);
    if (network == Network::On)
        tool.effect = Effect::Outside;
    else if (network == Network::Off)
        tool.description = "Gets a web page. The network is off now, so it fails.";
}

bool lookAlike(const Tool &one, const Tool &other)
{
    return one.name == other.name && one.description == other.description &&
           one.inputSchema == other.inputSchema && one.outputSchema == other.outputSchema;
}

} // namespace

struct Toolbox::Private {
    ThreadState &thread;
    SandboxHost &host;
    UserModules &modules;
    McpServers servers{thread, host};
    QSet<QString> warnings;

    int toolsSerial = -1; // of the configuration that `tools` came from
    QList<Tool> tools;    // built in and configured

    QString serverInstructions;
    std::optional<SkillSet> personalSkills;
    std::optional<Guidance> guidance;
    std::tuple<int, QString, QString, bool> guidanceKey;
    qint64 guidanceEvent = 0; // the thread's newest when it was read

    // Their descriptions are costly to write, and seldom change.
    QList<Tool> scripted;
    std::optional<Tool> javaScript;
    std::optional<Tool> runScript;

    void warn(const QString &text)
    {
        if (warnings.contains(text))
            return;
        warnings << text;
        thread.warn(text);
    }

    RunContext context() const { return {thread.config().section("context").toObject(), thread.context()}; }

    RunContext adoptContext()
    {
        const RunContext values = context();
        values.registerSecrets(thread.secrets());
        for (const QString &key : values.undeclaredKeys())
            warn(QString("The context key \"%1\" is not declared under `context` in the configuration, so no "
                         "tool gets it.%2")
                     .arg(key, didYouMean(key, values.declared.keys())));
        return values;
    }

    Result<> loadTools()
    {
        const Config &config = thread.config();
        if (toolsSerial == config.serial())
            return {};
        if (auto checked = checkToolsOf(config); !checked)
            return checked;
        tools = builtinTools();
        for (Tool &custom : customTools(config, functionToolsOf(modules))) {
            if (tools.removeIf([&](const Tool &tool) {
                    return mayBeReplaced(tool.name) && namesTool(tool.name, custom.name);
                }))
                custom.does.emplace(); // and not what its name stands for
            tools.append(custom);
        }
        std::ranges::find(tools, "Grep", &Tool::name)->execute = [this](Invocation call) {
            return builtin::grep(std::move(call), unsearchedPaths(thread.rules(), host.info()));
        };
        toolsSerial = config.serial();
        javaScript = runScript = std::nullopt;
        return {};
    }

    Result<> checkSettings()
    {
        const Settings &settings = thread.settings();
        const Config &config = thread.config();
        // Without its agent, a thread would lose that agent's limits.
        if (!settings.agent.isEmpty() && !config.agentNames().contains(settings.agent))
            return fail(
                QString("The agent \"%1\" is no longer in the configuration. Put it back, or choose another.")
                    .arg(settings.agent),
                Error::Kind::Usage);
        return loadTools().and_then(
            [&] { return checkToolNames(settings.tools.value_or(QStringList()), config); });
    }

    Task<Result<>> loadGuidanceIfStale(Cancel cancel)
    {
        const SandboxInfo info = host.info();
        const std::tuple key{thread.config().serial(),
                             thread.settings().agent + thread.settings().model.provider, info.workspace,
                             host.isFilling()};
        const qint64 head = thread.thread().head;
        const bool runBegins = thread.timeline().runTotals().steps == 0 && head != guidanceEvent;
        if (guidance && key == guidanceKey && !runBegins)
            co_return success();

        if (guidance || !personalSkills)
            personalSkills = findPersonalSkills(thread.config(), thread.settings());
        // The first request need not wait for a copy that will be at its origin's path.
        const bool readsOrigin = !info.origin.isEmpty() && host.isFilling();
        if (const Result<> filled = readsOrigin ? success() : co_await host.filled(); !filled)
            co_return filled;
        WorkspaceReader reader{readsOrigin ? info.origin : info.workspace, info.shownWorkspace()};
        if (info.remote) {
            const auto sandbox = co_await host.acquire(cancel);
            if (!sandbox)
                co_return fail(sandbox.error());
            reader.remote = *sandbox;
        }
        const auto loaded =
            co_await loadGuidance(thread.config(), thread.settings(), info, *personalSkills, reader);
        if (!loaded)
            co_return fail(loaded.error());
        for (const QString &warning : loaded->warnings)
            warn(warning);
        guidance = *loaded;
        guidanceKey = key;
        guidanceEvent = head;
        co_return success();
    }

    Task<Result<>> resolveDescription(Tool &tool, SandboxInfo info, Cancel cancel)
    {
        const RunContext values = context();
        QJsonObject visible = values.partFor(tool.contextSchema);
        for (const QString &key : visible.keys()) {
            if (values.isSecret(key))
                visible.remove(key);
        }
        const auto description =
            co_await thread.tasks().unlessCancelled(tool.describe(info, visible), cancel);
        if (!description)
            co_return fail(
                QString("Cannot describe the tool %1: %2").arg(tool.name, description.error().message),
                description.error().kind);
        tool.description = *description;
        co_return success();
    }

    ToolSet withScriptTools(const QList<Tool> &active, const ToolFilter &filter)
    {
        if (!std::ranges::equal(active, scripted, lookAlike)) {
            scripted = active;
            javaScript = runScript = std::nullopt;
        }
        const bool scriptOnly = thread.settings().scriptOnly;
        ToolSet set{scriptOnly ? QList<Tool>() : active, active};
        if (!scriptOnly && filter.admits({"JavaScript"}))
            set.offered << (javaScript ? *javaScript : javaScript.emplace(javaScriptTool(thread, active)));
        if (scriptOnly ||
            filter.asksFor({thread.config().section("scripts")["id"].toString("sandbox.runScript")}))
            set.offered << (runScript ? *runScript : runScript.emplace(runScriptTool(thread, active)));
        return set;
    }
};

Toolbox::Toolbox(ThreadState &thread, SandboxHost &sandbox, UserModules &modules)
    : d(new Private{thread, sandbox, modules})
{
    QObject::connect(&thread, &ThreadState::contextChanged,
                     [this] { d->context().registerSecrets(d->thread.secrets()); });
}

Toolbox::~Toolbox() = default;

Result<> Toolbox::checkContext()
{
    const RunContext context = d->adoptContext();
    const Settings &settings = d->thread.settings();
    const Config &config = d->thread.config();
    return d->checkSettings().and_then([&] {
        for (const QString &sentence : idleRules(settings, config))
            d->warn(sentence);
        const ToolFilter filter(settings, config);
        for (const QString &name : settings.tools.value_or(QStringList())) {
            if (!name.contains('*') && !filter.admits({name}))
                d->warn(
                    QString("The agent %1 does not have %2, and a conversation can only narrow its tools.")
                        .arg(settings.agent, name));
        }
        return context.check();
    });
}

Task<Result<ToolSet>> Toolbox::activeTools(Cancel cancel)
{
    if (const auto checked = d->checkSettings(); !checked)
        co_return fail(checked.error());
    if (const auto loaded = co_await d->loadGuidanceIfStale(cancel); !loaded)
        co_return fail(loaded.error());
    d->adoptContext();

    const ToolFilter filter(d->thread.settings(), d->thread.config());
    const SandboxInfo info = d->host.info();
    QList<Tool> active = d->tools;
    active.removeIf([&](const Tool &tool) {
        return tool.name == "apply_patch" && !tool.does && !knowsPatches(d->thread.settings().model) &&
               !filter.asksFor(tool);
    });
    for (Tool &tool : active) {
        if (tool.name == "WebFetch" && !tool.does)
            bindFetch(tool, d->thread, info.network);
        else if (tool.name == "Agent" && !tool.does)
            tool.execute = runHelper;
    }
    if (!d->guidance->skills.forModel().isEmpty() || filter.asksFor({"Skill"}))
        active << skillTool(d->guidance->skills);
    if (filter.mayAdmitMcpTools()) {
        const QList<Tool> served = co_await d->servers.tools(cancel);
        if (!served.isEmpty() && d->thread.timeline().runTotals().steps == 0) {
            for (const QString &sentence : idleMcpRules(d->thread.settings(), d->thread.config(), served))
                d->warn(sentence);
        }
        active << served;
    }
    active.removeIf([&](const Tool &tool) {
        return !filter.admits(tool) || (tool.needs == Needs::Commands && !info.runsCommands);
    });

    for (Tool &tool : active) {
        if (cancel.stop_requested())
            co_return cancelled();
        if (!tool.describe)
            continue;
        if (const auto resolved = co_await d->resolveDescription(tool, info, cancel); !resolved)
            co_return fail(resolved.error());
    }
    d->serverInstructions = d->servers.instructionsFor(active);
    co_return d->withScriptTools(active, filter);
}

Task<Result<QString>> Toolbox::systemPrompt(Cancel cancel)
{
    if (const auto loaded = co_await d->loadGuidanceIfStale(cancel); !loaded)
        co_return fail(loaded.error());
    if (cancel.stop_requested())
        co_return cancelled();
    co_return d->guidance->systemPrompt(
        ToolFilter(d->thread.settings(), d->thread.config()).admits({"Skill"})) +
        d->serverInstructions;
}

Result<> Toolbox::giveNamedSkills()
{
    Result<> given;
    for (const QString &prompt : QStringList(d->thread.timeline().namedSkills())) {
        const QString name = prompt.simplified().section(' ', 0, 0);
        const Skill skill = d->guidance->skills.byName.value(name.mid(1));
        if (given && !skill.name.isEmpty())
            given =
                d->thread.record(event::Notice{.text = skill.startedWith(prompt.mid(name.size()).trimmed()),
                                               .forModel = true,
                                               .source = name});
    }
    return given;
}

Task<> Toolbox::giveInstructionsFor(CallFacts call)
{
    if (!d->guidance)
        co_return;
    const auto instructions = d->guidance->instructions;
    for (const CallFacts &one :
         call.shape.kind == CallKind::Patch ? changesOfPatch(call.subject) : QList{call}) {
        const bool isOnFile = QList{CallKind::Read, CallKind::Write, CallKind::Edit}.contains(one.shape.kind);
        for (const InstructionFile &file : co_await instructions->toward(isOnFile ? *one.path : QString())) {
            if (!d->thread.timeline().wasGiven(d->thread.screen().secrets().scrub(projectPrompt({file}))))
                d->thread.note(
                    event::Notice{.text = projectPrompt({file}), .forModel = true, .source = file.name});
        }
    }
    for (const QString &warning : std::exchange(instructions->warnings, {}))
        d->warn(warning);
}

QStringList Toolbox::skillFolders()
{
    if (!d->personalSkills)
        d->personalSkills = findPersonalSkills(d->thread.config(), d->thread.settings());
    QStringList folders;
    for (const Skill &skill : std::as_const(d->personalSkills->byName)) {
        if (!(skill.folder + '/').startsWith(d->thread.settings().workspace + '/'))
            folders << skill.folder;
    }
    return folders;
}

QJsonObject Toolbox::contextFor(const Tool &tool) const
{
    if (tool.contextSchema.isEmpty())
        return {};
    return d->context().partFor(tool.contextSchema);
}

QString Toolbox::missingContext(const Tool &tool) const
{
    const QJsonObject part = contextFor(tool);
    for (const QJsonValue key : tool.contextSchema["required"].toArray()) {
        if (!part.contains(key.toString()))
            return key.toString();
    }
    return {};
}

Task<> Toolbox::close()
{
    d->tools.clear();
    d->scripted.clear();
    d->toolsSerial = -1;
    d->javaScript = d->runScript = std::nullopt;
    co_await d->servers.close();
}

} // namespace paddock
