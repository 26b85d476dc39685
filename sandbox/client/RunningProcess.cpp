#include "sandbox/client/RunningProcess.h"

#include "base/System.h"

#include <QLocale>
#include <csignal>
#include <cstring>

namespace paddock {

namespace {

using Reason = ProcessEnd::Reason;

constexpr qsizetype keptLogBytes = 256 << 10;
constexpr std::chrono::seconds stopPatience{20};
constexpr int timeoutStatus = 124;
constexpr int lostStatus = 125;
constexpr int signalStatus = 128;

QString sizeText(qint64 bytes)
{
    return QLocale::c().formattedDataSize(bytes, 1).remove(".0");
}

class ProcessHandle : public Process {
public:
    explicit ProcessHandle(std::shared_ptr<RunningProcess> process) : m_process(std::move(process)) {}
    ~ProcessHandle() override
    {
        if (!m_process->isListed())
            m_process->abandon();
    }

    QString id() const override { return m_process->daemon().id; }
    Task<ProcessEnd> finished() override { co_return co_await m_process->ended(); }
    Task<std::optional<ProcessEnd>> finishedWithin(std::chrono::milliseconds time) override
    {
        const Deferred<ProcessEnd> ended = m_process->ended();
        co_await sleepFor(time, m_process->ending());
        co_return ended.isResolved() ? std::optional(ended.await_resume()) : std::nullopt;
    }
    Deferred<bool> write(QByteArray input) override { return m_process->write(input); }
    void closeInput() override { m_process->closeInput(); }
    void resize(TerminalSize size) override { m_process->resize(size); }
    void stop() override { m_process->stop(Reason::Stopped); }
    void leaveRunning() override { m_process->leaveRunning(); }

private:
    std::shared_ptr<RunningProcess> m_process;
};

} // namespace

RunningProcess::RunningProcess(const ProcessSpec &command, const Limits &limits, OutputSink sink)
    : m_limits(limits),
      m_timeoutMs(command.timeoutMs.value_or(limits.commandTimeoutMs)),
      m_ownTimeout(command.timeoutMs.has_value()),
      m_sink(std::move(sink)),
      m_daemon{.id = 'p' + randomId().left(5),
               .command = command.shellText.isEmpty() ? command.arguments.join(' ') : command.shellText,
               .startedAt = now(),
               .acceptsInput = command.keepInputOpen || command.terminal}
{
    m_timer.setSingleShot(true);
    m_timer.setTimerType(Qt::PreciseTimer);
    m_timer.callOnTimeout([this] {
        if (!m_stopReason) {
            stop(Reason::TimedOut);
            return;
        }
        later([link = m_link.lock()] {
            if (link)
                link->close("The sandbox was ended because it did not answer a request to stop a command: "
                            "the connection has frozen, or the command is stuck in the kernel.");
        });
    });
}

void RunningProcess::attach(const std::shared_ptr<Link> &link, uint32_t frameId)
{
    m_link = link;
    m_frameId = frameId;
    m_input = std::make_shared<Conduit>(link, frameId);
    link->attach(frameId, shared_from_this());
}

std::shared_ptr<Process> RunningProcess::begin(const ProcessSpec &command, const Cancel &cancel)
{
    if (!m_ended.isResolved()) {
        m_input->write(command.input);
        if (!m_daemon.acceptsInput)
            m_input->closeWrite();
        if (m_timeoutMs > 0)
            m_timer.start(static_cast<int>(std::min<qint64>(m_timeoutMs, INT_MAX)));
        m_onCancel.emplace(cancel, [this] { stop(Reason::Stopped); });
    }
    return std::make_shared<ProcessHandle>(shared_from_this());
}

DaemonLog RunningProcess::log(qint64 from) const
{
    const qint64 start = std::clamp(from, m_logEnd - std::min(m_log.size(), keptLogBytes), m_logEnd);
    return {m_log.right(m_logEnd - start), start, m_logEnd};
}

Deferred<bool> RunningProcess::write(const QByteArray &input)
{
    return m_input->write(input);
}

void RunningProcess::closeInput()
{
    m_daemon.acceptsInput = false;
    m_input->closeWrite();
}

void RunningProcess::resize(TerminalSize size) const
{
    if (const auto link = m_link.lock())
        link->send(wire::Type::Resize, m_frameId, wire::encode(wire::WindowSize{size.columns, size.rows}));
}

void RunningProcess::stop(Reason reason)
{
    const auto link = m_link.lock();
    if (!link || !m_daemon.running || m_stopReason)
        return;
    m_stopReason = reason;
    link->send(wire::Type::Stop, m_frameId);
    m_timer.start(stopPatience);
}

void RunningProcess::abandon()
{
    m_sink = {};
    stop(Reason::Stopped);
}

void RunningProcess::leaveRunning()
{
    if (std::exchange(m_listed, true))
        return;
    m_sink = {};
    m_onCancel.reset();
    if (!m_ownTimeout && !m_stopReason)
        m_timer.stop();
    onChanged(shared_from_this());
}

bool RunningProcess::receive(const wire::Frame &frame)
{
    using wire::Type;
    if (frame.type == Type::Out || frame.type == Type::Err) {
        takeOutput(frame.type == Type::Out ? OutputStream::Out : OutputStream::Err,
                   QByteArray::fromStdString(frame.payload));
        return true;
    }
    if (frame.type != Type::Ended && frame.type != Type::Gone)
        return frame.type != Type::Data && m_input->receive(frame);

    const auto report = wire::decode<wire::Ended>(frame.payload);
    if (!report || report->exitCode < 0 || report->exitCode > 255 || report->signal < 0 ||
        report->signal >= NSIG)
        return false;
    // A stop that crossed the shell's end is still at work on the children.
    if (frame.type == Type::Gone || !m_stopReason)
        end(interpret(*report), frame.type == Type::Ended);
    return true;
}

void RunningProcess::takeOutput(OutputStream stream, const QByteArray &bytes)
{
    m_log += bytes;
    m_logEnd += bytes.size();
    if (m_log.size() > 2 * keptLogBytes)
        m_log.remove(0, m_log.size() - keptLogBytes);
    // The exit status misses this bound when a program ignores SIGXFSZ, or is not the shell's last.
    if (stream == OutputStream::Err && !m_sawFileTooLarge)
        m_sawFileTooLarge = bytes.contains("File too large") || bytes.contains("File size limit exceeded");
    if (const OutputSink sink = m_sink) // it may let go of itself
        sink(stream, bytes);
    if (m_listed)
        onOutput(m_daemon.id);
}

ProcessEnd RunningProcess::interpret(const wire::Ended &report) const
{
    using Bound = wire::Ended::Bound;
    constexpr int killed = signalStatus + SIGKILL;
    const int status = report.signal != 0 ? signalStatus + report.signal : report.exitCode;
    const auto because = [&](Reason reason, int exitCode, const QString &explanation) {
        return ProcessEnd{reason, exitCode, explanation};
    };
    if (report.bound == Bound::WorkspaceSize)
        return because(Reason::WorkspaceSize, killed,
                       QString("The workspace grew past its size limit of %1 (limits.workspaceBytes), so the "
                               "command was ended. Delete files to make room.")
                           .arg(sizeText(m_limits.workspaceBytes)));
    if (report.bound == Bound::Processes)
        return because(
            Reason::Processes, killed,
            QString("The command was ended for passing the limit of %1 processes (limits.processes).")
                .arg(m_limits.processes));
    if (report.bound == Bound::Memory)
        return because(Reason::Memory, killed,
                       QString("A process was killed for passing the memory limit of %1 "
                               "(limits.memoryBytes). Files in /tmp and /dev/shm count.")
                           .arg(sizeText(report.memoryBytes)));
    if (m_stopReason == Reason::TimedOut)
        return because(
            Reason::TimedOut, timeoutStatus,
            QString("The command timed out after %1 ms (%2).")
                .arg(m_timeoutMs)
                .arg(m_ownTimeout ? "its own timeout" : "the default timeout, limits.commandTimeoutMs"));
    if (m_stopReason)
        return because(Reason::Stopped, signalStatus + SIGTERM, "The command was stopped.");
    // A program may print those words about a limit of its own.
    if (const bool isCertain = status == signalStatus + SIGXFSZ; isCertain || m_sawFileTooLarge)
        return because(Reason::FileSize, status,
                       QString(isCertain ? "A file reached the file size limit of %1 (limits.fileBytes)."
                                         : "If a file could not be written because it was too large: the "
                                           "sandbox's limit is %1 (limits.fileBytes).")
                           .arg(sizeText(m_limits.fileBytes)));
    // A shell reports a child's death by a signal as its own exit status.
    if (const char *name = status > signalStatus ? sigabbrev_np(status - signalStatus) : nullptr;
        name || report.signal != 0)
        return because(
            Reason::Signalled, status,
            QString(report.signal != 0 ? "The command was killed by signal %1%2."
                                       : "This exit status stands for signal %1%2.")
                .arg(status - signalStatus)
                .arg(name ? QString(" (SIG%1, %2)").arg(name, sigdescr_np(status - signalStatus)) : ""));
    return because(Reason::Exited, status, {});
}

void RunningProcess::lose(const QString &why)
{
    end({Reason::Lost, lostStatus, why}, false);
}

void RunningProcess::end(ProcessEnd end, bool lingers)
{
    const auto self = shared_from_this();
    m_timer.stop();
    m_onCancel.reset();
    m_sink = {};
    m_listed |= lingers;
    m_daemon.end = end;
    m_daemon.running = lingers;
    end.daemonId = lingers ? m_daemon.id : QString();
    m_ended.resolve(end);
    m_hasEnded.request_stop();
    if (!lingers) {
        m_daemon.acceptsInput = false;
        m_input->lose({});
        m_gone.resolve(true);
        if (const auto link = m_link.lock())
            link->detach(m_frameId, this);
    }
    if (m_listed)
        onChanged(self);
}

} // namespace paddock
