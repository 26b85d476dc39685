#include "app/cli/Window.h"

#include "base/System.h"

#include <QFile>
#include <unistd.h>

namespace paddock::cli {

namespace {

Task<Result<int>> openThread(Engine &engine, Arguments arguments, Cancel)
{
    const auto thread = engine.journal().thread(arguments.value("THREAD"));
    co_return fail(thread ? openWindow({"--thread", thread->id}) : thread.error());
}

Task<Result<int>> openDemoWindow(Engine &, Arguments, Cancel)
{
    co_return fail(openWindow({"--demo"}));
}

} // namespace

Error openWindow(const QStringList &arguments)
{
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                            qEnvironmentVariableIsEmpty))
        return {"There is no display to open the window on. `paddock run PROMPT` works without one; "
                "`paddock --help` lists the commands."};

    QByteArrayList words{QFile::encodeName(programPath("paddock-gui"))};
    for (const QString &argument : arguments)
        words.append(argument.toLocal8Bit());
    std::vector<char *> argv;
    for (QByteArray &word : words)
        argv.push_back(word.data());
    argv.push_back(nullptr);
    execv(argv.front(), argv.data());
    return {QString("Cannot start %1: %2. Build or install Paddock again.")
                .arg(words.first(), qt_error_string())};
}

QList<Command> windowCommands()
{
    return {{"open", "Open the window on a thread", {threadParameter()}, openThread},
            {"demo",
             "Open the window on a sample project, with recorded replies and real tools",
             {},
             openDemoWindow}};
}

} // namespace paddock::cli
