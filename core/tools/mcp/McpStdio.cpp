#include "core/agent/Session.h"
#include "core/tools/LineReader.h"
#include "core/tools/mcp/McpTransport.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"

#include <QDir>

namespace paddock {

namespace {

// A server outside the sandbox still runs under a guest, of the local driver, whose supervisor ends the
// whole tree of a server that a shell or npx wraps, also when Paddock is killed.
class StdioTransport : public McpTransport, public std::enable_shared_from_this<StdioTransport> {
public:
    StdioTransport(Session &session, McpSpec spec) : m_session(session), m_spec(std::move(spec)) {}

    Task<Result<>> open() override
    {
        const auto keepAlive = shared_from_this();
        ProcessSpec command{.arguments = m_spec.command, .timeoutMs = 0, .keepInputOpen = true};
        Result<std::shared_ptr<Sandbox>> sandbox;
        if (m_spec.inSandbox) {
            command.folder = m_spec.folder;
            sandbox = co_await m_session.sandbox().acquire();
        } else {
            command.environment = inheritedEnvironment();
            sandbox = m_ownSandbox =
                Sandbox::create({.driver = "local", .workspace = hostFolder(), .network = Network::On});
        }
        if (!sandbox)
            co_return fail(sandbox.error());
        command.environment.insert(m_spec.environment);

        const auto process = co_await (*sandbox)->spawn(
            command, [weak = weak_from_this()](OutputStream stream, const QByteArray &bytes) {
                if (const auto self = weak.lock())
                    self->read(stream, bytes);
            });
        if (!process)
            co_return fail(process.error().message + advice());
        if (m_isClosed) // while it started; dropping the process stops it
            co_return cancelled();
        m_sandbox = *sandbox;
        m_process = *process;
        watch(m_process, weak_from_this());
        co_return success();
    }

    Task<Result<>> send(QJsonObject message, HttpHeaders, Cancel) override
    {
        if (m_process)
            m_process->write(jsonText(message) + '\n');
        co_return success();
    }

    Task<> close() override
    {
        const auto keepAlive = shared_from_this();
        m_isClosed = true;
        if (const auto process = std::exchange(m_process, {})) {
            process->closeInput();
            if (!co_await process->finishedWithin(exitGrace))
                process->stop();
            const ProcessEnd end = co_await process->finished();
            if (const auto sandbox = m_sandbox.lock(); sandbox && !end.daemonId.isEmpty())
                co_await sandbox->stopDaemon(end.daemonId);
        }
        if (const auto sandbox = std::exchange(m_ownSandbox, {}))
            co_await sandbox->stop();
    }

private:
    static constexpr std::chrono::milliseconds exitGrace{500};
    static constexpr qsizetype keptErrorBytes = 1000;

    // What the official clients pass on.
    static QMap<QString, QString> inheritedEnvironment()
    {
        QMap<QString, QString> environment;
        for (const char *name : {"HOME", "LOGNAME", "PATH", "SHELL", "USER"}) {
            if (qEnvironmentVariableIsSet(name))
                environment[name] = qEnvironmentVariable(name);
        }
        return environment;
    }

    static Task<> watch(std::shared_ptr<Process> process, std::weak_ptr<StdioTransport> weak)
    {
        const ProcessEnd end = co_await process->finished();
        if (const auto self = weak.lock())
            self->reportEnd(end);
    }

    QString hostFolder() const
    {
        const SandboxInfo info = m_session.sandbox().info();
        return QDir::cleanPath(QDir(info.remote ? QDir::homePath() : info.workspace).filePath(m_spec.folder));
    }

    QString advice() const
    {
        if (!m_spec.inSandbox || m_hasSpoken)
            return {};
        return " It runs in the sandbox, which has no home folder or network unless granted: add a mount, or "
               "set \"sandbox\": false for this server.";
    }

    void read(OutputStream stream, const QByteArray &bytes)
    {
        if (stream == OutputStream::Err) {
            m_errors = (m_errors + bytes).right(keptErrorBytes);
        } else if (const auto lines = m_lines.feed(bytes)) {
            m_hasSpoken = true;
            for (const QByteArray &line : *lines)
                deliver(line);
        } else {
            reportLoss({QString("It sent a message larger than %1 MiB.").arg(maxMessageBytes >> 20)});
        }
    }

    void reportEnd(const ProcessEnd &end) const
    {
        QString text = end.explanation.isEmpty() ? QString("It exited with status %1.").arg(end.exitCode)
                                                 : "It ended. " + end.explanation;
        text += advice();
        if (const QByteArray errors = m_errors.trimmed(); !errors.isEmpty())
            text += "\nIts last output: " + QString::fromUtf8(errors);
        reportLoss({text});
    }

    Session &m_session;
    McpSpec m_spec;
    std::shared_ptr<Sandbox> m_ownSandbox;
    std::weak_ptr<Sandbox> m_sandbox;
    std::shared_ptr<Process> m_process;
    LineReader m_lines{maxMessageBytes};
    QByteArray m_errors;
    bool m_hasSpoken = false;
    bool m_isClosed = false;
};

} // namespace

std::shared_ptr<McpTransport> makeStdioTransport(Session &session, const McpSpec &spec)
{
    return std::make_shared<StdioTransport>(session, spec);
}

} // namespace paddock
