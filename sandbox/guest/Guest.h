#pragma once

#include "sandbox/guest/Collector.h"
#include "sandbox/guest/FileService.h"
#include "sandbox/guest/Jobs.h"
#include "sandbox/guest/Watcher.h"

namespace paddock::guest {

// The services of one sandbox, as set up by the host's Hello.
class Guest {
public:
    Guest(Loop &loop, wire::Hello hello, const std::string &temporaryFolder);

    wire::Welcome welcome() const;
    void receive(const wire::Frame &frame);

private:
    template <typename Request>
    void serve(auto &service, const wire::Frame &frame);
    void serveScan(uint32_t id);
    void serveWritten(uint32_t id, wire::Written request);

    const wire::Hello m_hello;
    const Roots m_roots;
    Quota m_quota;
    Channels m_channels;
    const Launcher m_launcher;
    WardenLine m_warden;
    Guard m_guard;
    Jobs m_jobs;
    const FileService m_files;
    Collector m_collector;
    Watcher m_watcher;
    int32_t m_servedPort = 0;
};

template <typename Message>
Message messageIn(const wire::Frame &frame)
{
    auto message = wire::decode<Message>(frame.payload);
    if (!message)
        refuse("The guest got a malformed request.");
    return std::move(*message);
}

} // namespace paddock::guest
