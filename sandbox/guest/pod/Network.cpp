#include "sandbox/guest/Posix.h"
#include "sandbox/guest/pod/Roles.h"

#include <algorithm>
#include <arpa/inet.h>
#include <chrono>
#include <fstream>
#include <poll.h>
#include <seccomp.h>
#include <thread>
#include <unistd.h>

namespace paddock::guest {

namespace {

using namespace std::chrono_literals;

using Clock = std::chrono::steady_clock;

constexpr int patienceMs = 500;

struct Target {
    std::string name;
    std::string address;
    int port = 0;
    std::string outcome = "unroutable";
    Clock::time_point lastAnswer;
};

void knock(Target &target)
{
    sockaddr_in four{.sin_family = AF_INET, .sin_port = htons(target.port)};
    sockaddr_in6 six{.sin6_family = AF_INET6, .sin6_port = htons(target.port)};
    const bool isFour = inet_pton(AF_INET, target.address.c_str(), &four.sin_addr) == 1;
    if (!isFour && inet_pton(AF_INET6, target.address.c_str(), &six.sin6_addr) != 1)
        return;
    const Descriptor line(socket(isFour ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_NONBLOCK, 0));
    const int began = isFour ? connect(*line, reinterpret_cast<sockaddr *>(&four), sizeof four)
                             : connect(*line, reinterpret_cast<sockaddr *>(&six), sizeof six);
    int error = began == 0 ? 0 : errno;
    socklen_t size = sizeof error;
    if (pollfd ready{*line, POLLOUT}; error == EINPROGRESS && poll(&ready, 1, patienceMs) > 0)
        getsockopt(*line, SOL_SOCKET, SO_ERROR, &error, &size);
    // A refusal is no answer: some policies reject.
    target.outcome = error == 0 ? "answers" : error == ENETUNREACH ? "unroutable" : "silent";
}

std::string nameServer()
{
    std::ifstream settings("/etc/resolv.conf");
    for (std::string word; settings >> word;) {
        if (word == "nameserver" && settings >> word && !word.starts_with("127.") && word != "::1")
            return word;
    }
    return {};
}

} // namespace

int probeNetwork()
{
    constexpr int kubeletPort = 10250;
    std::string input;
    for (auto bytes = readChunk(STDIN_FILENO); !bytes || !bytes->empty(); bytes = readChunk(STDIN_FILENO))
        input += bytes.value_or("");
    const size_t gap = input.find(' ');
    const std::chrono::seconds time(std::strtol(input.c_str() + gap + 1, nullptr, 10));
    const char *api = getenv("KUBERNETES_SERVICE_HOST");
    std::vector<Target> targets{
        {"node", input.substr(0, gap), kubeletPort}, {"api", api ? api : "", 443}, {"dns", nameServer(), 53}};
    // A policy takes a while to bind, and one lost packet is no silence.
    const auto start = Clock::now();
    for (bool isSettled = false; !isSettled;) {
        isSettled = true;
        for (Target &target : targets) {
            knock(target);
            const auto now = Clock::now();
            if (target.outcome == "answers" || target.lastAnswer == Clock::time_point())
                target.lastAnswer = now;
            isSettled &= target.outcome == "unroutable" ||
                         now - (target.outcome == "answers" ? start : target.lastAnswer) >= time;
        }
        if (!isSettled && Clock::now() - start > 3 * time)
            return 1;
        if (!isSettled)
            std::this_thread::sleep_for(100ms);
    }
    for (const Target &target : targets)
        writeAll(STDOUT_FILENO, target.name + ' ' + target.outcome + '\n');
    return 0;
}

bool goOffline()
{
    void *const filter = seccomp_init(SCMP_ACT_ALLOW);
    const scmp_arg_cmp isNotUnix{0, SCMP_CMP_NE, AF_UNIX};
    const bool isLoaded =
        filter &&
        seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(ENETUNREACH), SCMP_SYS(socket), 1, &isNotUnix) == 0 &&
        seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(io_uring_setup), 0, nullptr) == 0 &&
        seccomp_load(filter) == 0;
    seccomp_release(filter);
    return isLoaded;
}

} // namespace paddock::guest
