#pragma once

#include "sandbox/SandboxSpec.h"
#include "sandbox/client/Conduit.h"
#include "sandbox/client/Process.h"

namespace paddock {

// The host's state of one command, from its start until its last descendant is gone.
class RunningProcess : public LinkEndpoint, public std::enable_shared_from_this<RunningProcess> {
public:
    RunningProcess(const ProcessSpec &command, const Limits &limits, OutputSink sink);

    void attach(const std::shared_ptr<Link> &link, uint32_t frameId);
    // Once the guest has started it. Gives a handle that stops the command when it is dropped.
    std::shared_ptr<Process> begin(const ProcessSpec &command, const Cancel &cancel);

    const Daemon &daemon() const { return m_daemon; }
    bool isListed() const { return m_listed; }
    DaemonLog log(qint64 from) const;
    Deferred<ProcessEnd> ended() const { return m_ended; }
    Cancel ending() const { return m_hasEnded.get_token(); } // comes with ended()
    Deferred<bool> gone() const { return m_gone; }

    Deferred<bool> write(const QByteArray &input);
    void closeInput();
    void resize(TerminalSize size) const;
    void stop(ProcessEnd::Reason reason);
    void abandon(); // stops it, and lets go of the sink
    void leaveRunning();

    bool receive(const wire::Frame &frame) override;
    void lose(const QString &why) override;

    // Both are called only for a daemon.
    std::function<void(const std::shared_ptr<RunningProcess> &)> onChanged;
    std::function<void(const QString &id)> onOutput;

private:
    void takeOutput(OutputStream stream, const QByteArray &bytes);
    ProcessEnd interpret(const wire::Ended &report) const;
    void end(ProcessEnd end, bool lingers);

    const Limits m_limits;
    const qint64 m_timeoutMs;
    const bool m_ownTimeout;
    OutputSink m_sink;
    std::weak_ptr<Link> m_link;
    uint32_t m_frameId = 0;
    std::shared_ptr<Conduit> m_input;
    Daemon m_daemon;
    bool m_listed = false;
    QByteArray m_log;
    qint64 m_logEnd = 0;
    bool m_sawFileTooLarge = false;
    std::optional<ProcessEnd::Reason> m_stopReason;
    QTimer m_timer; // the timeout; after a stop, how long the guest may take
    std::optional<std::stop_callback<std::function<void()>>> m_onCancel;
    Deferred<ProcessEnd> m_ended;
    std::stop_source m_hasEnded;
    Deferred<bool> m_gone;
};

} // namespace paddock
