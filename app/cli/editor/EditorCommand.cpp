#include "app/cli/Command.h"
#include "app/cli/Output.h"
#include "app/cli/Terminal.h"
#include "app/cli/editor/EditorThread.h"
#include "core/text/LineReader.h"
#include "core/thread/Folders.h"

#include <QDateTime>
#include <QFileInfo>

#include <csignal>

namespace paddock::cli {

namespace {

constexpr qsizetype maxLineBytes = 64 << 20;
constexpr qsizetype sessionsOnPage = 100;

QJsonObject pairsIn(const Json &list)
{
    QJsonObject pairs;
    for (const Json &pair : list.items())
        pairs[pair["name"].toString()] = pair["value"].toString();
    return pairs;
}

QJsonObject serversIn(const Json &list)
{
    QJsonObject servers;
    for (const Json &server : list.items()) {
        const Json entry = server.contains("url") ? Json{{"type", server["type"]},
                                                         {"url", server["url"]},
                                                         {"headers", pairsIn(server["headers"])}}
                                                  : Json{{"command", server["command"]},
                                                         {"args", server["args"]},
                                                         {"env", pairsIn(server["env"])}};
        servers[wireName(server["name"].toString())] = entry.toQt();
    }
    return servers;
}

Json abilities()
{
    const Json yes = Json::object();
    return {{"protocolVersion", 1},
            {"agentCapabilities",
             Json{{"loadSession", true},
                  {"promptCapabilities", Json{{"image", true}, {"embeddedContext", true}}},
                  {"mcpCapabilities", Json{{"http", true}}},
                  {"sessionCapabilities", Json{{"list", yes}, {"resume", yes}, {"close", yes}}}}},
            {"authMethods", QList<Json>()},
            {"agentInfo", Json{{"name", "paddock"}, {"title", "Paddock"}, {"version", PADDOCK_VERSION}}}};
}

Task<Result<>> sendLine(Json message, Cancel)
{
    printBytes(message.text() + '\n');
    co_return checkStandardOutput();
}

// Paddock as an agent of the Agent Client Protocol. A session is a thread.
class EditorLink {
public:
    EditorLink(Engine &engine, Arguments arguments)
        : m_engine(engine),
          m_arguments(std::move(arguments)),
          m_editor({.send = sendLine,
                    .onRequest = std::bind_front(&EditorLink::serve, this),
                    .onNotification = [this](const QString &method, const Json &params) {
                        if (const auto thread = m_threads.value(params["sessionId"].toString());
                            thread && method == "session/cancel")
                            thread->cancel();
                    }})
    {
    }

    Task<Result<>> run(Cancel cancel)
    {
        LineReader reader(maxLineBytes);
        std::optional<QByteArrayList> lines = QByteArrayList();
        for (QByteArray bytes; lines && !(bytes = co_await readSomeInput(cancel)).isEmpty();) {
            lines = reader.feed(bytes);
            for (const QByteArray &line : lines.value_or(QByteArrayList()))
                take(line);
        }
        m_isClosing = true;
        for (const QString &id : m_threads.keys())
            co_await close(id);
        co_await m_requests.join();
        co_await m_editor.close();
        co_return lines
            ? success()
            : fail(QString("The editor sent a line of more than %1 MiB.").arg(maxLineBytes >> 20));
    }

private:
    void take(const QByteArray &line)
    {
        constexpr int parseError = -32700;
        constexpr int invalidRequest = -32600;
        if (const Result<Json> parsed = Json::parse(line);
            !parsed || (!parsed->isObject() && parsed->items().isEmpty()))
            printJson({{"jsonrpc", "2.0"},
                       {"id", QJsonValue()},
                       {"error", QJsonObject{{"code", parsed ? invalidRequest : parseError},
                                             {"message", parsed ? "This is no message of JSON-RPC."
                                                                : parsed.error().message}}}});
        m_editor.receive(line);
    }

    Task<Result<Json>> serve(QString method, Json params)
    {
        const Deferred<bool> answered;
        m_requests.spawn(waitFor(answered));
        const Result<Json> result = co_await answer(method, params);
        answered.resolve(true);
        co_return result;
    }

    static Task<> waitFor(Deferred<bool> done) { co_await done; }

