#include "core/tools/builtin/RunCommand.h"

#include "core/tools/builtin/CommandLog.h"
#include "core/tools/builtin/Executors.h"
#include "core/tools/builtin/StreamCapture.h"
#include "core/tools/builtin/StreamScrubber.h"
#include "core/workspace/Hidden.h"
#include "sandbox/client/Sandbox.h"

#include <QFileInfo>

namespace paddock {

namespace {

using builtin::addNote;

// Takes a command's output to the model, the log and the window.
class CommandOutput {
public:
    explicit CommandOutput(const Invocation &call)
        : m_streams{Stream(call), Stream(call)},
          m_log(call.logFile, call.sandbox->spec().limits.logBytes),
          m_logName(QFileInfo(call.logFile).fileName()),
          m_key(call.key),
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
        if (output.details.contains("log") &&
            (of(OutputStream::Out).capture.isCut() || of(OutputStream::Err).capture.isCut()))
            addNote(output.text, QString("To see what was left out, Read %1.").arg(outputPathOf(m_key)));
        return output;
    }

private:
    struct Stream {
        explicit Stream(const Invocation &call)
            : scrubber(call.secrets), capture(builtin::maxCharacters(call))
        {
        }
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
    QString m_key;
    OutputSink m_show;
};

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
}

} // namespace

Task<ToolOutput> runCommand(Invocation call, ProcessSpec spec, std::optional<std::chrono::milliseconds> wait)
{
    spec.call = call.key;
    const auto streams = std::make_shared<CommandOutput>(call);
    const auto started = co_await call.sandbox->spawn(
        spec, [streams](OutputStream stream, const QByteArray &bytes) { streams->add(stream, bytes); },
        call.cancel);
    if (!started)
        co_return ToolOutput::failure(started.error());
    Process &command = **started;

    std::optional<ProcessEnd> end;
    if (wait)
        end = co_await command.finishedWithin(*wait);
    if (!end && (!wait || call.cancel.stop_requested()))
        end = co_await command.finished();
    if (!end)
        command.leaveRunning();

    ToolOutput output = streams->finish();
    const QList<HiddenThing> hidden = hiddenThingsIn(output.text, call.sandbox->info());
    for (const HiddenThing &thing : hidden)
        addNote(output.text, thing.withAdvice());
    if (!hidden.isEmpty())
        output.details["hidden"] = toJsonValue(hidden);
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

} // namespace paddock
