#include "tests/support/core/Cli.h"

#include "base/System.h"

namespace paddock::test {

QList<QJsonObject> CliResult::lines(const QString &type) const
{
    QList<QJsonObject> found;
    QByteArrayList texts = out.split('\n');
    texts.removeLast();
    for (const QByteArray &text : std::as_const(texts)) {
        if (const QJsonObject line = json(text); type.isEmpty() || line["type"] == type)
            found.append(line);
    }
    return found;
}

Cli::Cli() : environment(QProcessEnvironment::systemEnvironment())
{
    environment.insert("PADDOCK_HOME", home.path());
    for (const char *name :
         {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
}

std::unique_ptr<QProcess> Cli::start(const QStringList &arguments) const
{
    auto process = std::make_unique<QProcess>();
    process->setProcessEnvironment(environment);
    process->setWorkingDirectory(workspace.path());
    process->setStandardInputFile(QProcess::nullDevice());
    process->start(programPath("paddock"), arguments);
    return process;
}

CliResult Cli::finish(QProcess &process)
{
    waitUntil([&] { return process.state() == QProcess::NotRunning; });
    const bool exited =
        process.exitStatus() == QProcess::NormalExit && process.error() != QProcess::FailedToStart;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput(),
            process.readAllStandardError()};
}

CliResult Cli::operator()(const QStringList &arguments) const
{
    return finish(*start(arguments));
}

QStringList Cli::runArguments(const QStringList &options, const QString &prompt) const
{
    return QStringList{"run", "--json", "--base-url", model.baseUrl(), "--model", "mock"} + options +
           QStringList{prompt};
}

CliResult Cli::run(const QStringList &options, const QString &prompt) const
{
    return (*this)(runArguments(options, prompt));
}

} // namespace paddock::test
