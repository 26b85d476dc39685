#include "core/text/Text.h"
#include "core/tools/builtin/Executors.h"
#include "core/tools/builtin/StreamCapture.h"
#include "sandbox/client/Sandbox.h"

namespace paddock::builtin {

namespace {

constexpr qsizetype maxListedCommand = 200;

QJsonObject factsOf(const Daemon &daemon)
{
    QJsonObject facts{{"id", daemon.id}, {"command", daemon.command}, {"running", daemon.running}};
    if (!daemon.running && daemon.end)
        facts["exitCode"] = daemon.end->exitCode;
    return facts;
}

QString stateOf(const Daemon &daemon)
{
    if (daemon.running)
        return "running";
    if (!daemon.end)
        return "ended";
    return QString("ended with exit code %1").arg(daemon.end->exitCode) +
           (daemon.end->explanation.isEmpty() ? QString() : " (" + daemon.end->explanation + ')');
}

ToolOutput listProcesses(const Sandbox &sandbox)
{
    QJsonArray processes;
    QString text;
    for (const Daemon &daemon : sandbox.daemons()) {
        processes.append(factsOf(daemon));
        text += QString("%1 %2: %3\n")
                    .arg(daemon.id, stateOf(daemon), headOf(daemon.command.simplified(), maxListedCommand));
    }
    if (processes.isEmpty())
        addNote(text, "There are no background processes.");
    return {.text = text, .value = QJsonObject{{"processes", processes}}};
}

Result<Daemon> findDaemon(const Sandbox &sandbox, const QString &id)
{
    const QList<Daemon> daemons = sandbox.daemons();
    if (const auto found = std::ranges::find(daemons, id, &Daemon::id); found != daemons.end())
        return *found;
    return fail(
        (id.isEmpty() ? QString("This action needs an id.") : QString("There is no process %1.").arg(id)) +
        " The action \"list\" shows the ids. Processes end when the sandbox restarts.");
}

ToolOutput readProcess(const Invocation &call, const Daemon &daemon)
{
    const qint64 from = call.input["from"].toInteger();
    const auto log = call.sandbox->daemonLog(daemon.id, from);
    if (!log)
        return ToolOutput::failure(log.error());
    const qsizetype unfinished = daemon.running ? unfinishedCharacterLength(log->bytes) : 0;
    StreamCapture capture(maxCharacters(call));
    capture.add(call.secrets.scrub(log->bytes.chopped(unfinished)));
    QJsonObject value = factsOf(daemon);
    value["output"] = capture.text();
    value["next"] = log->end - unfinished;

    QString text =
        log->start > from ? QString("[%1 earlier bytes are no longer kept.]\n").arg(log->start - from) : "";
    text += value["output"].toString();
    addNote(text, QString("Process %1: %2.").arg(daemon.id, stateOf(daemon)) +
                      (daemon.running
                           ? QString(" For later output only, set from to %1.").arg(log->end - unfinished)
                           : ""));
    return {.text = text, .value = value, .details = {{"processId", daemon.id}}};
}

Result<> sendLine(const Invocation &call, const Daemon &daemon)
{
    if (!call.input.contains("text"))
        return fail("The action \"input\" needs text.");
    const QByteArray text = call.input["text"].toString().toUtf8();
    return call.sandbox->writeToDaemon(daemon.id, text.endsWith('\n') ? text : text + '\n');
}

} // namespace

Task<ToolOutput> process(Invocation call)
{
    const QString action = call.input.value("action").toString();
    if (action == "list")
        co_return listProcesses(*call.sandbox);
    const auto daemon = findDaemon(*call.sandbox, call.input.value("id").toString());
    if (!daemon)
        co_return ToolOutput::failure(daemon.error());
    if (action == "output")
        co_return readProcess(call, *daemon);

    Result<> done;
    if (action == "input")
        done = sendLine(call, *daemon);
    else if (daemon->running)
        done = co_await call.sandbox->stopDaemon(daemon->id);
    if (!done)
        co_return ToolOutput::failure(done.error());
    const QString text = action == "input" ? "Sent the input to process %1."
                         : daemon->running ? "Stopped process %1."
                                           : "Process %1 had already ended.";
    co_return {.text = text.arg(daemon->id),
               .value = factsOf(findDaemon(*call.sandbox, daemon->id).value_or(*daemon)),
               .details = {{"processId", daemon->id}}};
}

Effect processEffect(const QJsonObject &input)
{
    return input["action"] == "list" || input["action"] == "output" ? Effect::Reads : Effect::Writes;
}

} // namespace paddock::builtin
