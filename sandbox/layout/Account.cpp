#include "sandbox/layout/Account.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"
#include <utility>

#include <fcntl.h>
#include <unistd.h>

namespace paddock::layout {

bool saveAccounts(const std::string &file, const std::string &home)
{
    const std::string id = std::to_string(getuid());
    std::string name =
        variable("USER").empty() ? "paddock" : variable("USER"); // a directory's user has no line
    std::string others;
    bool isListed = false;
    for (const std::string &line : split(smallFile("/etc/passwd"), '\n')) {
        const std::vector<std::string> fields = split(line, ':');
        if (fields.size() < 3 || fields[2] != id || std::exchange(isListed, true))
            others += line + '\n';
        else
            name = fields[0];
    }
    const std::string text =
        name + ":x:" + id + ':' + std::to_string(getgid()) + "::" + home + ":/bin/sh\n" + others;
    if (smallFile(file) == text)
        return true;
    const Descriptor folder(open(parentOf(file).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    return folder && replaceName(*folder, nameIn(file), [&](const char *draft) {
               const Descriptor written(
                   openat(*folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
               return written && writeAll(*written, text);
           });
}

} // namespace paddock::layout
