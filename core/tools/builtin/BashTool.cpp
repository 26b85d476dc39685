#include "core/tools/builtin/CommandLog.h"
#include "core/tools/builtin/Executors.h"
#include "core/tools/builtin/StreamCapture.h"
#include "core/tools/builtin/StreamScrubber.h"
#include "sandbox/client/Sandbox.h"

#include <QDir>

namespace paddock::builtin {

namespace {

// Takes a command's output to the model, the log and the window.
class CommandOutput {
public:
    explicit CommandOutput(const Invocation &call)
        : m_streams{Stream(call), Stream(call)},
          m_log(call.logFile, call.sandbox->spec().limits.logBytes),
          m_logName(QFileInfo(call.logFile).fileName()),
          m_show(call.showOutput)
    {
    }

    void add(OutputStream stream, const QByteArray &bytes)
    {
        deliver(stream, of(stream).scrubber.add(bytes));
    }

    ToolOutput finish()
    {
        for (const OutputStream stream : {OutputStream::Out, OutputStream::Err})
            deliver(stream, of(stream).scrubber.finish());
        m_show = {};
        const QString out = of(OutputStream::Out).capture.text();
        const QString err = of(OutputStream::Err).capture.text();
        ToolOutput output{.text = out, .value = QJsonObject{{"stdout", out}, {"stderr", err}}};
        if (!err.isEmpty()) {
            addNote(output.text, "stderr");
            output.text += '\n' + err;
        }
        if (m_log.finish())
            output.details["log"] = m_logName;
        return output;
    }

private:
    struct Stream {
        explicit Stream(const Invocation &call) : scrubber(call.secrets), capture(maxCharacters(call)) {}
        StreamScrubber scrubber;
        StreamCapture capture;
    };

    Stream &of(OutputStream stream) { return m_streams.at(size_t(stream)); }

    void deliver(OutputStream stream, const QByteArray &bytes)
    {
        if (bytes.isEmpty())
            return;
        of(stream).capture.add(bytes);
        m_log.add(stream, bytes);
        if (m_show)
            m_show(stream, bytes);
    }

    std::array<Stream, 2> m_streams;
    CommandLog m_log;
    QString m_logName;
    OutputSink m_show;
};

ProcessSpec commandOf(const QJsonObject &input)
{
    ProcessSpec spec{.shellText = input["command"].toString(),
                     .folder = input["workingDirectory"].toString()};
    const QJsonObject environment = input["env"].toObject();
    for (auto variable = environment.begin(); variable != environment.end(); ++variable)
        spec.environment.insert(variable.key(), variable.value().toString());
    spec.keepInputOpen = input.contains("waitUntil");
    if (input.contains("timeout") || input.contains("waitUntil"))
        spec.timeoutMs = input["timeout"].toInteger(0);
    return spec;
}

void addFact(ToolOutput &output, const QString &key, const QJsonValue &fact)
{
    QJsonObject value = output.value.toObject();
    value[key] = fact;
    output.value = value;
    output.details[key] = fact;
}

void reportEnd(ToolOutput &output, const ProcessEnd &end, bool wasCancelled)
{
    addFact(output, "exitCode", end.exitCode);
    if (wasCancelled) {
        output.outcome = Outcome::Cancelled;
        addNote(output.text, "Cancelled by the user before it finished.");
    } else {
        output.outcome = end.reason == ProcessEnd::Reason::Lost ? Outcome::Failed : Outcome::Done;
        addNote(output.text, QString("Exit code %1. %2").arg(end.exitCode).arg(end.explanation).trimmed());
        if (!end.explanation.isEmpty())
            addFact(output, "reason", end.explanation);
    }
    if (!end.daemonId.isEmpty()) {
        addFact(output, "processId", end.daemonId);
        addNote(output.text,
                QString("Background children live on with processId %1. Use Process to read or stop them.")
                    .arg(end.daemonId));
    }
    flagProtectedPaths(output, end.createdProtectedPaths);
}

QString describeReach(const SandboxInfo &sandbox)
{
    if (!sandbox.isolating)
        return "There is NO isolation: commands act on the user's machine, so stay inside the workspace.";
    QString text =
        "Commands run in a sandbox, where the workspace, a private /tmp and a private HOME are writable "
        "and the user's home folder is absent. ";
    for (const Mount &mount : sandbox.mounts)
        text += QString("%1 is mounted %2. ").arg(mount.path, mount.writable ? "writable" : "read-only");
    return text +
           std::array{"The network is off, so nothing can be downloaded; servers that you start are "
                      "reachable on localhost.",
                      "HTTP and HTTPS go through a proxy that asks the user about each new host; other "
                      "protocols do not work.",
                      "The network is on."}
               .at(size_t(sandbox.network));
}

} // namespace

Task<ToolOutput> bash(Invocation call)
{
    const auto streams = std::make_shared<CommandOutput>(call);
    const auto started = co_await call.sandbox->spawn(
        commandOf(call.input),
        [streams](OutputStream stream, const QByteArray &bytes) { streams->add(stream, bytes); },
        call.cancel);
    if (!started)
        co_return ToolOutput::failure(started.error());
    Process &command = **started;

    std::optional<ProcessEnd> end;
    if (const QJsonValue wait = call.input.value("waitUntil"); wait.isDouble())
        end = co_await command.finishedWithin(std::chrono::milliseconds(wait.toInteger()));
    if (!end && (!call.input.contains("waitUntil") || call.cancel.stop_requested()))
        end = co_await command.finished();
    if (!end)
        command.leaveRunning();

    ToolOutput output = streams->finish();
    if (end) {
        reportEnd(output, *end, end->reason == ProcessEnd::Reason::Stopped && call.cancel.stop_requested());
    } else {
        addFact(output, "processId", command.id());
        addNote(output.text,
                QString("Still running with processId %1. Use Process to read its output, send it "
                        "input or stop it.")
                    .arg(command.id()));
    }
    co_return output;
}

Task<Result<QJsonObject>> previewBash(Invocation call)
{
    const QDir workspace(call.sandbox->info().workspace);
    co_return QJsonObject{
        {"folder", QDir::cleanPath(workspace.filePath(call.input.value("workingDirectory").toString()))}};
}

Task<Result<QString>> describeBash(SandboxInfo sandbox, QJsonObject)
{
    const QString shell =
        sandbox.shell.endsWith("bash") ? "bash" : "/bin/sh (bash is missing: write POSIX shell)";
    co_return QString(
        "Runs a command with %1 and returns its output and exit code. Each call is a new shell "
        "in the workspace, %2: cd and exports do not carry over. There is no terminal and no input, "
        "so pass non-interactive flags. Long output is cut to its beginning and end. The default "
        "timeout is %3 ms. For a server or a long job, set waitUntil, then use Process. Prefer Read, "
        "Edit, Grep and List for files. %4")
        .arg(shell, sandbox.workspace, QString::number(sandbox.commandTimeoutMs), describeReach(sandbox));
}

} // namespace paddock::builtin
