#include "sandbox/guest/Roots.h"

#include <algorithm>
#include <climits>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

// Last part first, so that the next one is popped off the back.
Strings partsOf(const std::string &path)
{
    Strings parts = layout::split(path, '/');
    std::erase(parts, ".");
    std::ranges::reverse(parts);
    return parts;
}

std::optional<std::string> linkTarget(const Location &location)
{
    const Descriptor link = openBeneath(location.root->folder, location.relative, O_PATH | O_NOFOLLOW);
    const std::string target = layout::linkTarget(*link, "");
    return target.empty() ? std::nullopt : std::optional(target);
}

bool hasLinks(const Descriptor &folder)
{
    struct stat status{};
    return fstat(*folder, &status) == 0 && status.st_nlink > 0;
}

} // namespace

Descriptor Location::open(int flags, std::string_view action) const
{
    Descriptor fd = openBeneath(root->folder, relative, flags);
    if (!fd && errno == ELOOP)
        refuse(given + " was replaced by a symlink during the call. Try again.");
    if (!fd)
        refuseWithErrno(action, given.empty() ? "the workspace" : given);
    return fd;
}

Roots::Roots(const wire::Hello &hello) : m_hidden(hello.hidden), m_unreadable(hello.unreadable)
{
    for (wire::Root root : hello.roots) {
        root.path = layout::realPath(root.path);
        const bool isFolder = layout::isFolder(root.path);
        if (m_roots.empty() && !isFolder)
            refuse("The workspace " + root.name + " is not a folder inside the sandbox.");
        const std::string base = isFolder ? root.path : layout::parentOf(root.path);
        if (Descriptor folder(::open(base.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)); folder)
            m_roots.push_back({root, std::move(folder), base});
        else if (m_roots.empty())
            refuseWithErrno("open the workspace", root.name);
    }
    if (m_roots.empty())
        refuse("The sandbox was given no workspace.");
    m_countsLinks = hasLinks(m_roots.front().folder);
}

std::string Roots::shown(const std::string &absolute) const
{
    if (absolute == workspace())
        return ".";
    return isWithin(absolute, workspace()) ? below(absolute, workspace()) : absolute;
}

const OpenRoot &Roots::innermost(const std::string &absolute) const
{
    return *std::ranges::max_element(m_roots, {}, [&](const OpenRoot &root) {
        return isWithin(absolute, root.path) ? root.path.size() : 0;
    });
}

bool Roots::isHidden(const std::string &absolute) const
{
    // A root that lies inside a hidden folder stays visible.
    return std::ranges::any_of(m_hidden, [&](const std::string &hidden) {
        return isWithin(absolute, hidden) && isWithin(hidden, innermost(absolute).path);
    });
}

void Roots::refuseOutside(const std::string &given) const
{
    refuse(given + " leads outside the workspace. Use a path inside " + workspace() +
           ", or ask the user to grant a mount.");
}

// Picks the innermost root that an absolute path starts with, and leaves the parts below its folder.
const OpenRoot &Roots::enter(Strings &pending, const std::string &given) const
{
    const OpenRoot *best = nullptr;
    size_t bestLength = 0;
    for (const OpenRoot &root : m_roots) {
        for (const Strings &name : {partsOf(root.name), partsOf(root.path)}) {
            const bool matches =
                name.size() <= pending.size() && std::equal(name.rbegin(), name.rend(), pending.rbegin());
            if (matches && (!best || name.size() > bestLength)) {
                best = &root;
                bestLength = name.size();
            }
        }
    }
    if (!best)
        refuseOutside(given);
    pending.resize(pending.size() - bestLength);
    if (best->base != best->path)
        pending.push_back(below(best->path, best->base));
    return *best;
}

// Symlinks are expanded here because the kernel refuses an absolute one even when it stays inside. This
// walk only proposes a path: Location::open has the kernel resolve it beneath the root.
Location Roots::locate(const std::string &path) const
{
    if (path.size() >= PATH_MAX || path.find('\0') != std::string::npos)
        refuse("A path must be shorter than 4096 bytes and hold no NUL character.");
    if (m_countsLinks && !hasLinks(m_roots.front().folder))
        refuse("The workspace " + workspace() + " has been removed.", wire::Failure::Kind::Stale);
    Strings pending = partsOf(path);
    Location location{path.starts_with('/') ? &enter(pending, path) : &m_roots.front(), "", path};
    for (int links = 0; !pending.empty();) {
        const std::string part = std::move(pending.back());
        pending.pop_back();
        if (part == "..") {
            if (location.absolute() == location.root->path)
                refuseOutside(path);
            location.relative = layout::parentOf(location.relative);
            continue;
        }
        location.relative = joined(location.relative, part);
        const auto target = linkTarget(location);
        if (!target)
            continue;
        if (++links > layout::maxLinks)
            refuseWithErrno("resolve", path, ELOOP);
        const Strings parts = partsOf(*target);
        pending.insert(pending.end(), parts.begin(), parts.end());
        if (target->starts_with('/'))
            location = {&enter(pending, path), "", path};
        else
            location.relative = layout::parentOf(location.relative);
    }
    if (!isWithin(location.absolute(), location.root->path))
        refuseOutside(path);
    if (isHidden(location.absolute()))
        refuse(path + " is hidden from the sandbox.");
    return location;
}

Location Roots::locateForReading(const std::string &path) const
{
    Location location = locate(path);
    if (m_unreadable.covers(location.absolute()))
        refuse("A Read rule denies " + path + '.');
    return location;
}

Location Roots::locateForChange(const std::string &path) const
{
    Location location = locate(path);
    if (!innermost(location.absolute()).writable)
        refuse(path + " lies in a read-only mount. Work on a copy in the workspace.");
    return location;
}

} // namespace paddock::guest
