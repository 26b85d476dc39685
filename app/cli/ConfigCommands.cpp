#include "app/cli/Command.h"
#include "app/cli/Output.h"
#include "core/config/ConfigFile.h"
#include "core/config/Project.h"
#include "core/policy/Shell.h"
#include "core/text/Secrets.h"
#include "core/tools/IdleRules.h"
#include "core/tools/ToolNames.h"
#include "core/tools/mcp/McpSpec.h"

#include <QDir>

namespace paddock::cli {

namespace {

constexpr int shortDigestLength = 16;

QStringList unusableServers(const Config &config)
{
    QStringList sentences;
    Secrets unused;
    const QJsonObject servers = config.section("mcpServers").toObject();
    for (const QString &name : servers.keys()) {
        const auto spec = McpSpec::read(servers[name].toObject(), unused);
        if (!spec && !servers[name]["disabled"].toBool())
            sentences << QString("%1: `mcpServers.%2`: %3")
                             .arg(config.sourceOf("mcpServers", name), name, spec.error().message);
    }
    return sentences;
}

Result<int> checkConfiguration(const Config &config, const QString &workspace, bool json)
{
    const auto settings =
        checkToolsOf(config).and_then([&] { return config.settingsFor({{"workspace", workspace}}); });
    if (!settings)
        return fail(settings.error());
    const QStringList warnings = config.warnings() + idleRules(*settings, config) + unusableServers(config);
    if (json) {
        printJson({{"type", "config"},
                   {"files", toJsonValue(config.files())},
                   {"trust", nameOf(config.trust())},
                   {"warnings", toJsonValue(warnings)}});
    } else {
        for (const QString &warning : warnings)
            printWarning(warning);
        for (const QString &file : config.files())
            printLine("Checked " + file);
        if (config.files().isEmpty())
            printLine("No configuration file is in use, so the defaults apply.");
    }
    return warnings.isEmpty() ? Finished : Failed;
}

Task<Result<int>> configCommand(Engine &engine, Arguments arguments, Cancel)
{
    const QString action = arguments.value("ACTION");
    const bool json = arguments.has("--json");
    const auto print = [json](const QJsonObject &data) -> int {
        json ? printJson(data) : printBytes(indentedJsonText(data) + '\n');
        return Finished;
    };
    if (action == "schema")
        co_return print(configSchema());
    if (action == "path") {
        const QString file = engine.paths().configFile();
        json ? printJson({{"type", "config"}, {"path", file}}) : printLine(file);
        co_return Finished;
    }
    const Result<QString> workspace = existingFolder(arguments.value("--workspace"));
    const auto config = workspace.and_then([&](const QString &folder) {
        return Config::load(engine.paths(), folder, arguments.value("--config"));
    });
    if (!config)
        co_return fail(config.error());
    if (action != "show")
        co_return checkConfiguration(*config, *workspace, json);
    for (const QString &warning : config->warnings())
        printWarning(warning);
    co_return print(config->values());
}

void printProject(const Project &project, bool json, bool withFiles)
{
    QJsonObject files;
    for (const auto &[path, bytes] : withFiles ? project.shownFiles() : decltype(project.shownFiles())()) {
        files[path == ".mcp.json" ? "../" + path : path.section('/', 1)] = QString::fromUtf8(bytes);
        if (!json)
            printLine(QString("==> %1 <==\n%2\n")
                          .arg(path, QString::fromUtf8(bytes).replace("\r\n", "\n").trimmed()));
    }
    if (json)
        printJson({{"type", "trust"},
                   {"folder", project.folder},
                   {"trust", nameOf(project.trust)},
                   {"digest", project.digest},
                   {"files", files}});
    else if (project.trust == Trust::Trusted)
        printLine(project.name() + " is trusted until it changes.");
    else
        printLine(
            QString("%1 is not trusted. It can lift approvals, share your files and run programs outside "
                    "the sandbox.\nTo trust exactly this content:\n  paddock trust %2 --accept %3")
                .arg(project.name(), quoteShellWord(QFileInfo(project.folder).path()),
                     project.digest.left(shortDigestLength)));
}

Result<int> changeTrust(const Paths &paths, const QString &folder, const Arguments &arguments)
{
    const bool json = arguments.has("--json");
    if (arguments.has("--revoke")) {
        return distrustProject(paths, folder).map([&]() -> int {
            json ? printJson({{"type", "trust"},
                              {"folder", folder + "/.paddock"},
                              {"trust", nameOf(Trust::Untrusted)}})
                 : printLine(folder + "/.paddock is no longer trusted.");
            return Finished;
        });
    }
    auto project = readProject(paths, folder);
    if (!project)
        return fail(project.error());
    if (project->trust == Trust::NoProject)
        return fail(folder + " has no .paddock/config.json and no .mcp.json, so there is nothing to trust.");

    const QString digest = arguments.value("--accept");
    if (arguments.has("--accept") &&
        (digest.size() < shortDigestLength || !project->digest.startsWith(digest)))
        return fail("That is not the digest of the present content. Review it again with `paddock trust`.");
    const bool accepts = arguments.has("--accept") || arguments.has("--yes");
    if (accepts) {
        if (const auto saved = trustProject(paths, *project); !saved)
            return fail(saved.error());
        project->trust = Trust::Trusted;
    }
    printProject(*project, json, !accepts);
    return project->trust == Trust::Trusted ? Finished : Paused;
}

Task<Result<int>> trustCommand(Engine &engine, Arguments arguments, Cancel)
{
    co_return existingFolder(arguments.value("DIR")).and_then([&](const QString &folder) {
        return changeTrust(engine.paths(), folder, arguments);
    });
}

} // namespace

QList<Command> configCommands()
{
    return {{"config",
             "Check the configuration, or print its path, its merged values or its JSON Schema",
             {{.name = "ACTION",
               .help = "What to do; check by default",
               .choices = {"check", "path", "show", "schema"}},
              {"--workspace", "DIR", "The project whose .paddock/ counts; by default the current folder"},
              {"--config", "FILE", "An extra configuration file"}},
             configCommand},
            {"trust",
             "Review a project's .paddock/ and .mcp.json, and trust their exact content",
             {{"DIR", "", "The project; by default the current folder"},
              {"--accept", "DIGEST", "Trust the content that the review showed under this digest"},
              {"--yes", "", "Trust the present content without a review"},
              {"--revoke", "", "Stop trusting it"}},
             trustCommand}};
}

} // namespace paddock::cli
