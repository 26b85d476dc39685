#include "sandbox/layout/Layout.h"

#include "sandbox/layout/Account.h"
#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/Repository.h"
#include "sandbox/layout/Toolchains.h"

#include <algorithm>
#include <map>
#include <set>
#include <unistd.h>
#include <utility>

namespace paddock::layout {

namespace {

using Kind = Place::Kind;

constexpr const char *standardSearchPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

constexpr size_t maxHiddenMounts = 200;

Kind hiddenKindOf(const std::string &path)
{
    return isFolder(path) ? Kind::HiddenFolder : Kind::HiddenFile;
}

class Surveyor {
public:
    Layout run(const Request &request)
    {
        m_workspace = realPath(request.workspace);
        if (!isFolder(m_workspace))
            return {.error = "The workspace " + request.workspace +
                             " is not a folder. Create it, or choose another."};

        // An origin that is granted too must show itself.
        const bool isGranted = std::ranges::any_of(request.grants, [&](const Grant &grant) {
            return !grant.optional && isWithin(realPath(grant.path), request.origin);
        });
        if (!request.origin.empty() && !findProgram("bwrap", variable("PATH")).empty() &&
            realPath(request.origin) == request.origin && !isGranted &&
            !isWithin(m_workspace, request.origin))
            m_layout.displaced.push_back(
                {request.origin, Kind::Writable, std::exchange(m_workspace, request.origin)});

        addSystem();
        addRoot(request.workspace, m_workspace, !request.readOnly);
        for (const Grant &grant : request.grants) {
            const std::string path = realPath(grant.path);
            if (path.empty() && !grant.optional)
                return {.error = "The mount " + grant.path +
                                 " does not exist. Create it, or take the grant away."};
            if (!path.empty() && !(grant.optional && isWithin(path, m_workspace)))
                addRoot(grant.path, path, grant.writable && !request.readOnly);
        }
        for (const char *reserved : {"/", "/dev", "/home", "/proc", "/run"}) {
            if (m_places.contains(reserved))
                return {.error = std::string(reserved) +
                                 " cannot be a workspace or a mount, since it would cover "
                                 "the sandbox's own folders. Choose a folder inside it."};
        }
        if (realPath(request.alias) == m_workspace)
            m_layout.roots.push_back({request.alias, m_workspace, true});
        addToolchains(request.toolchains);
        addAccounts(request.accounts);
        addRepository(Git(request.searchPath));
        for (const std::string &path : request.hidden)
            hide(isInCopy(realPath(path)) ? "" : realPath(path));
        for (const std::string &folder : m_toolchains) {
            for (const std::string &path : hiddenInside(folder))
                hide(isWithin(realPath(path), folder) ? realPath(path) : "");
        }
        hideSystemSecrets();
        addAliases();
        addSearchPaths();
        for (const auto &[path, kind] : m_places)
            m_layout.places.push_back({path, kind, sourceOf(path)});
        return std::move(m_layout);
    }

private:
    bool isInCopy(const std::string &path) const
    {
        return !m_layout.displaced.empty() && isWithin(path, m_workspace);
    }

    std::string sourceOf(const std::string &path) const
    {
        for (const Place &place : m_layout.displaced) {
            if (isWithin(path, place.path))
                return joined(place.source, below(path, place.path));
        }
        return {};
    }

    void addSystem()
    {
        for (const char *path : systemFolders) {
            const std::string real = realPath(path);
            if (real.starts_with("/usr/"))
                m_layout.system.push_back({path, Kind::Link, real});
            else if (!real.empty())
                m_layout.system.push_back({path, Kind::ReadOnly, real});
        }
        if (const std::string resolver = realPath("/etc/resolv.conf"); !inSystem(resolver))
            m_layout.resolverFile = resolver;
    }

    bool inSystem(const std::string &path) const
    {
        return std::ranges::any_of(m_layout.system,
                                   [&](const Place &place) { return isWithin(path, place.path); });
    }

    // How the innermost mount around a path shows it.
    std::optional<Kind> kindAt(std::string path) const
    {
        for (; path.size() > 1; path = parentOf(path)) {
            if (const auto found = m_places.find(path); found != m_places.end())
                return found->second;
        }
        return std::nullopt;
    }

