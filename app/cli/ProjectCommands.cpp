#include "app/cli/Command.h"
#include "app/cli/Output.h"
#include "app/cli/Terminal.h"
#include "core/config/Grants.h"
#include "core/engine/Engine.h"
#include "core/text/Secrets.h"
#include "core/text/Validation.h"
#include "core/tools/mcp/McpSignIn.h"
#include <QProcess>

namespace paddock::cli {

namespace {

Result<int> showGrants(const Paths &paths, const QString &project, const Arguments &arguments)
{
    const bool json = arguments.has("--json");
    if (arguments.has("--forget"))
        return forgetGrants(paths, project).map([&]() -> int {
            json ? printJson({{"type", "forgotten"}, {"workspace", project}})
                 : printLine("New threads in " + project + " start from the configuration alone.");
            return Finished;
        });
    return grantsOf(paths, project).map([&](const QJsonObject &grants) -> int {
        const QList<Grant> all = eachGrant(grants);
        for (const Grant &grant : all)
            json
                ? printJson(
                      {{"type", "grant"}, {"kind", grant.kind}, {"text", grant.text}, {"value", grant.value}})
                : printLine(grant.kind.leftJustified(9) + grant.text);
        if (all.isEmpty() && !json)
            printLine(project + " remembers nothing. Add --remember to `paddock run`.");
        return Finished;
    });
}

Task<Result<int>> grantsCommand(Engine &engine, Arguments arguments, Cancel)
{
    co_return existingFolder(arguments.value("--workspace")).and_then([&](const QString &project) {
        return showGrants(engine.paths(), project, arguments);
    });
}

Result<McpSpec> serverNamed(const Config &config, const QString &name)
{
    const QJsonObject servers = config.section("mcpServers").toObject();
    if (!servers.contains(name))
        return fail(QString("There is no MCP server \"%1\".%2 %3")
                        .arg(name, didYouMean(name, servers.keys()), config.warnings().value(0))
                        .trimmed(),
                    Error::Kind::Usage);
    Secrets unused;
    return McpSpec::read(servers[name].toObject(), unused);
}

Task<Result<int>> mcpCommand(Engine &engine, Arguments arguments, Cancel cancel)
{
    const QString name = arguments.value("SERVER");
    const bool json = arguments.has("--json");
    const auto spec = existingFolder(arguments.value("--workspace"))
                          .and_then([&](const QString &folder) {
                              return Config::load(engine.paths(), folder, arguments.value("--config"));
                          })
                          .and_then([&](const Config &config) { return serverNamed(config, name); });
    if (!spec)
        co_return fail(spec.error());
    const auto show = [json](const QUrl &page) {
        const QString address = page.toEncoded();
        json ? printJson({{"type", "sign-in"}, {"url", address}}) : printLine("Sign in at:\n  " + address);
        if (hasTerminal())
            QProcess::startDetached("xdg-open", {address});
    };
    const bool signsIn = arguments.value("ACTION") == "login";
    const Result<QString> unstored =
        signsIn ? co_await mcp::signIn(*spec, show, cancel)
                : (co_await mcp::signOut(*spec, cancel)).map([] { return QString(); });
    if (!unstored || !unstored->isEmpty())
        co_return fail(unstored ? Error{*unstored + " Start one, or sign in from the window."}
                                : unstored.error());
    json ? printJson({{"type", "mcp"}, {"server", name}, {"signedIn", signsIn}})
         : printLine((signsIn ? "Signed in to " : "Signed out of ") + name + '.');
    co_return Finished;
}

} // namespace

QList<Command> projectCommands()
{
    const Parameter workspace{"--workspace", "DIR", "The project; by default the current folder"};
    return {{"grants",
             "List what a project remembers for its new threads",
             {workspace, {"--forget", {}, "Forget all of it"}},
             grantsCommand},
            {"mcp",
             "Sign in to an MCP server, or out of it",
             {{"ACTION", {}, "What to do", {"login", "logout"}, true},
              {"SERVER", {}, "Its name under mcpServers", {}, true},
              workspace,
              {"--config", "FILE", "An extra configuration file"}},
             mcpCommand}};
}

} // namespace paddock::cli
