#include "sandbox/guest/Guest.h"
#include "sandbox/guest/Memory.h"
#include "sandbox/guest/pod/Roles.h"
#include "sandbox/layout/Layout.h"
#include "sandbox/warden/Service.h"

#include <algorithm>
#include <csignal>
#include <ftw.h>
#include <functional>
#include <map>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

// Reads the host's frames from standard input until that ends.
class Connection {
public:
    [[noreturn]] void run()
    {
        m_loop.watch(STDIN_FILENO, POLLIN, [this] { readFrames(); });
        m_loop.run();
    }

private:
    void readFrames()
    {
        const auto bytes = readChunk(STDIN_FILENO);
        if (!bytes)
            return;
        m_decoder.feed(*bytes);
        while (const auto frame = m_decoder.next())
            attempt(frame->id, [&] { m_guest ? m_guest->receive(*frame) : greet(*frame); });
        if (bytes->empty() || !m_decoder.fault().empty())
            leave();
    }

    void greet(const wire::Frame &frame)
    {
        auto hello = messageIn<wire::Hello>(frame);
        if (!hello.privateTmp) {
            std::string pattern = "/tmp/paddock-XXXXXX";
            if (!mkdtemp(pattern.data()))
                refuseWithErrno("make", "a folder in /tmp");
            m_ownTemporaryFolder = pattern;
        }
        const std::string temporary = hello.privateTmp ? "/tmp" : m_ownTemporaryFolder;
        hello.roots.push_back({temporary, temporary, true});
        std::ranges::transform(hello.areas, hello.areas.begin(), layout::realPath);
        std::erase(hello.areas, "");
        try {
            m_guest.emplace(m_loop, std::move(hello), temporary);
        } catch (const Refusal &refusal) {
            send(wire::Type::Failure, frame.id, wire::encode(refusal.failure));
            leave();
        }
        send(wire::Type::Reply, frame.id, wire::encode(m_guest->welcome()));
    }

    // Other threads may still be at work, so nothing is destroyed.
    [[noreturn]] void leave() const
    {
        endOwnDescendants();
        const auto removeEntry = [](const char *path, const struct stat *, int, FTW *) {
            std::remove(path);
            return 0;
        };
        if (!m_ownTemporaryFolder.empty())
            nftw(m_ownTemporaryFolder.c_str(), removeEntry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
        _exit(0);
    }

    Loop m_loop;
    wire::FrameDecoder m_decoder;
    std::optional<Guest> m_guest;
    std::string m_ownTemporaryFolder;
};

int answerSurvey()
{
    std::string input;
    for (auto bytes = readChunk(STDIN_FILENO); !bytes || !bytes->empty(); bytes = readChunk(STDIN_FILENO))
        input += bytes.value_or("");
    const auto request = wire::decode<layout::Request>(input);
    if (request)
        send(wire::Type::Reply, 0, wire::encode(layout::survey(*request)));
    return request ? 0 : 1;
}

} // namespace

} // namespace paddock::guest

int main(int argc, char **argv)
{
    using namespace paddock;
    const std::string_view role = argc == 2 ? argv[1] : "";
    const std::map<std::string_view, std::function<int()>> roles{
        {"--survey", guest::answerSurvey},
        {"--warden", warden::serveStandardStreams},
        {"--probe", guest::probeNetwork},
        {"--mirror", [] { return guest::serveMirror(false); }},
        {"--mirror-home", [] { return guest::serveMirror(true); }}};
    if (role == "--offline" && !guest::goOffline()) {
        guest::writeAll(STDERR_FILENO, "The network cannot be turned off: seccomp is not available.\n");
        return 1;
    }
    if ((argc > 1 && role != "--offline" && !roles.contains(role)) || isatty(STDIN_FILENO)) {
        guest::writeAll(STDERR_FILENO,
                        "Paddock starts paddock-guest inside a sandbox, and talks to it over its "
                        "standard streams, which must not be a terminal.\n");
        return 2;
    }
    guest::volunteerForOomKiller(); // not possible after the next call
    // Commands run as the same user, and must not be able to read this process's memory or descriptors.
    // A mirror is itself a command, whose calls the gate must read.
    if (!role.starts_with("--mirror"))
        prctl(PR_SET_DUMPABLE, 0);
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGIO, SIG_IGN); // it comes when a lease is broken
    std::signal(SIGCHLD, SIG_DFL);
    guest::writeAll(STDOUT_FILENO, wire::greeting);
    if (roles.contains(role))
        return roles.at(role)();
    // Before there are threads, of which any might take the signal from the loop.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    guest::inBackground([] {});
    guest::Connection().run();
}
