#include "sandbox/guest/Job.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

// The reading end, then the writing end.
std::pair<Descriptor, Descriptor> makePipe()
{
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
        refuseWithErrno("make", "a pipe");
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor duplicate(const Descriptor &fd)
{
    return checked(fcntl(*fd, F_DUPFD_CLOEXEC, 0), "open", "a terminal");
}

} // namespace

Job::Job(Loop &loop, Channels &channels, uint32_t id, const wire::Spawn &request, Launch launch, Gate *gate,
         Writers &writers)
    : program(launch.arguments.front()),
      hasTerminal(launch.terminal),
      m_loop(loop),
      m_channels(channels),
      m_id(id),
      m_writer(std::make_shared<Writer>(request.call, request.isUsers))
{
    if (launch.terminal)
        openTerminal(launch, request.size);
    else
        openPipes(launch, request.input == wire::Spawn::Input::Pipe);
    auto [ours, theirs] = socketPair(SOCK_SEQPACKET);
    const Action start = [&] { supervisor = startSupervisor(launch, theirs); };
    writers.add(m_writer, [&] {
        gate ? gate->behind(start) : start();
        return supervisor;
    });
    reports = std::move(ours);
    reports.makeNonBlocking();

    for (size_t stream = 0; stream < m_streams.size() && m_streams[stream]; ++stream) {
        m_streams[stream].makeNonBlocking();
        m_loop.watch(*m_streams[stream], POLLIN, [this, stream] { forward(stream); });
    }
    if (m_input)
        m_channels.add(id, std::move(m_input),
                       launch.terminal ? Channels::Kind::InputTerminal : Channels::Kind::InputPipe);
}

Job::~Job()
{
    m_writer->hasEnded = true;
    for (const Descriptor *fd : {&m_streams[0], &m_streams[1], &reports})
        m_loop.watch(**fd, 0);
    m_channels.drop(m_id);
}

void Job::openPipes(Launch &launch, bool withInput)
{
    std::tie(m_streams[0], launch.output) = makePipe();
    std::tie(m_streams[1], launch.errors) = makePipe();
    if (withInput)
        std::tie(launch.input, m_input) = makePipe();
    else
        launch.input = checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open", "/dev/null");
}

void Job::openTerminal(Launch &launch, wire::WindowSize size)
{
    constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    m_streams[0] = checked(posix_openpt(flags), "open", "a terminal");
    unlockpt(*m_streams[0]);
    resize(size);
    m_input = duplicate(m_streams[0]);
    launch.input = checked(ioctl(*m_streams[0], TIOCGPTPEER, flags), "open", "a terminal");
    launch.output = duplicate(launch.input);
    launch.errors = duplicate(launch.input);
}

void Job::resize(wire::WindowSize size) const
{
    const winsize window{.ws_row = static_cast<uint16_t>(size.rows),
                         .ws_col = static_cast<uint16_t>(size.columns)};
    ioctl(*m_streams[0], TIOCSWINSZ, &window);
}

size_t Job::forward(size_t stream)
{
    const auto bytes = readChunk(*m_streams[stream]);
    if (!bytes)
        return 0;
    if (bytes->empty())
        m_loop.watch(*m_streams[stream], 0);
    else
        send(stream == 0 ? wire::Type::Out : wire::Type::Err, m_id, *bytes);
    return bytes->size();
}

void Job::drain()
{
    // A pipe holds no more than this, so anything beyond was written after the drain began.
    constexpr size_t maxPipeBytes = 1 << 20;
    for (size_t stream = 0; stream < m_streams.size() && m_streams[stream]; ++stream) {
        for (size_t total = 0, count = 1; count > 0 && total < maxPipeBytes; total += count)
            count = forward(stream);
    }
}

} // namespace paddock::guest
