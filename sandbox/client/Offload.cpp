#include "sandbox/client/Offload.h"

#include "base/Log.h"
#include "sandbox/client/MirrorPeer.h"
#include "sandbox/drivers/Bubblewrap.h"
#include "sandbox/drivers/Pod.h"

#include <QScopeGuard>

namespace paddock {

namespace {

SandboxSpec podSpecOf(const SandboxSpec &spec)
{
    SandboxSpec pod{.driver = podDriver,
                    .options = spec.options,
                    .workspace = spec.workspace,
                    .home = spec.home,
                    .environment = spec.environment,
                    .network = spec.network,
                    .limits = spec.limits,
                    .database = spec.database,
                    .owner = spec.owner};
    pod.limits.memoryBytes = spec.limits.memoryBytes > 0 ? spec.limits.memoryBytes : pod::usualMemoryBytes;
    pod.options["workspace"] = describe(spec).shownWorkspace();
    pod.options["isolating"] = true;
    return pod;
}

ProcessSpec mirrorCommand(const QString &role)
{
    return {
        .arguments = {QString(bundleInside) + "/paddock-guest", role}, .timeoutMs = 0, .keepInputOpen = true};
}

} // namespace

// It has ended only once its changes are here.
class Sandbox::Private::Offload::Command : public Process {
public:
    Command(Offload &owner, std::shared_ptr<Process> inner, OutputSink sink, bool isInteractive)
        : m_owner(owner),
          m_sandbox(owner.m_home.q.shared_from_this()),
          m_peer(owner.m_there),
          m_running(isInteractive ? owner.m_interactive : nullptr),
          m_inner(std::move(inner)),
          m_sink(std::make_shared<OutputSink>(std::move(sink)))
    {
    }

    QString id() const override { return m_inner->id(); }
    Deferred<bool> write(QByteArray input) override { return m_inner->write(input); }
    void closeInput() override { m_inner->closeInput(); }
    void resize(TerminalSize size) override { m_inner->resize(size); }
    void stop() override { m_inner->stop(); }
    void leaveRunning() override
    {
        *m_sink = {};
        m_inner->leaveRunning();
    }
    Task<ProcessEnd> finished() override { return concluded(*this); }
    Task<std::optional<ProcessEnd>> finishedWithin(std::chrono::milliseconds time) override
    {
        const Command self = *this;
        if (!co_await self.m_inner->finishedWithin(time))
            co_return std::nullopt;
        co_return std::optional(co_await concluded(self));
    }

private:
    // A copy, since the handle may be dropped meanwhile, which stops the command.
    static Task<ProcessEnd> concluded(Command self)
    {
        auto inner = std::exchange(self.m_inner, {})->finished();
        const ProcessEnd end = co_await inner;
        co_return co_await self.m_owner.conclude(end, self.m_peer, *self.m_sink);
    }