    bool isWritable(const std::string &path) const
    {
        return kindAt(path).value_or(Kind::ReadOnly) <= Kind::Pinned;
    }

    void addRoot(const std::string &name, const std::string &path, bool writable)
    {
        // A read-only grant of the workspace itself changes nothing.
        if (!m_places.emplace(path, writable ? Kind::Writable : Kind::ReadOnly).second)
            return;
        m_layout.roots.push_back({name, path, writable});
        if (writable || path == m_workspace)
            m_layout.areas.push_back(path);
    }

    // One that is granted as a mount needs its variable too.
    void addToolchains(bool showsAll)
    {
        for (const Toolchain &toolchain : findToolchains()) {
            for (const std::string &name : toolchain.paths) {
                // What a sandbox can write may have been made a link to anything.
                const std::string path = realPath(name);
                const std::string link = joined(realPath(parentOf(name)), nameIn(name));
                if (showsAll && !kindAt(name) && !kindAt(link) && !kindAt(path)) {
                    addRoot(name, path, false);
                    m_toolchains.push_back(path);
                }
            }
            if (!toolchain.variable.empty() && kindAt(realPath(toolchain.paths.front())))
                m_layout.variables.push_back(toolchain.variable);
        }
        for (const char *name : {"JAVA_HOME", "GOROOT", "PYENV_VERSION", "RUSTUP_TOOLCHAIN"}) {
            const std::string value = variable(name);
            if (showsAll && !value.empty() && (!value.starts_with('/') || inSystem(value) || isInRoot(value)))
                m_layout.variables.push_back(std::string(name).append("=").append(value));
        }
    }

    void addAccounts(std::string file)
    {
        if (!file.empty() && !file.starts_with('/'))
            file = joined(parentOf(realPath("/proc/self/exe")), file);
        if (!file.empty() && realPath("/etc/passwd") == "/etc/passwd" && saveAccounts(file, homeInside))
            m_layout.system.push_back({"/etc/passwd", Kind::ReadOnly, file});
    }

    bool isInRoot(const std::string &path) const
    {
        return std::ranges::any_of(m_layout.roots, [&](const wire::Root &root) {
            return isWithin(path, root.name) || isWithin(path, root.path);
        });
    }

    bool linkIntoToolchain(const std::string &path)
    {
        const std::string real = realPath(path);
        const bool leadsThere = std::ranges::any_of(
            m_toolchains, [&](const std::string &folder) { return isWithin(real, folder); });
        if (leadsThere && !isInRoot(path))
            m_layout.system.push_back({path, Kind::Link, real});
        return leadsThere;
    }

    // Of a folder on PATH that is hidden, only what belongs to a toolchain or links into one appears.
    bool showLinksIn(const std::string &folder)
    {
        if (m_toolchains.empty() || !folder.starts_with('/') || kindAt(folder) ||
            !m_searched.insert(realPath(folder)).second)
            return false;
        if (linkIntoToolchain(folder))
            return true;
        bool found = false;
        for (const std::string &name : namesIn(folder))
            found |= linkIntoToolchain(joined(folder, name));
        return found;
    }

    void overmount(const std::string &path, Kind kind)
    {
        m_places[path] = kind;
        for (std::string folder = parentOf(path); isWritable(folder); folder = parentOf(folder))
            m_places.emplace(folder, Kind::Pinned);
    }

