#include "sandbox/layout/TrackedFiles.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/GitIndex.h"
#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/SecretNames.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::layout {

namespace {

constexpr off_t maxIndexBytes = 256 << 20;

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
        std::set<std::string> &examples = m_examples[top];
        for (const GitIndex::Entry &entry : GitIndex::parse(indexOf(top)).value_or(GitIndex()).entries) {
            if (secretFileAt(entry.path) == SecretFile::Example)
                examples.insert(entry.path);
        }
    }
    return m_examples[top].contains(below(absolutePath, top));
}

} // namespace paddock::layout
