#include "core/agents/inside/AcpProcess.h"

#include "sandbox/client/Sandbox.h"

#include <QRegularExpression>

namespace paddock {

namespace {

constexpr int protocolVersion = 1;
constexpr qsizetype maxLineBytes = 32 << 20;
constexpr qint64 maxStepBytes = 128 << 20;
constexpr qint64 maxStepMessages = 200'000;
constexpr qsizetype keptComplaintBytes = 1000;

Task<Result<Json>> noSuchMethod(QString method)
{
    co_return fail("Paddock does not offer " + method + '.', Error::Kind::NotFound);
}

QString filledIn(QString text, const QMap<QString, QString> &variables)
{
    for (const auto &[name, value] : variables.asKeyValueRange())
        text.replace("${" + name + '}', value);
    return text;
}

} // namespace

AcpProcess::AcpProcess(InsideAgentSpec spec, Owner owner)
    : m_spec(std::move(spec)),
      m_owner(std::move(owner)),
      m_peer({.send = [this](const Json &message, const Cancel &) { return send(message); },
              .onRequest =
                  [this](const QString &method, const Json &params) {
                      return method == "session/request_permission" ? m_owner.permit(params)
                                                                    : noSuchMethod(method);
                  },
              .onNotification =
                  [this](const QString &method, const Json &params) {
                      // What it replays while it loads a session is in the journal.
                      if (method == "session/update" && !m_session.isEmpty())
                          m_owner.update(params["update"]);
                  }}),
      m_lines(maxLineBytes)
{
}

Task<Result<>> AcpProcess::start(Sandbox &sandbox, QMap<QString, QString> variables, QString earlier,
                                 Cancel cancel)
{
    ProcessSpec command{.timeoutMs = 0, .keepInputOpen = true};
    for (const QString &word : m_spec.command)
        command.arguments.append(filledIn(word, variables));
    for (const auto &[name, value] : m_spec.environment.asKeyValueRange())
        command.environment[name] = filledIn(value, variables);
    const auto spawned = co_await sandbox.spawn(command, std::bind_front(&AcpProcess::read, this));
    if (!spawned)
        co_return fail(explained(
            "cannot start: " + spawned.error().message +
            " Install it, and if the sandbox does not show its folder, add that to its `acp.mounts`."));
    m_process = *spawned;
    m_tasks.spawn(watch());

    // Without `fs` and `terminal` it does its own work, which the sandbox contains.
    const Result<Json> greeted = co_await ask(
        "initialize",
        {{"protocolVersion", protocolVersion},
         {"clientCapabilities", Json::object()},
         {"clientInfo", Json{{"name", "paddock"}, {"title", "Paddock"}, {"version", PADDOCK_VERSION}}}},
        cancel);
    if (!greeted)
        co_return fail(greeted.error());
    if (const Json version = (*greeted)["protocolVersion"]; version.toInteger() != protocolVersion)
        co_return fail(explained(QString("speaks version %1 of the protocol, and Paddock version 1.")
                                     .arg(version.isNumber() ? QString(version.text()) : "(none)")));
    const Json abilities = (*greeted)["agentCapabilities"];
    m_takesImages = abilities["promptCapabilities"]["image"].toBool();
    co_return co_await openSession(abilities, sandbox.info().shownWorkspace(), earlier, cancel);
}

Task<Result<>> AcpProcess::openSession(Json abilities, QString folder, QString earlier, Cancel cancel)
{
    const Json place{{"cwd", folder}, {"mcpServers", QList<Json>()}};
    const bool resumes = abilities["sessionCapabilities"]["resume"].isObject();
    Result<Json> opened = cancelled();
    if (!earlier.isEmpty() && (resumes || abilities["loadSession"].toBool()))
        opened = co_await ask(resumes ? "session/resume" : "session/load",
                              Json(place).set("sessionId", earlier), cancel);
    QString session = earlier;
    if (!opened) {
        opened = co_await ask("session/new", place, cancel);
        session = opened.value_or(Json())["sessionId"].toString();
    }
    if (opened && session.isEmpty())
        co_return fail(explained("gave its session no id."));
    if (opened && !m_spec.mode.isEmpty())
        opened = co_await ask("session/set_mode", {{"sessionId", session}, {"modeId", m_spec.mode}}, cancel);
    m_session = session;
    co_return succeeded(opened);
}

Task<Result<Json>> AcpProcess::ask(QString method, Json params, Cancel cancel)
{
    beginStep();
    co_return (co_await m_peer.request({method, params, m_spec.startSeconds, cancel}))
        .map_error([&](const Error &error) {
            const bool wantsLogin = error.message.contains("error -32000:");
            return error.kind == Error::Kind::Cancelled
                       ? error
                       : m_loss.value_or(
                             explained("did not start. " + error.message +
                                       (wantsLogin ? " (It wants a sign-in. Give it ${PADDOCK_MODEL_URL} and "
                                                     "${PADDOCK_MODEL_KEY} instead.)"
                                                   : "")));
        });
}

Task<Result<QString>> AcpProcess::prompt(QList<Turn> messages)
{
    QList<Json> blocks;
    for (const Turn &message : std::as_const(messages)) {
        // Some agents join the blocks with nothing between.
        blocks.append({{"type", "text"}, {"text", blocks.isEmpty() ? message.text : "\n\n" + message.text}});
        for (const Image &image : message.images)
            blocks.append(m_takesImages ? Json{{"type", "image"},
                                               {"mimeType", image.mediaType},
                                               {"data", QString(image.bytes.toBase64())}}
                                        : Json{{"type", "text"},
                                               {"text", "\n[An image, which this agent cannot take]"}});
    }
    beginStep();
    const Result<Json> ended =
        co_await m_peer.request({"session/prompt", {{"sessionId", m_session}, {"prompt", blocks}}});
    if (!ended)
        co_return fail(m_loss.value_or(
            Error{QString("The agent %1 failed. %2").arg(m_spec.name, ended.error().message)}));
    co_return (*ended)["stopReason"].toString();
}

void AcpProcess::cancelTurn()
{
    m_peer.notify("session/cancel", {{"sessionId", m_session}});
}

Task<Result<>> AcpProcess::send(Json message)
{
    if (m_process)
        m_process->write(message.text() + '\n'); // if it has ended, watch() says how
    co_return success();
}

void AcpProcess::read(OutputStream stream, const QByteArray &bytes)
{
    const auto keep = [this](const QByteArray &said) {
        m_complaints = (m_complaints + said.right(keptComplaintBytes)).right(keptComplaintBytes);
    };
    if (stream == OutputStream::Err)
        return keep(bytes);
    if (isLost())
        return;
    const auto lines = m_lines.feed(bytes);
    if (!lines)
        return lose(QString("sent a line of more than %1 MiB.").arg(maxLineBytes >> 20));
    m_bytes += bytes.size();
    m_messages += lines->size();
    if (m_bytes > maxStepBytes || m_messages > maxStepMessages)
        return lose(QString("sent more than %1 MiB or %2 lines in one step.")
                        .arg(maxStepBytes >> 20)
                        .arg(maxStepMessages));
    for (const QByteArray &line : *lines) {
        if (line.startsWith('{') && line.contains("\"jsonrpc\""))
            m_peer.receive(line);
        else
            keep(line + '\n');
    }
}

Task<> AcpProcess::watch()
{
    const ProcessEnd end = co_await m_process->finished();
    lose(QString("ended unexpectedly, with status %1. %2").arg(end.exitCode).arg(end.explanation).trimmed());
}

Error AcpProcess::explained(const QString &how) const
{
    static const QRegularExpression colours("\x1b\\[[0-9;]*m");
    const QString said = QString::fromUtf8(m_complaints).remove(colours).simplified();
    return {"The agent " + m_spec.name + ' ' + how + (said.isEmpty() ? QString() : " It printed: " + said)};
}

void AcpProcess::lose(const QString &how)
{
    if (isLost())
        return;
    m_loss = explained(how);
    m_peer.lose(*m_loss);
    if (m_process)
        m_process->stop();
}

Task<> AcpProcess::close(bool isIdle)
{
    const bool mayEndByItself = isIdle && !isLost();
    co_await m_peer.close();
    if (m_process && mayEndByItself) {
        m_process->closeInput();
        co_await m_process->finishedWithin(std::chrono::seconds(2));
    }
    if (m_process)
        m_process->stop();
    co_await m_tasks.join();
    m_process.reset();
}

} // namespace paddock
