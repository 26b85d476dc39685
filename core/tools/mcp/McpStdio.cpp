#include "core/text/LineReader.h"
#include "core/tools/mcp/McpTransport.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"

#include <QDir>

namespace paddock {

namespace {

// A server outside the sandbox still runs under a guest, of the local driver, whose supervisor ends the
// whole tree of a server that a shell or npx wraps, also when Paddock is killed.
class StdioTransport : public McpTransport {
public:
    StdioTransport(SandboxHost &host, McpSpec spec) : m_host(host), m_spec(std::move(spec)) {}

    Task<Result<>> open(Cancel cancel) override
    {
        ProcessSpec command{.arguments = m_spec.command, .timeoutMs = 0, .keepInputOpen = true};
        Result<std::shared_ptr<Sandbox>> sandbox;
        if (m_spec.inSandbox) {
            command.folder = m_spec.folder;
            sandbox = co_await m_host.acquire(cancel);
        } else {
            command.environment = inheritedEnvironment();
            sandbox = m_ownSandbox =
                Sandbox::create({.driver = "local", .workspace = hostFolder(), .network = Network::On});
        }
        if (!sandbox)
            co_return fail(sandbox.error());
        command.environment.insert(m_spec.environment);

        const auto process = co_await (*sandbox)->spawn(
            command, [this, closed = m_tasks.cancellation()](OutputStream stream, const QByteArray &bytes) {
                if (!closed.stop_requested())
                    read(stream, bytes);
            });
        if (!process)
            co_return fail(process.error().message + advice());
        m_sandbox = *sandbox;
        m_process = *process;
        m_tasks.spawn(reportEnd(m_process));
        co_return success();
    }

    Task<Result<>> send(Json message, HttpHeaders, Cancel) override
    {
        if (m_process)
            m_process->write(message.text() + '\n');
        co_return success();
    }

    Task<> close() override
    {
        m_tasks.cancel();
        if (const auto process = std::exchange(m_process, {})) {
            process->closeInput();
            if (!co_await process->finishedWithin(exitGrace))
                process->stop();
            const ProcessEnd end = co_await process->finished();
            if (const auto sandbox = m_sandbox.lock(); sandbox && !end.daemonId.isEmpty())
                std::ignore = co_await sandbox->stopDaemon(end.daemonId); // it ends with the sandbox anyway
        }
        if (const auto sandbox = std::exchange(m_ownSandbox, {}))
            co_await sandbox->stop();
        co_await m_tasks.join();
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

    QString hostFolder() const
    {
        const SandboxInfo info = m_host.info();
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
                onText(line);
        } else {
            onLost({QString("It sent a message larger than %1 MiB.").arg(maxMessageBytes >> 20)});
        }
    }

    Task<> reportEnd(std::shared_ptr<Process> process) const
    {
        const ProcessEnd end = co_await process->finished();
        QString text = end.explanation.isEmpty() ? QString("It exited with status %1.").arg(end.exitCode)
                                                 : "It ended. " + end.explanation;
        text += advice();
        if (const QByteArray errors = m_errors.trimmed(); !errors.isEmpty())
            text += "\nIts last output: " + QString::fromUtf8(errors);
        onLost({text});
    }

    SandboxHost &m_host;
    McpSpec m_spec;
    std::shared_ptr<Sandbox> m_ownSandbox;
    std::weak_ptr<Sandbox> m_sandbox;
    std::shared_ptr<Process> m_process;
    LineReader m_lines{maxMessageBytes};
    QByteArray m_errors;
    bool m_hasSpoken = false;
};

} // namespace

std::unique_ptr<McpTransport> makeStdioTransport(SandboxHost &host, const McpSpec &spec)
{
    return std::make_unique<StdioTransport>(host, spec);
}

} // namespace paddock