    Task<Result<Json>> answer(QString method, Json params)
    {
        const QString id = params["sessionId"].toString();
        if (method == "initialize")
            co_return abilities();
        if (method == "session/list")
            co_return list(params);
        if (method == "session/new" || method == "session/load" || method == "session/resume")
            co_return (co_await open(method == "session/new" ? std::nullopt : std::optional(id), params,
                                     method == "session/load"))
                .map_error([](Error error) {
                    error.kind = error.kind == Error::Kind::NotFound ? Error::Kind::Usage : error.kind;
                    return error;
                });
        if (!QStringList{"session/prompt", "session/set_mode", "session/set_config_option", "session/close"}
                 .contains(method))
            co_return fail("Paddock does not offer " + method + '.', Error::Kind::NotFound);
        const std::shared_ptr<EditorThread> thread = m_threads.value(id);
        if (!thread)
            co_return fail(QString("The session \"%1\" is not open. Load it first.").arg(id),
                           Error::Kind::Usage);
        if (method == "session/prompt")
            co_return co_await thread->prompt(params["prompt"]);
        if (method == "session/set_config_option")
            co_return thread->choose(params["configId"].toString(), params["value"].toString());
        if (method == "session/set_mode")
            co_return thread->choose("mode", params["modeId"].toString()).map([](const Json &) {
                return Json::object();
            });
        co_await close(id);
        co_return Json::object();
    }

    Task<Result<Json>> open(std::optional<QString> id, Json params, bool replays)
    {
        const QString folder = params["cwd"].toString();
        if (!QFileInfo(folder).isAbsolute())
            co_return fail("`cwd` must be an absolute path.", Error::Kind::Usage);
        // A thread that exists keeps its settings.
        Arguments arguments = m_arguments;
        arguments.given.removeIf([&](const auto &option) { return id && option.first != "--context"; });
        if (!id && !arguments.has("--scope") && !arguments.has("--actor"))
            arguments.given.append({"--workspace", {folder}});
        const auto stored = id ? m_engine.journal().thread(*id) : cancelled();
        if (stored && stored->settings.scope.isEmpty() &&
            projectFolder(stored->settings) != QFileInfo(folder).canonicalFilePath())
            co_return fail(QString("That thread works in \"%1\", and not in %2.")
                               .arg(projectFolder(stored->settings), folder),
                           Error::Kind::Usage);
        if (const auto open = stored ? m_threads.value(stored->id) : nullptr)
            co_return co_await open->open(replays);
        const auto session = co_await sessionFor(m_engine, arguments, id);
        if (!session)
            co_return fail(session.error());
        ThreadState &state = (*session)->state;
        state.givenServers = serversIn(params["mcpServers"]);
        const auto thread = std::make_shared<EditorThread>(m_engine, m_editor, *session);
        Result<Json> opened = co_await thread->open(replays);
        if (opened && !m_isClosing)
            m_threads.insert(state.id(), thread);
        if (opened && !id)
            opened->set("sessionId", state.id());
        co_return opened;
    }

    Task<> close(QString id)
    {
        if (const auto thread = m_threads.take(id)) {
            auto closed = thread->close();
            co_await m_engine.closeSession(id);
            co_await closed;
        }
    }

    Result<Json> list(const Json &params) const
    {
        const QString folder = params["cwd"].toString();
        return m_engine.journal().threads().map([&](QList<Thread> threads) {
            threads.removeIf([&, real = QFileInfo(folder).canonicalFilePath()](const Thread &thread) {
                const QString project = projectFolder(thread.settings);
                return project.isEmpty() || !thread.settings.helps.isEmpty() ||
                       (!folder.isEmpty() && project != real);
            });
            const qsizetype first = params["cursor"].toString().toUInt();
            QList<Json> sessions;
            for (const Thread &thread : threads.mid(first, sessionsOnPage))
                sessions.append(
                    {{"sessionId", thread.id},
                     {"cwd", folder.isEmpty() ? projectFolder(thread.settings) : folder},
                     {"title", thread.title},
                     {"updatedAt",
                      QDateTime::fromMSecsSinceEpoch(thread.updatedAt).toUTC().toString(Qt::ISODateWithMs)}});
            const qsizetype next = first + sessionsOnPage;
            return Json{{"sessions", sessions},
                        {"nextCursor", next < threads.size() ? Json(QString::number(next)) : Json()}};
        });
    }

    Engine &m_engine;
    const Arguments m_arguments;
    JsonRpcPeer m_editor;
    QHash<QString, std::shared_ptr<EditorThread>> m_threads;
    TaskScope m_requests;
    bool m_isClosing = false;
};

Task<Result<int>> serveEditor(Engine &engine, Arguments arguments, Cancel cancel)
{
    if (const auto options = settingsOptions(arguments); !options)
        co_return fail(options.error());
    std::signal(SIGPIPE, SIG_IGN); // an editor that quits must not cost the last snapshot
    engine.notifier().isAttended = true;
    EditorLink link(engine, arguments);
    co_return (co_await link.run(cancel)).map([] { return int(Finished); });
}

} // namespace

QList<Command> editorCommands()
{
    return {{"acp", "Be an editor's agent, by the Agent Client Protocol on standard input and output",
             threadOptions(), serveEditor}};
}

} // namespace paddock::cli
