#include "app/cli/Command.h"

#include "app/cli/Output.h"
#include "base/System.h"
#include "core/agents/outside/Offer.h"
#include "core/providers/ServerCheck.h"
#include "core/script/Program.h"
#include "core/thread/Folders.h"
#include "core/tools/IdleRules.h"
#include "core/tools/ToolNames.h"
#include "core/workspace/Credentials.h"
#include "core/workspace/HostAccount.h"
#include "sandbox/client/Probe.h"
#include "sandbox/drivers/HostCommand.h"
#include "sandbox/drivers/Instances.h"

#include <QDir>
#include <QStorageInfo>
#include <QTemporaryFile>

namespace paddock::cli {

namespace {

// Only a failure makes the command fail: it is for what a run with the configured defaults needs.
enum class Health { Ok, Skipped, Warning, Failed };
constexpr auto enumNames(Health)
{
    return std::array{"ok", "skipped", "warning", "failed"};
}

class Checkup {
public:
    explicit Checkup(bool json) : m_json(json) {}

    void report(const QString &name, Health health, const QString &message)
    {
        m_failures += health == Health::Failed;
        if (m_json)
            printJson({{"type", "check"},
                       {"name", name},
                       {"status", nameOf(health)},
                       {"ok", health == Health::Ok},
                       {"message", message}});
        else
            printLine(nameOf(health).leftJustified(9) + name.leftJustified(17) + ' ' + message);
    }

    void report(const QString &name, const Result<QString> &found, Health otherwise)
    {
        report(name, found ? Health::Ok : otherwise, found ? *found : found.error().message);
    }

