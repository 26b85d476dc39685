#include "sandbox/layout/Toolchains.h"

#include "sandbox/layout/HostPaths.h"

#include <algorithm>
#include <cstring>
#include <regex>
#include <span>
#include <utility>

namespace paddock::layout {

namespace {

struct Installer {
    const char *name;
    const char *places;        // below the home folder, unless absolute; "%" is XDG_DATA_HOME
    const char *parts = ".";   // of each place; the rest may hold logins or personal data
    const char *variable = ""; // that names another place
    bool needsVariable = false;
};

constexpr Installer installers[] = {
    {"pyenv", ".pyenv", ".", "PYENV_ROOT", true},
    {"uv", "%/uv/python", ".", "UV_PYTHON_INSTALL_DIR", true},
    {"uv", "%/uv/tools", ".", "UV_TOOL_DIR"},
    {"uv", ".local/bin", "uv uvx"},
    {"pipx", "%/pipx .local/pipx", "venvs shared", "PIPX_HOME"},
    {"Poetry", "%/pypoetry", "venv", "POETRY_HOME"},
    {"virtualenv", ".virtualenvs %/virtualenvs .cache/pypoetry/virtualenvs", ".", "VIRTUAL_ENV"},
    {"conda", "miniconda3 miniconda anaconda3 miniforge3 mambaforge .conda/envs", ".", "CONDA_PREFIX"},
    {"conda", "micromamba %/mamba", ".", "MAMBA_ROOT_PREFIX"},
    {"conda", ".local/bin", "micromamba"},
    {"pixi", ".pixi", "bin envs", "PIXI_HOME"},
    {"nvm", ".nvm .config/nvm", ".", "NVM_DIR", true},
    {"fnm", "%/fnm .fnm", ".", "FNM_DIR", true},
    {"volta", ".volta", ".", "VOLTA_HOME", true},
    {"pnpm", "%/pnpm", ".", "PNPM_HOME"},
    {"npm", ".npm-global", "bin lib"},
    {"Bun", ".bun", "bin install/global", "BUN_INSTALL"},
    {"Deno", ".deno", "bin", "DENO_INSTALL"},
    {"rustup", ".rustup", ".", "RUSTUP_HOME", true},
    {"rustup", ".cargo", "bin", "CARGO_HOME"},
    {"Go", ".local/go .go", "bin pkg/tool pkg/include src lib go.env VERSION", "GOROOT"},
    {"Go", "go", "bin", "GOPATH"},
    {"Go", "sdk", "go1*"},
    {"SDKMAN", ".sdkman", ".", "SDKMAN_DIR", true},
    {"Java", ".jdks"},
    {"mise", "%/mise", "installs shims plugins", "MISE_DATA_DIR", true},
    {"mise", ".local/bin", "mise"},
    {"asdf", ".asdf", ".", "ASDF_DATA_DIR", true},
    {"asdf", ".local/bin", "asdf"},
    {"asdf", ".tool-versions"},
    {"rbenv", ".rbenv", ".", "RBENV_ROOT", true},
    {"GHCup", ".ghcup"},
    {"elan", ".elan", ".", "ELAN_HOME", true},
    {"opam", ".opam", ".", "OPAMROOT", true},
    {"juliaup", ".juliaup"},
    {"Homebrew", "/home/linuxbrew/.linuxbrew", "bin sbin lib include share opt Cellar"},
};

std::vector<std::string> placesOf(const Installer &installer, const std::string &home)
{
    std::vector<std::string> places;
    if (const std::string named = variable(installer.variable); named.starts_with('/'))
        places.push_back(named.ends_with('/') ? named.substr(0, named.size() - 1) : named);
    const std::string data =
        variable("XDG_DATA_HOME").starts_with('/') ? variable("XDG_DATA_HOME") : home + "/.local/share";
    for (const std::string &place : split(installer.places, ' '))
        places.push_back(place.starts_with('/')   ? place
                         : place.starts_with('%') ? data + place.substr(1)
                                                  : joined(home, place));
    return places;
}

std::vector<std::string> partsOf(const Installer &installer, const std::string &place)
{
    std::vector<std::string> paths;
    for (const std::string &part : split(installer.parts, ' ')) {
        if (!part.ends_with('*'))
            paths.push_back(part == "." ? place : joined(place, part));
        for (const std::string &name : part.ends_with('*') ? namesIn(place) : std::vector<std::string>()) {
            if (name.starts_with(part.substr(0, part.size() - 1)))
                paths.push_back(joined(place, name));
        }
    }
    return paths;
}

// A variable or a link may lead anywhere.
bool isPersonal(const std::string &path, const std::string &home)
{
    const std::string real = realPath(path);
    return std::ranges::any_of(split(".local/share .config .ssh", ' '),
                               [&](const std::string &name) { return isWithin(joined(home, name), real); });
}

// An installation often holds several, each with settings of its own.
void addPrefixes(const std::string &folder, int depth, std::vector<std::string> &prefixes)
{
    prefixes.push_back(folder);
    const auto addEach = [&](const std::string &parent, const std::string &inner = {}) {
        for (const std::string &name : depth > 0 ? namesIn(parent) : std::vector<std::string>())
            addPrefixes(joined(parent, name) + inner, depth - 1, prefixes);
    };
    for (const char *parent :
         {"envs", "versions", "versions/node", "tools/image/node", "plugins", "global", "nodejs"})
        addEach(joined(folder, parent));
    addEach(folder + "/node-versions", "/installation");
    for (const char *ending : {"envs", "/tools", "/plugins"}) {
        if (folder.ends_with(ending))
            addEach(folder);
    }
    for (const std::string &byTool :
         {folder + "/candidates", folder.ends_with("/installs") ? folder : folder + "/installs"}) {
        for (const std::string &tool : namesIn(byTool))
            addEach(joined(byTool, tool));
    }
}

// Packages put scripts there that their compilers need, and users put their keys beside them.
void addScriptsWithKeys(const std::string &folder, std::vector<std::string> &files)
{
    static const std::regex key("(KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH)[A-Z_]{0,40}[= ]");
    for (const std::string &name : namesIn(folder)) {
        if (name.starts_with("env_vars") || std::regex_search(smallFile(joined(folder, name)), key))
            files.push_back(joined(folder, name));
    }
}

} // namespace

std::vector<std::string> programFoldersOf(const std::string &path)
{
    std::vector<std::string> folders{path + "/shims", path + "/bin", path + "/aliases/default/bin"};
    if (path.ends_with("/bin") || path.ends_with("/shims"))
        folders.push_back(path);
    for (const std::string &tool : namesIn(path + "/candidates"))
        folders.push_back(joined(path + "/candidates", tool) + "/current/bin");
    if (const auto versions = namesIn(path + "/versions/node"); !versions.empty()) {
        const auto isOlder = [](const std::string &one, const std::string &other) {
            return strverscmp(one.c_str(), other.c_str()) < 0;
        };
        folders.push_back(joined(path + "/versions/node", std::ranges::max(versions, isOlder)) + "/bin");
    }
    std::erase_if(folders, [](const std::string &folder) { return !isFolder(folder); });
    return folders;
}

std::vector<Toolchain> findToolchains()
{
    const std::string home = variable("HOME");
    const std::string realHome = realPath(home);
    std::vector<Toolchain> found;
    std::vector<std::string> seen;
    for (const Installer &installer : realHome.empty() ? std::span<const Installer>() : installers) {
        bool isFirst = true;
        for (const std::string &place : placesOf(installer, home)) {
            if (realPath(place).empty())
                continue;
            Toolchain toolchain{installer.name, partsOf(installer, place)};
            std::erase_if(toolchain.paths, [&](const std::string &path) {
                return realPath(path).empty() || isPersonal(path, realHome) || std::ranges::count(seen, path);
            });
            if (toolchain.paths.empty())
                continue;
            if (std::exchange(isFirst, false) && installer.needsVariable)
                toolchain.variable = std::string(installer.variable).append("=").append(place);
            seen.insert(seen.end(), toolchain.paths.begin(), toolchain.paths.end());
            found.push_back(toolchain);
        }
    }
    return found;
}

std::vector<std::string> hiddenInside(const std::string &folder)
{
    std::vector<std::string> prefixes;
    addPrefixes(folder, 2, prefixes);
    std::vector<std::string> files;
    for (const std::string &prefix : prefixes) {
        for (const char *name : {".npmrc",
                                 "etc/npmrc",
                                 ".condarc",
                                 "condarc",
                                 "condarc.d",
                                 ".mambarc",
                                 "pip.conf",
                                 ".pypirc",
                                 ".netrc",
                                 ".env",
                                 "vars",
                                 ".git/config",
                                 "conda-meta/state",
                                 "conda-meta/history",
                                 "pkgs/urls",
                                 "pkgs/urls.txt",
                                 "pipx_metadata.json",
                                 "uv-receipt.toml",
                                 "gradle.properties",
                                 "conf/settings.xml"})
            files.push_back(joined(prefix, name));
        addScriptsWithKeys(prefix + "/etc/conda/activate.d", files);
    }
    for (const char *hooks : {"pyenv.d/exec/pip-rehash", "rbenv.d/exec/gem-rehash", "plugins/python/shims",
                              "plugins/nodejs/shims", "plugins/ruby/rubygems-plugin"})
        files.push_back(joined(folder, hooks));
    return files;
}

} // namespace paddock::layout
