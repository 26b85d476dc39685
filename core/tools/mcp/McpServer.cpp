#include "core/tools/mcp/McpServer.h"

#include "core/text/CutShort.h"
#include "core/tools/builtin/CommandLog.h"
#include "core/tools/mcp/McpConnection.h"
#include "core/tools/mcp/McpFormats.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/SandboxSpec.h"

namespace paddock {

McpServer::McpServer(ThreadState &thread, SandboxHost &host, QString name, QJsonObject entry)
    : m_thread(thread),
      m_host(host),
      m_name(std::move(name)),
      m_entry(std::move(entry)),
      m_spec(McpSpec::read(m_entry, thread.secrets()))
{
}

Task<QList<Tool>> McpServer::tools(Cancel cancel)
{
    // A server that failed would hold up every step, so it gets its next try with the next prompt.
    if (!m_failure.isEmpty() && m_thread.timeline().runTotals().steps > 0)
        co_return std::as_const(m_tools);
    const Result<> refreshed = co_await refreshTools(cancel);
    if (refreshed) {
        m_failure.clear();
    } else if (!cancel.stop_requested()) {
        m_tools.clear();
        if (std::exchange(m_failure, refreshed.error().message) != refreshed.error().message || m_needsSignIn)
            m_thread.note(event::Notice{
                .text = QString("The MCP server \"%1\" is not available. %2").arg(m_name, m_failure),
                .warning = true,
                .signIn = m_needsSignIn ? Omittable<QString>(m_name) : std::nullopt});
        co_await close();
    }
    co_return std::as_const(m_tools);
}

Task<Result<>> McpServer::refreshTools(Cancel cancel)
{
    const auto connected = co_await connection(cancel);
    if (!connected)
        co_return fail(connected.error());
    if ((*connected)->isListCurrent())
        co_return success();
    const auto listed = co_await (*connected)->listTools(cancel);
    if (!listed)
        co_return fail(listed.error());
    m_tools.clear();
    for (const Json &tool : *listed)
        m_tools.append(makeTool(tool));
    co_return success();
}

Task<Result<McpServer::Connection>> McpServer::connection(Cancel cancel)
{
    if (!m_spec)
        co_return fail(m_spec.error());
    if (m_connecting)
        co_return co_await Deferred(*m_connecting);
    if (m_connection && m_connection->isOpen() && (!m_spec->inSandbox || m_sandboxRun == m_host.runId()))
        co_return std::as_const(m_connection);

    m_connecting.emplace();
    const auto connected = co_await connectAnew(cancel);
    std::exchange(m_connecting, {})->resolve(connected);
    co_return connected;
}

Task<Result<McpServer::Connection>> McpServer::connectAnew(Cancel cancel)
{
    if (const auto old = std::exchange(m_connection, {}))
        co_await old->close();
    const auto fresh = std::make_shared<McpConnection>(m_host, *m_spec, m_thread.secrets());
    const Result<> opened = co_await fresh->open(cancel);
    m_needsSignIn = fresh->needsSignIn();
    if (!opened) {
        co_await fresh->close();
        co_return fail(opened.error());
    }
    m_sandboxRun = m_host.runId();
    m_connection = fresh;
    co_return fresh;
}

Tool McpServer::makeTool(const Json &listed)
{
    Tool tool = toolFromMcp(m_name, listed);
    tool.needs = m_spec->inSandbox ? Needs::Commands : Needs::Nothing;
    tool.effect = m_spec->inSandbox ? Effect::Writes : Effect::Outside;
    if (m_spec->trustReadOnlyHints && listed["annotations"]["readOnlyHint"].toBool())
        tool.effect = Effect::Reads;
    tool.execute = std::bind_front(&McpServer::execute, this, listed);
    return tool;
}

Task<ToolOutput> McpServer::execute(Json listed, Invocation invocation)
{
    if (isRetired)
        co_return ToolOutput::failure({"The MCP server of this tool is no longer configured."});
    auto result = co_await call(listed, invocation);
    if (!result && result.error().kind == Error::Kind::NotFound)
        result = co_await call(listed, invocation);
    // The server has not finished, and asks for the same call again with its own state.
    constexpr int maxRounds = 20;
    for (int round = 0; round < maxRounds && result && result->contains("requestState") &&
                        (*result)["inputRequests"].members().isEmpty();
         ++round) {
        co_await sleepFor(std::chrono::milliseconds(50 * round), invocation.cancel);
        result = co_await call(listed, invocation, (*result)["requestState"]);
    }
    if (result) {
        ToolOutput output = outputFromMcp(*result);
        cutWithRestLogged(output, invocation, fromJson<Limits>(m_thread.config().section("limits")));
        co_return output;
    }
    if (result.error().kind == Error::Kind::Cancelled)
        co_return ToolOutput::failure(result.error());
    co_return ToolOutput::failure(
        {QString("The MCP server \"%1\" gave no result. %2").arg(m_name, result.error().message)});
}

Task<Result<Json>> McpServer::call(const Json listed, Invocation invocation, Json state)
{
    const auto connected = co_await connection(invocation.cancel);
    if (!connected)
        co_return fail(connected.error());
    co_return co_await (*connected)
        ->request({.method = "tools/call",
                   .params = {{"name", listed["name"]},
                              {"arguments", inOrder(invocation.input, invocation.inputOrder)},
                              {"requestState", state}},
                   .seconds = m_spec->callSeconds,
                   .cancel = invocation.cancel,
                   .headers = mirroredHeaders(listed, invocation.input),
                   .onProgress = [show = invocation.showOutput](const QString &text) {
                       if (show)
                           show(OutputStream::Out, text.toUtf8() + '\n');
                   }});
}

QString McpServer::instructions() const
{
    constexpr qsizetype maxLength = 4000;
    return m_connection && !m_tools.isEmpty() ? cutShort(m_connection->instructions().trimmed(), maxLength)
                                              : QString();
}

Task<> McpServer::close()
{
    if (m_connecting)
        std::ignore = co_await Deferred(*m_connecting);
    if (const auto closing = std::exchange(m_connection, {}))
        co_await closing->close();
}

} // namespace paddock
