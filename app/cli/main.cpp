#include "app/cli/Help.h"
#include "app/cli/Output.h"
#include "app/cli/Parser.h"
#include "app/cli/Window.h"
#include "base/Carried.h"
#include "base/Signals.h"
#include "core/text/Validation.h"

#include <QCoreApplication>
#include <QFileInfo>

using namespace paddock;
using namespace paddock::cli;

namespace {

int report(const Error &error, bool json = false)
{
    const bool wasCancelled = error.kind == Error::Kind::Cancelled;
    printWarning(error.message);
    if (json && error.kind != Error::Kind::Usage)
        printJson(jsonLine(
            Event::of(event::End{wasCancelled ? EndReason::Cancelled : EndReason::Error, error.message})));
    return error.kind == Error::Kind::Usage ? WrongUsage : wasCancelled ? Cancelled : Failed;
}

Task<> runCommand(Command command, Arguments arguments, Engine &engine, Cancel cancel)
{
    Result<int> status = co_await command.run(engine, arguments, cancel);
    if (status == Finished)
        status = checkStandardOutput().map([] { return int(Finished); });
    const int exitStatus = status ? *status : report(status.error(), arguments.has("--json"));
    co_await engine.shutDown();
    QCoreApplication::exit(exitStatus);
}

int execute(const Command &command, const QStringList &words)
{
    const auto arguments = parseArguments(command, words);
    if (!arguments)
        return report({arguments.error().message + QString(" See `paddock %1 --help`.").arg(command.name),
                       Error::Kind::Usage});
    if (arguments->has("--help")) {
        printLine(commandHelp(command));
        return Finished;
    }

    std::stop_source stop;
    onTermination([&stop] { stop.request_stop(); });
    const auto engine = Engine::open(Paths::fromEnvironment());
    if (!engine)
        return report(engine.error(), arguments->has("--json"));
    QObject::connect(&(*engine)->notifier(), &Notifier::warned,
                     [](const QString &, const QString &text) { printWarning(text); });
    later([&] {
        std::ignore = runCommand(command, *arguments, **engine, stop.get_token());
    }); // it ends the loop
    return QCoreApplication::exec();
}

int openFolder(const QStringList &words, const QList<Command> &commands)
{
    if (words.isEmpty() || (words.size() == 1 && QFileInfo(words.first()).isDir()))
        return report(
            openWindow(words.isEmpty() ? words : QStringList{QFileInfo(words.first()).absoluteFilePath()}));

    QStringList names;
    for (const Command &command : commands)
        names.append(command.name);
    return report({QString("\"%1\" is neither a command nor a folder that exists.%2 See `paddock --help`.")
                       .arg(words.join(' '), didYouMean(words.first(), names)),
                   Error::Kind::Usage});
}

} // namespace

int main(int argc, char **argv)
{
    paddock::offerCarriedFileTypes();
    // Qt is not shown the arguments, since it would act on some, such as -qmljsdebugger.
    int qtArgumentCount = 1;
    // In the C locale, Qt 6.8 would announce its switch to UTF-8 amid a command's own standard error.
    qInstallMessageHandler([](QtMsgType, const QMessageLogContext &, const QString &) {});
    const QCoreApplication application(qtArgumentCount, argv);
    qInstallMessageHandler(nullptr);
    QStringList words;
    for (int index = 1; index < argc; ++index)
        words.append(QString::fromLocal8Bit(argv[index]));

    const QList<Command> commands = windowCommands() + runCommands() + editorCommands() + threadCommands() +
                                    sandboxCommands() + snapshotCommands() + checkCommands() +
                                    exchangeCommands() + configCommands() + projectCommands() +
                                    modelCommands();
    const QString first = words.value(0);
    const auto command =
        std::ranges::find(commands, first == "help" ? words.value(1) : first, &Command::name);
    if (command != commands.end())
        return execute(*command, first == "help" ? QStringList{"--help"} : words.mid(1));

    if (first == "--help" || first == "-h" || first == "help")
        printLine(overviewHelp(commands));
    else if (first == "--version")
        printLine("paddock " PADDOCK_VERSION);
    else if (first == "--manual-page")
        printLine(manualPage(commands));
    else if (first == "--bash-completion")
        printLine(bashCompletion(commands));
    else
        return openFolder(words, commands);
    return Finished;
}
