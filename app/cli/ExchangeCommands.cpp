#include "app/cli/Command.h"
#include "app/cli/Output.h"
#include "base/System.h"
#include "core/engine/Session.h"
#include "core/exchange/Export.h"
#include "core/exchange/Import.h"
#include "core/exchange/InstalledSessions.h"
#include "core/workspace/Finder.h"

#include <QDateTime>

namespace paddock::cli {

namespace {

int listSessions(bool json)
{
    QString project;
    for (const InstalledSession &session : installedSessions()) {
        QJsonObject line = toJson(session);
        line["type"] = "session";
        if (json) {
            printJson(line);
            continue;
        }
        if (std::exchange(project, session.project) != session.project)
            printLine(project);
        printLine(QString("  %1  %2  %3\n      %4")
                      .arg(QDateTime::fromMSecsSinceEpoch(session.time).toString("yyyy-MM-dd HH:mm"),
                           session.agent, session.title, session.file));
    }
    if (!json)
        printLine(project.isEmpty()
                      ? "Claude Code and Codex have no sessions on this machine. Name a file to import."
                      : "\nTo go on with one: `paddock import FILE`, then `paddock run --thread THREAD "
                        "--workspace DIR --agent NAME PROMPT`.");
    return Finished;
}

Task<Result<int>> importConversation(Engine &engine, Arguments arguments, Cancel cancel)
{
    if (!arguments.has("FILE"))
        co_return listSessions(arguments.has("--json"));
    const ImportWatch watch{cancel,
                            [](int percent) { printWarning(QString("Importing: %1%").arg(percent)); }};
    const Result<ImportReport> report = co_await importFile(engine, arguments.value("FILE"), watch);
    if (!report)
        co_return fail(report.error());
    for (const QString &warning : report->warnings)
        printWarning(warning);
    if (arguments.has("--json"))
        printJson(jsonLine(report->thread));
    else
        printLine(QString("Imported %1 as thread %2. Open it with `paddock open %2`.")
                      .arg(report->format, report->thread.id));
    co_return Finished;
}

Task<Result<int>> exportConversation(Engine &engine, Arguments arguments, Cancel)
{
    const auto format = enumFromName<ExportFormat>(arguments.value("--format")).value_or(ExportFormat::Json);
    // A thread that does not open, as with a broken configuration, can still be exported.
    const auto session = engine.session(arguments.value("THREAD"));
    const auto screen =
        session ? co_await (*session)->workspace.finder.updateIfNear() : fail(session.error());
    const Secrets secrets = screen.value_or(secrets::Screen()).secrets();
    const QString thread = arguments.value("THREAD");
    co_return (arguments.has("--output")
                   ? exportToFile(engine.journal(), thread, format, secrets, arguments.value("--output"))
                   : exportThread(engine.journal(), thread, format, secrets, printBytes))
        .map([] { return int(Finished); });
}

} // namespace

QList<Command> exchangeCommands()
{
    return {
        {"import",
         "Read a conversation of Claude Code, Codex, SWE-agent or Paddock, ATIF, or OpenAI-style messages",
         {{"FILE",
           {},
           "Its format is told by its content. Without it, lists the sessions of Claude Code and Codex"}},
         importConversation},
        {"export",
         "Print a thread as JSON that imports back, as Markdown, as one HTML file, or as ATIF",
         {threadParameter(),
          {"--format", "FORMAT", "Default: json", {"json", "markdown", "html", "atif"}},
          {"--output", "FILE", "Write to this file instead"}},
         exportConversation}};
}

} // namespace paddock::cli
