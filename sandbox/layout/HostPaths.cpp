#include "sandbox/layout/HostPaths.h"

#include "sandbox/layout/Descriptor.h"

#include <algorithm>
#include <array>
#include <climits>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::layout {

bool isWithin(std::string_view path, std::string_view folder)
{
    return path.starts_with(folder) &&
           (path.size() == folder.size() || folder == "/" || path[folder.size()] == '/');
}

std::string below(std::string_view path, std::string_view folder)
{
    path.remove_prefix(folder.size());
    return std::string(path.substr(path.starts_with('/') ? 1 : 0));
}

std::string joined(std::string_view folder, std::string_view name)
{
    std::string path(folder);
    if (!folder.empty() && !name.empty() && !folder.ends_with('/'))
        path += '/';
    return path.append(name);
}

std::string parentOf(std::string_view path)
{
    const size_t slash = path.rfind('/');
    return slash == std::string_view::npos ? "" : std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

std::string nameIn(std::string_view path)
{
    return std::string(path.substr(path.rfind('/') + 1));
}

std::vector<std::string> split(std::string_view text, char separator)
{
    std::vector<std::string> parts;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find(separator, start), text.size());
        if (end > start)
            parts.emplace_back(text.substr(start, end - start));
        start = end + 1;
    }
    return parts;
}

std::string realPath(const std::string &path)
{
    std::array<char, PATH_MAX> buffer;
    return realpath(path.c_str(), buffer.data()) ? buffer.data() : "";
}

bool isFolder(const std::string &path)
{
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::vector<std::string> namesIn(const std::string &folder)
{
    const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    return namesIn(*opened).value_or(std::vector<std::string>());
}

std::string smallFile(const std::string &path)
{
    constexpr size_t maxBytes = 1 << 20;
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    struct stat status{};
    std::string text;
    for (bool more = fstat(*file, &status) == 0 && S_ISREG(status.st_mode); more;) {
        const std::string chunk = readChunk(*file, maxBytes - text.size()).value_or("");
        text += chunk;
        more = !chunk.empty();
    }
    return text;
}

std::string variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

std::string findProgram(std::string_view name, std::string_view searchPath)
{
    for (const std::string &folder : split(searchPath, ':')) {
        std::string path = joined(folder, name);
        if (folder.starts_with('/') && access(path.c_str(), X_OK) == 0 && !isFolder(path))
            return path;
    }
    return {};
}

} // namespace paddock::layout