    Offload &m_owner;
    std::shared_ptr<Sandbox> m_sandbox;
    std::weak_ptr<MirrorPeer> m_peer;
    std::shared_ptr<void> m_running;
    std::shared_ptr<Process> m_inner;
    std::shared_ptr<OutputSink> m_sink;
};

Sandbox::Private::Offload::Offload(Private &home) : m_home(home), m_pod(Sandbox::create(podSpecOf(home.spec)))
{
    constexpr int beatsInGrace = 8;
    m_lastTurn.resolve(true);
    QObject::connect(m_pod.get(), &Sandbox::runChanged, &home.q, &Sandbox::runChanged);
    QObject::connect(m_pod.get(), &Sandbox::daemonsChanged, &home.q, &Sandbox::daemonsChanged);
    QObject::connect(m_pod.get(), &Sandbox::daemonOutput, &home.q, &Sandbox::daemonOutput);
    m_heartbeat.setInterval(std::min(home.spec.options.value("graceSeconds").toInt(pod::usualGraceSeconds),
                                     pod::usualGraceSeconds) *
                            1000 / beatsInGrace);
    m_heartbeat.callOnTimeout([this] { m_pod->d->tasks.spawn(beat()); });
    QObject::connect(m_pod.get(), &Sandbox::runChanged, &m_heartbeat, [this] {
        m_unansweredBeats = 0;
        m_heartbeat.start();
    });
}

// It also notices a connection that has frozen.
Task<> Sandbox::Private::Offload::beat()
{
    constexpr int patience = 3;
    const auto self = m_home.q.shared_from_this();
    if (m_pod->runId().isEmpty()) {
        co_await m_pod->d->driver->keepAlive();
    } else if (m_unansweredBeats++ == patience) {
        m_pod->d->link->close("The connection to the pod has stopped answering.");
    } else if (co_await m_pod->run({.shellText = QString(": > ") + pod::heartbeatFile})) {
        m_unansweredBeats = 0;
        co_await catchUp();
    }
}

Task<> Sandbox::Private::Offload::stop()
{
    const Deferred<bool> caughtUp = m_home.tasks.spawn(catchUp());
    QTimer patience;
    patience.callOnTimeout([caughtUp] { caughtUp.resolve(false); });
    patience.start(std::chrono::seconds(10));
    co_await caughtUp;
    co_await m_pod->stop();
    m_heartbeat.stop();
}

bool Sandbox::Private::Offload::isInStep() const
{
    return m_here && m_here->whyClosed().isEmpty() && m_there->whyClosed().isEmpty();
}

Task<bool> Sandbox::Private::Offload::catchUp()
{
    if (isInStep() && (m_interactive.use_count() > 1 || !m_pod->daemons().isEmpty()))
        logFailure(logSandbox(), succeeded(co_await exchange(false)));
    co_return true;
}

Task<Result<std::shared_ptr<Process>>> Sandbox::Private::Offload::spawn(ProcessSpec command, OutputSink sink,
                                                                        Cancel cancel)
{
    const auto self = m_home.q.shared_from_this();
    const auto sent = co_await m_home.tasks.unlessCancelled(exchange(true), cancel);
    const auto inner = sent ? co_await m_pod->spawn(command, sink, cancel) : fail(sent.error());
    co_return inner.map([&](const std::shared_ptr<Process> &process) -> std::shared_ptr<Process> {
        return std::make_shared<Command>(*this, process, sink, command.terminal || command.keepInputOpen);
    });
}

Task<ProcessEnd> Sandbox::Private::Offload::conclude(ProcessEnd end, std::weak_ptr<MirrorPeer> peer,
                                                     OutputSink sink)
{
    const bool isLost = end.reason == ProcessEnd::Reason::Lost || peer.lock() != m_there;
    const Result<QByteArray> notes = isLost ? fail(end.explanation) : co_await exchange(false);
    if (notes && !notes->isEmpty() && sink)
        sink(OutputStream::Err, *notes);
    if (notes)
        co_return end;
    end.reason = ProcessEnd::Reason::Lost;
    end.exitCode = std::max(end.exitCode, 1);
    const QString status = co_await m_pod->d->driver->explainLoss();
    end.explanation =
        QStringList{notes.error().message, status,
                    "What this command changed in the workspace was lost; what earlier ones did is kept."}
            .join(' ')
            .simplified();
    co_return end;
}

Task<Result<QByteArray>> Sandbox::Private::Offload::exchange(bool mayStart)
{
    const auto self = m_home.q.shared_from_this();
    const Deferred<bool> turn;
    co_await std::exchange(m_lastTurn, turn);
    const auto release = qScopeGuard([turn] { turn.resolve(true); });
    const Result<QByteArray> notes = m_here ? co_await bringHome() : cancelled();
    if (notes)
        std::ignore = co_await send(m_here, m_there); // a failure puts them out of step
    if (!mayStart || isInStep())
        co_return notes;
    const Result<> connected = co_await connectPeers();
    co_return connected ? co_await send(m_here, m_there) : fail(connected.error());
}

// The gate learns what is guarded when a command starts, and puts back what it must when one ends. The mirror
// does neither.
Task<Result<QByteArray>> Sandbox::Private::Offload::bringHome()
{
    const Result<> briefed = isInStep() ? co_await m_home.brief(m_home.link, {}) : success();
    const Result<QByteArray> notes = briefed ? co_await send(m_there, m_here) : fail(briefed.error());
    if (const auto idle = notes ? co_await m_home.spawnHere({}, {}, {}) : cancelled())
        co_await (*idle)->finished();
    co_return notes;
}

Task<Result<QByteArray>> Sandbox::Private::Offload::send(std::shared_ptr<MirrorPeer> from,
                                                         std::shared_ptr<MirrorPeer> to)
{
    const auto notes = co_await from->sendTo(*to);
    if (notes)
        co_return notes;
    // Neither knows any more what the other has.
    from->close(notes.error().message);
    to->close(notes.error().message);
    co_return fail("The files could not be exchanged with the pod. " + notes.error().message);
}

Task<Result<>> Sandbox::Private::Offload::connectPeers()
{
    const auto here = std::make_shared<MirrorPeer>();
    const auto there = std::make_shared<MirrorPeer>();
    const auto inPod = co_await m_pod->spawn(mirrorCommand("--mirror"), there->sink());
    const auto atHome =
        inPod ? co_await m_home.spawnHere(mirrorCommand("--mirror-home"), here->sink(), {}) : inPod;
    if (!atHome)
        co_return fail(atHome.error());
    m_pod->d->tasks.spawn(there->serve(*inPod));
    m_home.tasks.spawn(here->serve(*atHome));
    m_here = here;
    m_there = there;
    co_return success();
}

} // namespace paddock
