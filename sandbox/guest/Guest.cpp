#include "sandbox/guest/Guest.h"

#include "sandbox/snapshots/scan/ScanService.h"

#include <csignal>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>

namespace paddock::guest {

using wire::Type;

Guest::Guest(Loop &loop, wire::Hello hello, const std::string &temporaryFolder)
    : m_hello(std::move(hello)),
      m_roots(m_hello),
      m_quota(m_roots, m_hello.workspaceBytes),
      m_channels(loop),
      m_launcher(m_hello, m_roots, temporaryFolder, m_hello.proxy ? m_channels.listen() : 0),
      m_warden(m_launcher.home()),
      m_guard(m_hello, m_roots.workspace(), m_warden),
      m_jobs(loop, m_channels, m_hello, m_launcher, m_quota, m_guard),
      m_files(m_roots, m_quota, m_guard, m_hello, m_launcher.creationMask()),
      m_collector(m_roots),
      m_watcher(loop, m_roots)
{
}

wire::Welcome Guest::welcome() const
{
    return {m_launcher.shell()};
}

template <typename Request>
void Guest::serve(auto &service, const wire::Frame &frame)
{
    inBackground([&service, id = frame.id, request = std::make_shared<Request>(messageIn<Request>(frame))] {
        attempt(id, [&] { send(Type::Reply, id, wire::encode(service.serve(*request))); });
    });
}

void Guest::serveScan(uint32_t id)
{
    auto [ours, theirs] = socketPair(SOCK_STREAM);
    try {
        std::thread([this, socket = std::move(theirs)] {
            scan::serveWorkspace(m_roots.workspace(), *socket);
        }).detach();
    } catch (const std::system_error &error) {
        refuseWithErrno("scan", "the workspace", error.code().value());
    }
    send(Type::Reply, id);
    m_channels.add(id, std::move(ours), Channels::Kind::Socket);
}

void Guest::serveWritten(uint32_t id, wire::Written request)
{
    if (request.haltsCommands)
        ProcessTable().signalDescendants(getpid(), SIGSTOP);
    const Action reply = [=, this] { send(Type::Reply, id, wire::encode(m_guard.ledger().take(request))); };
    if (!request.followsMapped && !request.haltsCommands)
        return reply();
    // A change of a running command's must not be half noted.
    inBackground([=, this] {
        const auto lock = m_guard.lock();
        reply();
    });
}

void Guest::receive(const wire::Frame &frame)
{
    switch (frame.type) {
    case Type::Spawn:
        return m_jobs.spawn(frame.id, messageIn<wire::Spawn>(frame));
    case Type::Stop:
        return m_jobs.stop(frame.id);
    case Type::Resize:
        return m_jobs.resize(frame.id, messageIn<wire::WindowSize>(frame));
    case Type::Stat:
        return serve<wire::Stat>(m_files, frame);
    case Type::Read:
        return serve<wire::Read>(m_files, frame);
    case Type::ReadLines:
        return serve<wire::ReadLines>(m_files, frame);
    case Type::Write:
        return serve<wire::Write>(m_files, frame);
    case Type::List:
        return serve<wire::List>(m_files, frame);
    case Type::Inspect:
        return serve<wire::Inspect>(m_files, frame);
    case Type::Release:
        return serve<wire::Release>(m_files, frame);
    case Type::Brief:
        return m_warden.receiveBriefing(messageIn<wire::Briefing>(frame));
    case Type::Settle:
        return m_warden.receiveSettled();
    case Type::Reply:
    case Type::Failure:
        return m_warden.receiveAnswer(frame);
    case Type::Collect:
        return serve<wire::Collect>(m_collector, frame);
    case Type::Freeze:
        return m_guard.frozen().set(messageIn<Strings>(frame));
    case Type::Mapped:
        return inBackground([this, id = frame.id] {
            m_guard.ledger().beginScan();
            send(Type::Reply, id, wire::encode(filesMappedWritable(m_roots.workspace())));
        });
    case Type::Written:
        return serveWritten(frame.id, messageIn<wire::Written>(frame));
    case Type::Watch:
        return m_watcher.watch(messageIn<Strings>(frame));
    case Type::Connect:
        return m_channels.connect(frame.id, messageIn<wire::Connect>(frame).port);
    case Type::Listen:
        m_servedPort = m_servedPort != 0 ? m_servedPort : m_channels.listen();
        return send(Type::Reply, frame.id, wire::encode(m_servedPort));
    case Type::Scan:
        return serveScan(frame.id);
    case Type::Data:
    case Type::Credit:
    case Type::Eof:
    case Type::Close:
        return m_channels.receive(frame);
    default:
        refuse("The guest got a frame that only it may send.");
    }
}

} // namespace paddock::guest