    void addRepository(const Git &git)
    {
        OutsideRepository outside = outsideRepository(m_workspace, git);
        // A copy has a repository of its own, and must not reach its origin's.
        if (const std::string own = sourceOf(joined(m_workspace, outsideGitName)); !own.empty()) {
            if (!isFolder(own) || outside.tree.empty())
                return;
            m_layout.displaced.push_back({outside.gitFolder, Kind::Writable, own});
            m_places[joined(m_workspace, outsideGitName)] = Kind::HiddenFolder;
            m_layout.hidden.push_back(joined(m_workspace, outsideGitName));
        }
        if (outside.gitFolder.empty())
            return;
        m_layout.outsideGit = outside.gitFolder;
        if (!isWritable(outside.gitFolder) || !m_layout.displaced.empty()) {
            m_places[outside.gitFolder] = Kind::Writable;
            m_layout.areas.push_back(outside.gitFolder);
        }
        if (outside.tree.empty() || kindAt(outside.tree))
            return;
        // Git needs the tracked files around the workspace, and no others were granted.
        std::erase_if(outside.untracked,
                      [this](const std::string &path) { return kindAt(path).has_value(); });
        m_places[m_layout.tree = outside.tree] = Kind::ReadOnly;
        std::ranges::partition(outside.untracked, isFolder);
        for (const std::string &path : outside.untracked) {
            if (m_layout.hidden.size() < maxHiddenMounts || isWithin(m_workspace, path))
                hide(path);
            else
                m_layout.unreadable.push_back(path);
        }
    }

    // A root was asked for by name, so it stays visible.
    void hide(const std::string &path)
    {
        if (path.empty() || std::ranges::count(m_layout.roots, path, &wire::Root::path) > 0)
            return;
        if (const auto around = kindAt(path); around && *around <= Kind::ReadOnly) {
            overmount(path, hiddenKindOf(path));
            m_layout.hidden.push_back(path);
        }
        hideInSystem(path);
    }

    // A system folder that is a symlink shows the path under another name.
    void hideInSystem(const std::string &path)
    {
        for (const Place &folder : m_layout.system) {
            if (folder.kind != Kind::ReadOnly || !isWithin(path, folder.source))
                continue;
            if (const std::string shown = joined(folder.path, below(path, folder.source)); !kindAt(shown))
                m_hiddenInSystem.emplace(shown, hiddenKindOf(path));
        }
    }

    void hideSystemSecrets()
    {
        hideInSystem(realPath(variable("HOME")));
        // Root owns these, so dropping its capabilities would not keep it out.
        for (const char *path : {"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh",
                                 "/etc/ssl/private", "/etc/apt/auth.conf", "/etc/apt/auth.conf.d",
                                 "/etc/NetworkManager/system-connections", "/etc/wireguard"}) {
            if (geteuid() == 0)
                hideInSystem(realPath(path));
        }
        for (const auto &[path, kind] : m_hiddenInSystem)
            m_layout.system.push_back({path, kind});
    }

    // Lets commands use the name by which a root was given, where that leads through a symlink.
    void addAliases()
    {
        for (const wire::Root &root : m_layout.roots) {
            const bool holdsMount = std::ranges::any_of(m_layout.roots, [&](const wire::Root &other) {
                return isWithin(other.path, root.name) ||
                       (&other != &root && isWithin(root.name, other.name));
            });
            if (!holdsMount && !kindAt(root.name) && !inSystem(root.name))
                m_layout.system.push_back({root.name, Kind::Link, root.path});
        }
    }

    void addSearchPaths()
    {
        m_layout.searchPath = variable("PATH");
        if (m_layout.searchPath.empty())
            m_layout.searchPath = standardSearchPath;
        std::string full = m_layout.searchPath + ':' + standardSearchPath;
        // A desktop's launcher has not read the shell's start-up files.
        for (const std::string &toolchain : m_toolchains) {
            for (const std::string &folder : programFoldersOf(toolchain))
                full.append(":").append(folder);
        }
        m_layout.bubblewrap = findProgram("bwrap", m_layout.searchPath);

        std::string &visible = m_layout.visibleSearchPath;
        for (const std::string &given : split(full, ':')) {
            const std::string folder = given.ends_with('/') ? parentOf(given) : given;
            if ((visible + ':').find(':' + folder + ':') == std::string::npos &&
                (isInRoot(folder) || inSystem(folder) || showLinksIn(folder)))
                visible += ':' + folder;
        }
        visible.erase(0, 1);
    }

    Layout m_layout;
    std::string m_workspace;
    std::map<std::string, Kind> m_places; // a folder sorts before what is in it
    std::map<std::string, Kind> m_hiddenInSystem;
    wire::Strings m_toolchains;
    std::set<std::string> m_searched;
};

} // namespace

Layout survey(const Request &request)
{
    return Surveyor().run(request);
}

} // namespace paddock::layout
