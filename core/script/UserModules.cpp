#include "core/script/UserModules.h"

#include "core/script/Capabilities.h"
#include "core/script/Program.h"
#include "core/script/ScriptHelper.h"
#include "core/text/SavedText.h"
#include "core/thread/ThreadState.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/drivers/HostPrograms.h"

namespace paddock {

// One life of the helper. Whoever calls a coroutine of it keeps it alive.
class UserModules::Host {
public:
    struct Module {
        int number = 0;
        QStringList exports;
    };

    Host(ThreadState &thread, SandboxHost &sandbox)
        : m_thread(thread),
          m_sandbox(sandbox),
          m_configSerial(thread.config().serial()),
          m_limits(fromJson<ScriptLimits>(thread.config().section("scripts"))),
          m_helper("modules", m_limits, std::bind_front(&Host::receive, this))
    {
    }

    bool isUsable() const
    {
        return !m_helper.isStopped() &&
               (m_configSerial == m_thread.config().serial() || !m_pending.isEmpty());
    }

    Task<Result<Module>> module(QString file, Cancel cancel)
    {
        if (m_modules.contains(file))
            co_return co_await Deferred(m_modules[file]);
        const Deferred<Result<Module>> loading = m_modules[file];
        const Result<Module> loaded = co_await load(file, cancel);
        // The user may put the file right before the next try.
        if (!loaded)
            m_modules.remove(file);
        loading.resolve(loaded);
        co_return loaded;
    }

    Task<Result<QJsonValue>> ask(QJsonObject message, Request request)
    {
        if (request.cancel.stop_requested())
            co_return cancelled();
        if (m_helper.isStopped())
            co_return fail("The helper that runs hooks and functions had just ended. Try again.");
        const int id = m_nextId++;
        const Deferred<Result<QJsonValue>> answer;
        m_pending.insert(id, {request, answer});
        message["id"] = id;
        message["cpuMs"] = m_limits.cpuMs();
        message["consoleRoom"] = m_limits.maxConsoleCharacters;
        m_helper.send(message);
        const std::stop_callback onCancel(request.cancel, [this, id] { abandon(id); });
        co_return co_await answer;
    }

    Task<> close()
    {
        m_helper.stop();
        failAll(cancelled().value());
        m_served.cancel();
        co_await m_helper.ended();
        co_await m_served.join();
    }

private:
    struct Pending {
        Request request;
        Deferred<Result<QJsonValue>> answer;
    };

    Task<Result<Module>> load(QString file, Cancel cancel)
    {
        const auto source = m_thread.config().readFile(file);
        if (!source)
            co_return fail(source.error());
        const SavedText saved(file, *source);
        if (!saved.complaint.isEmpty())
            m_thread.warn(saved.complaint);
        distrustProgramsIn(m_thread.settings().workspace); // hooks run before there is a sandbox
        const auto program = co_await Program::fromModule(saved.text, file, cancel);
        if (!program)
            co_return fail(program.error());
        const int number = static_cast<int>(m_programs.size());
        m_programs.append(*program);
        const QJsonObject message{{"type", "load"}, {"module", number}, {"code", program->code()}};
        co_return (co_await ask(message, {.file = file, .cancel = cancel})).map([&](const QJsonValue &names) {
            return Module{number, fromJson<QStringList>(names)};
        });
    }

    void receive(const QString &type, const QJsonObject &message)
    {
        const int id = message["id"].toInt();
        if (type == "returned")
            settle(id, message["value"]);
        else if (type == "threw")
            settle(id, fail(explain(message)));
        else if (type == "failed")
            failAll({explain(message)});
        else if (type == "request")
            m_served.spawn(serve(message));
        else if (type == "log")
            print(m_thread.secrets().scrub(message["text"].toString()));
        else if (m_helper.isIdle() && m_served.isIdle())
            failAll({"The code waits for a promise that nothing will settle."});
    }

    Task<> serve(const QJsonObject message)
    {
        Result<QJsonValue> result =
            fail("The call that was given this has ended. Await it before returning.");
        if (const int id = message["invocation"].toInt(); m_pending.contains(id)) {
            const Request &request = m_pending[id].request;
            const std::stop_source stop;
            const std::stop_callback onCancel(request.cancel, [stop] { stop.request_stop(); });
            const std::stop_callback onClose(m_served.cancellation(), [stop] { stop.request_stop(); });
            result = co_await useCapability(m_thread, m_sandbox, request.file, message["method"].toString(),
                                            message["value"].toObject(), stop.get_token());
        }
        QJsonObject reply{{"type", "result"}, {"id", message["id"]}, {"ok", result.has_value()}};
        if (result)
            reply["value"] = *result;
        else
            reply["failure"] = QJsonObject{{"message", result.error().message}};
        m_helper.send(reply);
    }

    // The console is global, so its lines go to the newest call.
    void print(const QString &text)
    {
        if (!m_pending.isEmpty() && m_pending.last().request.showOutput)
            m_pending.last().request.showOutput(OutputStream::Err, text.toUtf8());
        else
            m_thread.warn("Hook: " + text.trimmed());
    }

    QString explain(const QJsonObject &error) const
    {
        QString text = error["message"].toString();
        for (qsizetype number = 0; number < m_programs.size(); ++number)
            text += m_programs[number].trace(error["stack"].toString(), number);
        return m_thread.secrets().scrub(text);
    }

    void settle(int id, Result<QJsonValue> result)
    {
        if (m_pending.contains(id))
            m_pending.take(id).answer.resolve(std::move(result));
    }

    void failAll(const Error &error)
    {
        for (const int id : m_pending.keys())
            settle(id, fail(error));
    }

    // Only ending the helper stops code that spins, and that must not cut other calls short.
    void abandon(int id)
    {
        if (!m_pending.contains(id))
            return;
        settle(id, cancelled());
        if (m_pending.isEmpty())
            m_helper.stop();
    }

    ThreadState &m_thread;
    SandboxHost &m_sandbox;
    int m_configSerial;
    ScriptLimits m_limits;
    QHash<QString, Deferred<Result<Module>>> m_modules;
    QList<Program> m_programs;
    QMap<int, Pending> m_pending;
    int m_nextId = 0;
    TaskScope m_served;
    ScriptHelper m_helper;
};

std::shared_ptr<UserModules::Host> UserModules::host()
{
    if (!m_host || !m_host->isUsable()) {
        m_thread.tasks().spawn(close());
        m_host = std::make_shared<Host>(m_thread, m_sandbox);
    }
    return m_host;
}

Task<Result<QStringList>> UserModules::exportsOf(QString file, Cancel cancel)
{
    const auto current = host();
    co_return (co_await current->module(file, cancel)).map([](const Host::Module &module) {
        return module.exports;
    });
}

Task<Result<QJsonValue>> UserModules::call(Request request)
{
    const auto current = host();
    const auto module = co_await current->module(request.file, request.cancel);
    if (!module)
        co_return fail(module.error());
    if (!module->exports.contains(request.name))
        co_return fail(QString("%1 exports no function `%2`. Add one.").arg(request.file, request.name));

    QJsonObject given = describeSurroundings(m_thread, m_sandbox.info());
    for (const QString &key : request.given.keys())
        given[key] = request.given.value(key);
    const QJsonObject message{{"type", "call"},
                              {"module", module->number},
                              {"name", request.name},
                              {"leading", request.leading},
                              {"given", given}};
    co_return co_await current->ask(message, request);
}

Task<> UserModules::close()
{
    if (const auto closing = std::exchange(m_host, {}))
        co_await closing->close();
}

} // namespace paddock
