#include "sandbox/layout/HostPaths.h"

#include <algorithm>
#include <array>
#include <climits>
#include <dirent.h>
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
    std::vector<std::string> names;
    if (DIR *stream = opendir(folder.c_str())) {
        while (const dirent *entry = readdir(stream)) {
            if (const std::string_view name = entry->d_name; name != "." && name != "..")
                names.emplace_back(name);
        }
        closedir(stream);
    }
    std::sort(names.begin(), names.end());
    return names;
}

std::string smallFile(const std::string &path)
{
    constexpr size_t maxBytes = 1 << 20;
    const int fd = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return {};
    std::string text;
    std::array<char, 4096> buffer;
    if (struct stat status{}; fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        for (ssize_t count = 0;
             text.size() < maxBytes && (count = read(fd, buffer.data(), buffer.size())) > 0;)
            text.append(buffer.data(), count);
    }
    close(fd);
    return text;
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
