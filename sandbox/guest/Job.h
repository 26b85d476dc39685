#pragma once

#include "sandbox/guest/Channels.h"
#include "sandbox/guest/Supervisor.h"
#include "sandbox/guest/gate/Gate.h"

#include <array>

namespace paddock::guest {

// One command's supervisor and streams.
class Job {
public:
    Job(Loop &loop, Channels &channels, uint32_t id, const wire::Spawn &request, Launch launch, Gate *gate,
        Writers &writers);
    ~Job();

    // Passes on all output written so far, without waiting for a background child to close the pipe.
    void drain();
    void resize(wire::WindowSize size) const;

    const std::string program;
    const bool hasTerminal;
    pid_t supervisor = 0;
    Descriptor reports;
    bool changesFiles = false;
    bool started = false;
    bool stopping = false;
    bool endReported = false;
    bool allEnded = false;
    wire::Ended end;
    int64_t oomKillsBefore = 0;
    int64_t bytesWritten = 0; // by its live processes, when last looked at

private:
    void openPipes(Launch &launch, bool withInput);
    void openTerminal(Launch &launch, wire::WindowSize size);
    size_t forward(size_t stream);

    Loop &m_loop;
    Channels &m_channels;
    const uint32_t m_id;
    const std::shared_ptr<Writer> m_writer;
    std::array<Descriptor, 2> m_streams; // stdout or the terminal, then stderr
    Descriptor m_input;
};

} // namespace paddock::guest
