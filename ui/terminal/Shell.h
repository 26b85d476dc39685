#pragma once

#include "sandbox/client/Process.h"

namespace paddock {

class Session;

// The user's interactive shell in a thread's sandbox. All of it runs on core's thread.
class Shell {
public:
    // Resolves when the shell has ended. It holds the thread's lease until then.
    Task<Result<ProcessEnd>> run(Session &session, OutputSink sink);

    void write(const QByteArray &input);
    void resize(TerminalSize size);
    void stop() { m_stop.request_stop(); }

private:
    std::weak_ptr<Process> m_process;
    std::stop_source m_stop;
    TerminalSize m_size;
    QByteArray m_typedAhead;
};

// Records what the user has changed, unless a run is on: its next call does that.
Task<> snapshotShellChanges(Session &session);

} // namespace paddock
