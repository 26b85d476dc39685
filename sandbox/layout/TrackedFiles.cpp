#include "sandbox/layout/TrackedFiles.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/SecretNames.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::layout {

namespace {

constexpr off_t maxIndexBytes = 256 << 20;
constexpr size_t headerBytes = 12;
constexpr size_t statBytes = 40;
constexpr size_t extendedFlag = 0x4000;
constexpr size_t lengthMask = 0xfff;

size_t bigEndian(std::string_view bytes)
{
    size_t number = 0;
    for (const char byte : bytes)
        number = number << 8 | uint8_t(byte);
    return number;
}

std::string indexOf(const std::string &top)
{
    std::string folder = joined(top, ".git");
    if (const std::string link = smallFile(folder); link.starts_with("gitdir: ")) {
        const std::string target = link.substr(8, link.find_first_of("\r\n") - 8);
        folder = target.starts_with('/') ? target : joined(top, target);
    }
    const Descriptor file(open(joined(folder, "index").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat status{};
    if (!file || fstat(*file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > maxIndexBytes)
        return {};
    return readAt(*file, 0, status.st_size).value_or("");
}

// In version 4 each name begins with how much to drop from the end of the one before.
size_t takeDropCount(std::string_view index, size_t &at)
{
    size_t count = 0;
    while (at < index.size()) {
        const uint8_t byte = index[at++];
        count = count << 7 | (byte & 0x7f);
        if (byte < 0x80)
            break;
        ++count;
    }
    return count;
}

// Nothing unless the index is whole, and has ids of that size.
std::optional<std::set<std::string>> examplesIn(std::string_view index, size_t idBytes)
{
    if (index.size() < headerBytes || !index.starts_with("DIRC"))
        return std::nullopt;
    const bool sharesPrefixes = bigEndian(index.substr(4, 4)) == 4;
    std::set<std::string> examples;
    std::string path;
    size_t entry = headerBytes;
    for (size_t left = bigEndian(index.substr(8, 4)); left > 0; --left) {
        size_t at = entry + statBytes + idBytes;
        if (at >= index.size())
            return std::nullopt;
        const size_t flags = bigEndian(index.substr(at, 2));
        at += flags & extendedFlag ? 4 : 2;
        const size_t dropped = sharesPrefixes ? takeDropCount(index, at) : path.size();
        const size_t end = index.find('\0', at);
        if (end == index.npos || dropped > path.size())
            return std::nullopt;
        path.replace(path.size() - dropped, dropped, index.substr(at, end - at));
        if (path.size() != (flags & lengthMask))
            return std::nullopt;
        if (secretFileAt(path) == SecretFile::Example)
            examples.insert(path);
        entry = sharesPrefixes ? end + 1 : entry + (end - entry + 8) / 8 * 8;
    }
    return examples;
}

} // namespace

bool TrackedFiles::tracksExample(const std::string &absolutePath)
{
    if (secretFileAt(absolutePath) != SecretFile::Example)
        return false;
    std::string top = parentOf(absolutePath);
    for (; access(joined(top, ".git").c_str(), F_OK) != 0; top = parentOf(top)) {
        if (top.size() <= 1)
            return false;
    }
    if (!m_examples.contains(top)) {
        constexpr size_t sha1Bytes = 20;
        constexpr size_t sha256Bytes = 32;
        const std::string index = indexOf(top);
        const auto examples = examplesIn(index, sha1Bytes);
        m_examples[top] = examples ? *examples : examplesIn(index, sha256Bytes).value_or(m_examples[top]);
    }
    return m_examples[top].contains(below(absolutePath, top));
}

} // namespace paddock::layout