    int conclude() const
    {
        if (!m_json)
            printLine(m_failures ? "\nFix what failed, then run `paddock doctor` again."
                                 : "\nNothing failed.");
        return m_failures ? Failed : Finished;
    }

private:
    bool m_json;
    int m_failures = 0;
};

void checkDataFolder(Checkup &checkup, Engine &engine)
{
    const QString folder = engine.paths().data;
    QTemporaryFile probe(folder + "/probe");
    if (!probe.open() || !probe.putChar('x') || !probe.flush()) {
        checkup.report("data folder", Health::Failed,
                       QString("Cannot write in %1: %2. Fix that, or set PADDOCK_HOME.")
                           .arg(folder, probe.errorString()));
        return;
    }
    constexpr qint64 littleRoom = 1LL << 30;
    const qint64 room = QStorageInfo(folder).bytesAvailable();
    const bool tight = room >= 0 && room < littleRoom;
    checkup.report("data folder", tight ? Health::Warning : Health::Ok,
                   QString("%1, %2 free").arg(folder, QLocale::c().formattedDataSize(room, 1)) +
                       (tight ? ". Make room, for example with `paddock gc`." : ""));
}

Result<QString> checkConfig(Checkup &checkup, const Config &config)
{
    return checkToolsOf(config)
        .and_then([&] { return config.settingsFor({{"workspace", QDir::current().canonicalPath()}}); })
        .map([&](const Settings &settings) {
            for (const QString &warning : config.warnings() + idleRules(settings, config))
                checkup.report("configuration", Health::Warning, warning);
            return config.files().isEmpty() ? QString("no file, so the defaults apply")
                                            : config.files().join(", ");
        });
}

Task<Result<QString>> checkRipgrep(Cancel cancel)
{
    const auto version = co_await runOnHost({"rg", {"--version"}}, cancel);
    if (!version)
        co_return fail("Grep needs ripgrep. Install it, for example with `sudo apt install ripgrep`.");
    co_return QString::fromUtf8(*version).section('\n', 0, 0);
}

Task<Result<QString>> checkEsbuild(Cancel cancel)
{
    const auto program = co_await Program::fromScript("const one: number = 1;", cancel);
    if (!program)
        co_return fail("Scripts and hooks will not run. " + program.error().message);
    co_return QString("compiles TypeScript");
}

Task<> checkDrivers(Checkup &checkup, Config config, QString chosen, QString database, Cancel cancel)
{
    const QJsonObject drivers = config.section("drivers").toObject();
    QStringList names = driverNames(drivers) << chosen;
    names.removeDuplicates();
    for (const QString &name : names) {
        if (cancel.stop_requested())
            co_return;
        SandboxSpec spec{.driver = name, .database = database, .owner = "doctor-" + randomId()};
        configure(spec, drivers, config.section("limits").toObject());
        const Result<QString> found = co_await probeDriver(spec);
        const bool unconfigured = !found && found.error().kind == Error::Kind::NotFound;
        checkup.report("driver " + name, found,
                       name == chosen ? Health::Failed
                       : unconfigured ? Health::Skipped
                                      : Health::Warning);
    }
    if (const Result<int> removed = co_await removeOrphanInstances(database); !removed)
        checkup.report("instances", Health::Warning, removed.error().message);
    else if (*removed > 0)
        checkup.report("instances", Health::Ok, QString("removed %1 that a crash had left").arg(*removed));
}

// Asks only for the server's list of models, which costs nothing.
Task<Result<QString>> checkModel(Paths paths, Config config, ModelChoice choice, Cancel cancel)
{
    if (outsideAgentOf(choice))
        co_return (co_await askForOffer(
                       paths, {.workspace = defaultWorkspace().value_or(QString()), .model = choice}, cancel))
            .and_then(std::bind_front(readinessOf, choice));
    if (choice.name.isEmpty())
        co_return fail(
            "None is configured. Choose one in the window, or pass --agent or --model to `paddock run`.");
    const auto endpoint = endpointFor(config, choice);
    if (!endpoint)
        co_return fail(endpoint.error());
    const auto listed = co_await listModels(*endpoint, {}, cancel);
    if (!listed)
        co_return fail(listed.error());
    const bool known = std::ranges::count(*listed, choice.name, &ListedModel::name) > 0;
    co_return QString("%1 answers, %2 %3")
        .arg(endpoint->address(), known ? "and lists" : "though it does not list", choice.name);
}

void checkGrants(Checkup &checkup, const Config &config, const Settings &settings)
{
    for (const Credential &credential : configuredCredentials(config)) {
        checkup.report("credential " + credential.name,
                       credential.value().map([&](const QString &) { return "from " + credential.source(); }),
                       Health::Warning);
    }
    const QMultiMap<QString, QString> toolchains = toolchainPaths();
    const bool areShown =
        describe({.driver = settings.driver, .toolchains = config.section("toolchains").toBool(true)})
            .toolchains;
    for (const QString &name : toolchains.uniqueKeys()) {
        const QStringList paths = toolchains.values(name);
        checkup.report("toolchain", areShown ? Health::Ok : Health::Skipped,
                       name + (areShown ? " is shown read-only: " + paths.join(", ")
                                        : " is not shown. Grant it with --mount " + paths.join(" --mount ")));
    }
}

} // namespace

Task<Result<int>> doctorCommand(Engine &engine, Arguments arguments, Cancel cancel)
{
    Checkup checkup(arguments.has("--json"));
    checkDataFolder(checkup, engine);
    const QString extraFile =
        arguments.has("--config") ? QFileInfo(arguments.value("--config")).absoluteFilePath() : "";
    const auto loaded = Config::load(engine.paths(), QDir::current().canonicalPath(), extraFile);
    checkup.report("configuration",
                   loaded.and_then([&](const Config &config) { return checkConfig(checkup, config); }),
                   Health::Failed);
    const Config config = loaded.value_or(Config());
    const Settings settings = config.settingsFor({}).value_or(Settings());

    checkup.report("ripgrep", co_await checkRipgrep(cancel), Health::Failed);
    checkup.report("esbuild", co_await checkEsbuild(cancel), Health::Warning);
    co_await checkDrivers(checkup, config, settings.driver, engine.paths().database(), cancel);
    const Result<QString> model = co_await checkModel(engine.paths(), config, settings.model, cancel);
    if (cancel.stop_requested())
        co_return cancelled();
    checkup.report("model", model, Health::Warning);
    checkGrants(checkup, config, settings);
    co_return checkup.conclude();
}

} // namespace paddock::cli
