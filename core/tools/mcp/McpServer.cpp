#include "core/tools/mcp/McpServer.h"

#include "core/agent/Session.h"
#include "core/tools/mcp/McpConnection.h"
#include "core/tools/mcp/McpFormats.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/SandboxSpec.h"

namespace paddock {

McpServer::McpServer(Session &session, QString name, QJsonObject entry)
    : m_session(session),
      m_name(std::move(name)),
      m_entry(std::move(entry)),
      m_spec(McpSpec::read(m_entry, session.secrets()))
{
}

Task<QList<Tool>> McpServer::tools(Cancel cancel)
{
    const auto keepAlive = shared_from_this();
    // A server that failed would hold up every step, so it gets its next try with the next prompt.
    if (!m_failure.isEmpty() && m_session.timeline().runTotals().steps > 0)
        co_return std::as_const(m_tools);
    const Result<> refreshed = co_await refreshTools(cancel);
    if (refreshed) {
        m_failure.clear();
    } else if (!cancel.stop_requested()) {
        m_tools.clear();
        if (std::exchange(m_failure, refreshed.error().message) != refreshed.error().message)
            (void)m_session.record(event::Notice{
                .text = QString("The MCP server \"%1\" is not available. %2").arg(m_name, m_failure),
                .warning = true});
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
    for (const QJsonObject &tool : *listed)
        m_tools.append(makeTool(tool));
    co_return success();
}

Task<Result<McpServer::Connection>> McpServer::connection(Cancel cancel)
{
    if (!m_spec)
        co_return fail(m_spec.error());
    if (m_connecting)
        co_return co_await Deferred(*m_connecting);
    if (m_connection && m_connection->isOpen() &&
        (!m_spec->inSandbox || m_sandboxRun == m_session.sandbox().runId()))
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
    const auto fresh = std::make_shared<McpConnection>(m_session, *m_spec);
    if (const Result<> opened = co_await fresh->open(cancel); !opened) {
        co_await fresh->close();
        co_return fail(opened.error());
    }
    m_sandboxRun = m_session.sandbox().runId();
    m_connection = fresh;
    co_return fresh;
}

Tool McpServer::makeTool(const QJsonObject &listed)
{
    Tool tool = toolFromMcp(m_name, listed);
    tool.needs = m_spec->inSandbox ? Needs::Commands : Needs::Nothing;
    tool.effect = m_spec->inSandbox ? Effect::Writes : Effect::Outside;
    if (m_spec->trustReadOnlyHints && listed["annotations"]["readOnlyHint"].toBool())
        tool.effect = Effect::Reads;
    // The server holds its tools, so they must not hold it.
    tool.execute = [weak = weak_from_this(), listed](Invocation invocation) {
        return callIfThere(weak.lock(), listed, std::move(invocation));
    };
    return tool;
}

Task<ToolOutput> McpServer::callIfThere(std::shared_ptr<McpServer> server, QJsonObject listed,
                                        Invocation invocation)
{
    if (!server)
        co_return ToolOutput::failure({"The MCP server of this tool is no longer configured."});
    auto result = co_await server->call(listed, invocation);
    if (!result && result.error().kind == Error::Kind::NotFound)
        result = co_await server->call(listed, invocation);
    if (result) {
        const auto limits = fromJson<Limits>(server->m_session.config().section("limits"));
        co_return outputFromMcp(*result, limits.outputCharacters);
    }
    if (result.error().kind == Error::Kind::Cancelled)
        co_return ToolOutput::failure(result.error());
    co_return ToolOutput::failure(
        {QString("The MCP server \"%1\" gave no result. %2").arg(server->m_name, result.error().message)});
}

Task<Result<QJsonObject>> McpServer::call(const QJsonObject listed, Invocation invocation)
{
    const auto connected = co_await connection(invocation.cancel);
    if (!connected)
        co_return fail(connected.error());
    co_return co_await (*connected)
        ->request({.method = "tools/call",
                   .params = {{"name", listed["name"]}, {"arguments", invocation.input}},
                   .seconds = m_spec->callSeconds,
                   .cancel = invocation.cancel,
                   .headers = mirroredHeaders(listed, invocation.input),
                   .onProgress = [show = invocation.showOutput](const QString &text) {
                       if (show)
                           show(OutputStream::Out, text.toUtf8() + '\n');
                   }});
}

Task<> McpServer::close()
{
    const auto keepAlive = shared_from_this();
    if (m_connecting)
        co_await Deferred(*m_connecting);
    if (const auto closing = std::exchange(m_connection, {}))
        co_await closing->close();
}

} // namespace paddock
