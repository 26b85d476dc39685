#include "app/cli/Command.h"
#include "app/cli/Output.h"
#include "base/System.h"
#include "core/engine/Session.h"
#include "core/exchange/Export.h"
#include "core/exchange/Import.h"
#include "core/workspace/Finder.h"

namespace paddock::cli {

namespace {

Task<Result<int>> importConversation(Engine &engine, Arguments arguments, Cancel)
{
    const Result<ImportReport> report = co_await importFile(engine, arguments.value("FILE"));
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
    const Result<QByteArray> bytes = exportThread(engine.journal(), arguments.value("THREAD"), format,
                                                  screen.value_or(secrets::Screen()).secrets());
    if (!bytes)
        co_return fail(bytes.error());
    if (arguments.has("--output"))
        co_return saveFile(arguments.value("--output"), *bytes).map([] { return int(Finished); });
    printBytes(*bytes);
    co_return Finished;
}

} // namespace

QList<Command> exchangeCommands()
{
    return {{"import",
             "Read a conversation of Claude Code, Codex, SWE-agent or Paddock, or OpenAI-style messages",
             {{"FILE", {}, "Its format is told by its content", {}, true}},
             importConversation},
            {"export",
             "Print a thread as JSON that imports back, as Markdown, or as one HTML file",
             {threadParameter(),
              {"--format", "FORMAT", "Default: json", {"json", "markdown", "html"}},
              {"--output", "FILE", "Write to this file instead"}},
             exportConversation}};
}

} // namespace paddock::cli
