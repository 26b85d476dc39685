#include "sandbox/client/Offload.h"
#include "sandbox/client/SandboxPrivate.h"
#include "sandbox/drivers/WireText.h"

#include <QPointer>

namespace paddock {

namespace {

constexpr ptrdiff_t keptEndedDaemons = 20;
constexpr size_t maxListedDaemons = 256;
constexpr qsizetype maxCommandBytes = 1 << 20;

Result<> checkCommand(const ProcessSpec &command)
{
    for (const QString &name : command.environment.keys()) {
        if (name.isEmpty() || name.contains('='))
            return fail(QString("\"%1\" cannot be the name of an environment variable.").arg(name),
                        Error::Kind::Usage);
    }
    const QStringList texts = command.arguments + command.environment.keys() + command.environment.values();
    if (command.shellText.contains(QChar::Null) || texts.join("").contains(QChar::Null))
        return fail("A command and its environment cannot hold a NUL character.", Error::Kind::Usage);
    if (command.shellText.toUtf8().size() > maxCommandBytes)
        return fail("The command is too long: the limit is 1 MiB. Write it to a file, and run that.");
    return success();
}

// Linux takes 128 KiB in one argument, so a longer text goes in several, which the shell joins.
wire::Strings shellArguments(const std::string &text)
{
    constexpr size_t partBytes = 120'000;
    if (text.size() <= partBytes)
        return {"-c", "--", text};
    wire::Strings arguments{"-c", "--", "eval \"set --; ", "sh"};
    for (size_t start = 0; start < text.size(); start += partBytes) {
        arguments[2] += '$' + std::to_string(start / partBytes + 1);
        arguments.push_back(text.substr(start, partBytes));
    }
    arguments[2] += '"';
    return arguments;
}

wire::Spawn requestFor(const ProcessSpec &command)
{
    using Spawn = wire::Spawn;
    Spawn request{.path = command.folder.toStdString(),
                  .environment = toWire(command.environment),
                  .call = command.call.toStdString(),
                  .isUsers = command.isUsers};
    if (!command.shellText.isEmpty()) {
        request.arguments = shellArguments(command.shellText.toStdString());
    } else if (!command.arguments.isEmpty()) {
        request.kind = Spawn::Kind::Program;
        request.arguments = toWire(command.arguments);
    }
    if (command.terminal) {
        request.input = Spawn::Input::Terminal;
        request.size = {command.terminal->columns, command.terminal->rows};
    } else if (command.keepInputOpen || !command.input.isEmpty()) {
        request.input = Spawn::Input::Pipe;
    }
    return request;
}

} // namespace

Task<Result<std::shared_ptr<Process>>> Sandbox::Private::spawn(wire::Spawn request, ProcessSpec command,
                                                               OutputSink sink, Cancel cancel)
{
    const auto self = q.shared_from_this();
    if (const Result<> sound = checkCommand(command); !sound)
        co_return fail(sound.error());
    std::shared_ptr<RunningProcess> process;
    const Attach attach = [&](const std::shared_ptr<Link> &guest, uint32_t id) {
        process = std::make_shared<RunningProcess>(command, spec.limits, sink);
        process->onChanged = [sandbox = QPointer(&q)](const std::shared_ptr<RunningProcess> &daemon) {
            if (sandbox)
                sandbox->d->listDaemon(daemon);
        };
        process->onOutput = [this](const QString &daemonId) { emit q.daemonOutput(daemonId); };
        process->attach(guest, id);
        return process;
    };
    const auto started = co_await call(std::move(request), attach, cancel);
    co_return started.map([&](wire::Nothing) { return process->begin(command, cancel); });
}

Task<Result<std::shared_ptr<Process>>> Sandbox::Private::spawnHere(const ProcessSpec &command,
                                                                   OutputSink sink, Cancel cancel)
{
    return spawn(requestFor(command), command, std::move(sink), std::move(cancel));
}

void Sandbox::Private::listDaemon(const std::shared_ptr<RunningProcess> &process)
{
    if (std::ranges::find(daemons, process) == daemons.end() && daemons.size() < maxListedDaemons)
        daemons.push_back(process);
    witness.hadDaemons = true;
    const auto hasEnded = [](const auto &daemon) { return !daemon->daemon().running; };
    if (std::ranges::count_if(daemons, hasEnded) > keptEndedDaemons)
        daemons.erase(std::ranges::find_if(daemons, hasEnded));
    emit q.daemonsChanged();
}

Result<std::shared_ptr<RunningProcess>> Sandbox::Private::findDaemon(const QString &id) const
{
    for (const auto &process : daemons) {
        if (process->daemon().id == id)
            return process;
    }
    return fail(
        QString("There is no process \"%1\" in this sandbox. List the processes to see their ids.").arg(id),
        Error::Kind::NotFound);
}

Task<Result<std::shared_ptr<Process>>> Sandbox::spawn(ProcessSpec command, OutputSink sink, Cancel cancel)
{
    if (!d->info.runsCommands)
        co_return fail(
            "The files driver runs no commands, only file operations. Choose another driver, such as "
            "bwrap, to run commands.",
            Error::Kind::Usage);
    co_return co_await (d->offload ? d->offload->spawn(command, sink, cancel)
                                   : d->spawnHere(command, sink, cancel));
}

Task<Result<ProcessOutput>> Sandbox::run(ProcessSpec command, Cancel cancel)
{
    ProcessOutput output;
    const auto keep = [&output, maxBytes = d->spec.limits.logBytes](OutputStream stream,
                                                                    const QByteArray &bytes) {
        QByteArray &kept = stream == OutputStream::Out ? output.out : output.err;
        kept += bytes.left(maxBytes - kept.size());
    };
    const auto process = co_await spawn(command, keep, cancel);
    if (!process)
        co_return fail(process.error());
    output.end = co_await (*process)->finished();
    co_return output;
}

Task<Result<std::shared_ptr<Process>>> Sandbox::ripgrep(QStringList options, QString path, OutputSink sink,
                                                        Cancel cancel)
{
    const wire::Spawn request{
        .kind = wire::Spawn::Kind::Ripgrep, .arguments = toWire(options), .path = path.toStdString()};
    return d->spawn(request, {.arguments = QStringList("rg") + options}, sink, cancel);
}

QList<Daemon> Sandbox::daemons() const
{
    QList<Daemon> list;
    for (const auto &process : d->runner().daemons)
        list.append(process->daemon());
    return list;
}

Result<DaemonLog> Sandbox::daemonLog(const QString &id, qint64 from) const
{
    return d->runner().findDaemon(id).map([&](const auto &process) { return process->log(from); });
}

Result<> Sandbox::writeToDaemon(const QString &id, const QByteArray &input)
{
    const auto process = d->runner().findDaemon(id);
    if (!process)
        return fail(process.error());
    const Daemon &daemon = (*process)->daemon();
    if (!daemon.acceptsInput)
        return fail(
            QString(daemon.running
                        ? "Process %1 takes no input: only a command left running with waitUntil does."
                        : "Process %1 has ended.")
                .arg(id));
    (*process)->write(input);
    return success();
}

Task<Result<>> Sandbox::stopDaemon(QString id)
{
    const auto process = d->runner().findDaemon(id);
    if (!process)
        co_return fail(process.error());
    (*process)->stop(ProcessEnd::Reason::Stopped);
    co_await (*process)->gone();
    co_return success();
}

Task<Result<QByteArrayList>> Sandbox::mappedFiles()
{
    if (d->offload) // a snapshot follows
        co_await d->offload->catchUp();
    d->witness.hadCommands = !d->runId.isEmpty() && d->link->hasEndpoints();
    if (!d->witness.hadCommands)
        co_return QByteArrayList();
    co_return (co_await d->call(wire::Mapped())).map([](const wire::Strings &paths) {
        QByteArrayList files;
        for (const std::string &path : paths) {
            // The host will open these, so a guest must not be able to point it elsewhere.
            if (!path.starts_with('/') && ('/' + path + '/').find("/../") == std::string::npos)
                files.append(QByteArray::fromStdString(path));
        }
        return files;
    });
}

} // namespace paddock
