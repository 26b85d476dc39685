#include "core/script/ScriptRun.h"

#include "base/System.h"
#include "core/thread/ThreadState.h"
#include "sandbox/drivers/HostPrograms.h"

#include <QRandomGenerator>
#include <QRegularExpression>

namespace paddock {

namespace {

Deferred<bool> nextTurn()
{
    const Deferred<bool> turn;
    later([turn] { turn.resolve(true); });
    return turn;
}

QString divergence(const QString &difference)
{
    return "The script could not be resumed: its replay diverged from the first run. " + difference +
           " Calls that had finished were not repeated. Write a new script for what is left.";
}

QString listKeys(const QStringList &keys)
{
    constexpr qsizetype maxKeys = 100;
    constexpr qsizetype maxKeyLength = 100;
    if (keys.isEmpty())
        return "data has no keys.";
    QStringList shown;
    for (const QString &key : keys.mid(0, maxKeys))
        shown.append(key.size() > maxKeyLength ? "(a long key)" : key);
    if (keys.size() > maxKeys)
        shown.append(QString("and %1 more").arg(keys.size() - maxKeys));
    return "data keys: " + shown.join(", ");
}

QString adviceFor(const QString &error)
{
    static const QRegularExpression missingGlobal(
        R"(^ReferenceError: '?(fetch|require|process|setTimeout|setInterval|Buffer|Deno|Bun)\b)");
    if (missingGlobal.match(error).hasMatch())
        return ". Scripts have no files, network, modules or timers of their own: call the tools.";
    return error == "InternalError: stack overflow" ? ". The recursion is too deep." : QString();
}

} // namespace

ScriptRun::ScriptRun(ThreadState &thread, Invocation invocation)
    : m_thread(thread),
      m_invocation(std::move(invocation)),
      m_limits(fromJson<ScriptLimits>(thread.config().section("scripts"))),
      m_helper("script", m_limits, std::bind_front(&ScriptRun::receive, this))
{
}

Task<ToolOutput> ScriptRun::execute(ThreadState &thread, QJsonObject tools, Invocation invocation)
{
    ScriptRun run(thread, invocation);
    const std::stop_callback onCancel(invocation.cancel,
                                      [&] { run.end(ToolOutput::failure(cancelled().value())); });
    if (const Result<> begun = co_await run.begin(tools); !begun)
        run.end(ToolOutput::failure(begun.error()));
    co_await run.m_settled;
    co_await run.m_callsMade.join();
    co_await run.m_helper.ended();
    co_return std::move(*run.m_output);
}

Task<Result<>> ScriptRun::begin(QJsonObject tools)
{
    const auto started = readJournal();
    if (!started)
        co_return fail(started.error());
    distrustProgramsIn(m_thread.settings().workspace);
    const auto program =
        co_await Program::fromScript(m_invocation.input.value("code").toString(), m_invocation.cancel);
    if (!program)
        co_return fail(program.error());
    m_program = *program;
    m_helper.send({{"type", "start"},
                   {"code", m_program.code()},
                   {"tools", tools},
                   {"data", m_thread.timeline().scriptData()},
                   {"seed", started->seed},
                   {"clock", started->clock},
                   {"cpuMs", m_limits.cpuMs()},
                   {"consoleRoom", m_limits.maxConsoleCharacters}});
    co_return success();
}

Result<event::ScriptStarted> ScriptRun::readJournal()
{
    const Call &call = *m_thread.timeline().call(m_invocation.key);
    if (!call.script) {
        event::ScriptStarted started{m_invocation.key, QRandomGenerator::global()->generate(), now()};
        return m_thread.record(started).map([&] { return started; });
    }
    m_recordedCalls = static_cast<int>(call.children.size());
    for (int index = 0; index < m_recordedCalls; ++index) {
        if (const Call *child = journalled(index); child && child->result)
            m_results[child->resultEvent] = index;
    }
    m_recordedResults = static_cast<int>(m_results.size());
    return *call.script;
}

const Call *ScriptRun::journalled(int index) const
{
    return m_thread.timeline().call(m_invocation.key + '.' + QString::number(index));
}

bool ScriptRun::isReplaying() const
{
    return m_recordedResults > 0 || m_calls < m_recordedCalls;
}

void ScriptRun::receive(const QString &type, const QJsonObject &message)
{
    m_leftOut = message["leftOut"].toInteger(m_leftOut);
    if (type == "log") {
        print(message["text"].toString());
    } else if (type == "call") {
        if (const Result<> accepted = accept(message); !accepted)
            failWith(accepted.error().message, message["stack"].toString());
    } else if (type == "idle") {
        advance();
    } else if (type == "finished") {
        finish(message["value"].toObject());
    } else {
        const QString error = message["message"].toString();
        const QString diverged = divergence(QString("It failed before call %1.").arg(m_calls + 1)) + '\n';
        failWith((m_calls < m_recordedCalls ? diverged : QString()) + error + adviceFor(error),
                 message["stack"].toString());
    }
}

void ScriptRun::print(const QString &text)
{
    if (m_console.size() + text.size() > m_limits.maxConsoleCharacters)
        return;
    m_console += text;
    if (m_invocation.showOutput && (m_recordedCalls == 0 || m_hasCaughtUp))
        m_invocation.showOutput(OutputStream::Out, text.toUtf8());
}

Result<> ScriptRun::accept(const QJsonObject &call)
{
    Request request{m_calls++, call["name"].toString(), call["value"].toObject()};
    if (request.index >= m_limits.maxCalls)
        return fail(QString("The script asked for more than %1 calls (scripts.maxCalls). Split the work over "
                            "several scripts.")
                        .arg(m_limits.maxCalls));

    if (const Call *recorded = journalled(request.index)) {
        const ToolCall &first = recorded->request;
        if (first.name != request.name || first.input != m_thread.secrets().scrub(request.input).toObject())
            return fail(
                divergence(QString("Call %1 was to %2, and is now to %3.")
                               .arg(QString::number(request.index + 1), first.name,
                                    first.name == request.name ? "it with another input" : request.name)));
        if (recorded->result)
            return {};
    }

    request.bytes = jsonText(request.input).size();
    m_queuedBytes += request.bytes;
    if (m_queuedBytes > m_limits.memoryBytes())
        return fail(QString("The inputs of the waiting calls exceed %1 MiB (scripts.memoryMiB). Await some "
                            "before making more.")
                        .arg(m_limits.memoryMiB));
    m_queue.push_back(std::move(request));
    return {};
}

// Decides what happens next, each time that the script comes to rest or a call returns.
void ScriptRun::advance()
{
    if (m_output) {
        if (m_running.isEmpty())
            m_settled.resolve(true);
        return;
    }
    if (!m_helper.isIdle())
        return;

    // Nothing new runs until the replay has proved to be the same script.
    if (isReplaying()) {
        if (!releaseNextResult())
            failWith(divergence(QString("It stopped short of call %1.").arg(m_calls + 1)));
        return;
    }
    m_hasCaughtUp = true;
    while (!m_output && !m_queue.empty() && m_running.size() < m_limits.maxParallelCalls) {
        Request request = std::move(m_queue.front());
        m_queue.pop_front();
        m_queuedBytes -= request.bytes;
        m_callsMade.spawn(makeCall(std::move(request)));
    }
    if (releaseNextResult() || !m_running.isEmpty())
        return;
    if (m_paused > 0)
        end({.paused = true});
    else
        failWith("The script waits for a promise that nothing will settle.");
}

bool ScriptRun::releaseNextResult()
{
    if (m_results.empty())
        return false;
    const auto [event, index] = *m_results.begin();
    const auto comesFirst = [this, before = event](int running) {
        const Call *other = journalled(running);
        return other && other->result && other->resultEvent < before;
    };
    if (index >= m_calls || std::ranges::any_of(m_running, comesFirst))
        return false;
    m_results.erase(event);
    m_recordedResults = std::max(0, m_recordedResults - 1);

    const Call &call = *journalled(index);
    const event::ToolResult &result = *call.result;
    QJsonObject message{{"type", "result"}, {"id", index}, {"ok", result.ok}, {"clock", call.finishedAt}};
    if (result.ok)
        message["value"] = result.value.isNull() || result.value.isUndefined() ? result.output : result.value;
    else
        message["failure"] = QJsonObject{{"name", "ToolError"},
                                         {"message", result.output},
                                         {"tool", call.request.name},
                                         {"outcome", nameOf(result.outcome)}};
    m_helper.send(message);
    return true;
}

Task<> ScriptRun::makeCall(Request request)
{
    m_running.insert(request.index);
    const ToolOutput output = co_await m_invocation.callTool(request.index, request.name, request.input);
    // A call that returns at once would otherwise enter advance() from inside itself.
    co_await nextTurn();
    m_running.remove(request.index);
    if (const Call *call = journalled(request.index); call && call->result)
        m_results[call->resultEvent] = request.index;
    else if (output.paused)
        ++m_paused;
    else
        end({output.outcome == Outcome::Done ? Outcome::Failed : output.outcome,
             consoleText() + output.text});
    advance();
}

void ScriptRun::finish(const QJsonObject &data)
{
    if (isReplaying())
        return failWith(divergence(QString("It ended before call %1.").arg(m_calls + 1)));
    if (const qsizetype bytes = jsonText(data).size(); bytes > m_limits.maxDataKiB * 1024)
        return failWith(QString("`data` would hold %1 KiB, and the limit is %2 (scripts.maxDataKiB). Delete "
                                "keys, or write large values to files.")
                            .arg((bytes + 1023) / 1024)
                            .arg(m_limits.maxDataKiB));
    if (data != m_thread.timeline().scriptData()) {
        if (const auto recorded = m_thread.record(event::ScriptData{m_invocation.key, data}); !recorded)
            return failWith(recorded.error().message);
    }
    const QStringList keys = data.keys();
    end({.text = consoleText() + listKeys(keys),
         .value = QJsonObject{{"console", m_console}, {"dataKeys", QJsonArray::fromStringList(keys)}}});
}

void ScriptRun::failWith(const QString &message, const QString &stack)
{
    end({Outcome::Failed, consoleText() + message + m_program.trace(stack) +
                              "\nChanges to data were discarded; " +
                              listKeys(m_thread.timeline().scriptData().keys())});
}

void ScriptRun::end(ToolOutput output)
{
    if (!m_output)
        m_output = std::move(output);
    m_helper.stop();
    advance();
}

QString ScriptRun::consoleText() const
{
    if (m_leftOut == 0)
        return m_console;
    return m_console + QString("\n[%1 more characters of console output were left out]\n").arg(m_leftOut);
}

} // namespace paddock
