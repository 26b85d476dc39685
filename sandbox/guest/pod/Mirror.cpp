#include "sandbox/protocol/Mirror.h"

#include "sandbox/guest/pod/Receiver.h"
#include "sandbox/guest/pod/Roles.h"
#include "sandbox/guest/pod/Sender.h"
#include "sandbox/protocol/Encoding.h"

#include <algorithm>
#include <sys/mman.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace paddock::guest {

namespace {

using namespace mirror;
using namespace wire::mirror;

// Empty at the end.
std::string readMessage(int file)
{
    const auto readAll = [file](size_t size) {
        std::string bytes;
        while (bytes.size() < size) {
            const auto more = readChunk(file, size - bytes.size());
            if (more && more->empty())
                return std::string();
            bytes += more.value_or("");
        }
        return bytes;
    };
    return readAll(std::min<size_t>(wire::numberIn(readAll(lengthBytes)), maxMessageBytes));
}

bool writeMessage(int file, const std::string &message)
{
    std::string length;
    wire::appendNumber(length, message.size(), lengthBytes);
    return writeAll(file, length) && writeAll(file, message);
}

// But for the caches.
void removeAllIn(const std::string &path)
{
    for (const std::string &name : namesInFolder(path).value_or(Strings())) {
        const std::string inner = joined(path, name);
        if (S_ISDIR(Stamp::of(inner).mode) && !isCache(inner) && chmod(inner.c_str(), S_IRWXU) == 0)
            removeAllIn(inner);
        std::remove(inner.c_str());
    }
}

class Mirror {
public:
    explicit Mirror(bool isHome) : m_sender(m_known, isHome), m_receiver(m_known, isHome), m_isHome(isHome) {}

    std::string answer(const std::string &request)
    {
        if (request[0] == listChanges)
            m_sender.listChanges();
        std::string reply =
            request[0] == batch || request[0] == lastBatch ? receive(request) : m_sender.nextBatch();
        // The clock of files is coarse, and a change within this tick would have the stamp that was just
        // noted.
        const bool hadItems = request.size() + reply.size() > 2 + lengthBytes;
        if (timespec tick{};
            reply[0] == lastBatch && hadItems && clock_getres(CLOCK_REALTIME_COARSE, &tick) == 0)
            std::this_thread::sleep_for(std::chrono::nanoseconds(tick.tv_nsec));
        return reply;
    }

private:
    // Half a commit would be a damaged repository, so at home nothing is written until all has come.
    std::string receive(const std::string &request)
    {
        if (m_isHome && request[0] == batch) {
            if (!m_waiting)
                m_waiting = checked(memfd_create("changes", 0), "make room for", "the changes");
            if (!writeMessage(*m_waiting, request))
                refuseWithErrno("hold", "all the changes at once");
            return {batch};
        }
        if (const Descriptor waiting = std::exchange(m_waiting, {});
            waiting && lseek(*waiting, 0, SEEK_SET) == 0) {
            for (std::string earlier = readMessage(*waiting); !earlier.empty();
                 earlier = readMessage(*waiting))
                m_receiver.take(std::string_view(earlier).substr(1));
        }
        m_receiver.take(std::string_view(request).substr(1));
        return request[0] + (request[0] == lastBatch ? m_receiver.takeNotes() : "");
    }

    Stamps m_known;
    Sender m_sender;
    Receiver m_receiver;
    bool m_isHome;
    Descriptor m_waiting;
};

} // namespace

int serveMirror(bool isHome)
{
    umask(0);
    if (!isHome)
        removeAllIn(".");
    Mirror own(isHome);
    for (std::string request = readMessage(STDIN_FILENO); !request.empty();
         request = readMessage(STDIN_FILENO)) {
        try {
            writeMessage(STDOUT_FILENO, own.answer(request));
        } catch (const Refusal &refusal) {
            writeMessage(STDOUT_FILENO, failure + refusal.failure.message);
            return 1;
        }
    }
    return 0;
}

} // namespace paddock::guest
