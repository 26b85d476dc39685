#include "sandbox/guard/HostCode.h"

#include "sandbox/layout/HostPaths.h"

#include <algorithm>
#include <array>
#include <sys/stat.h>

namespace paddock::guard {

namespace {

using layout::isWithin;
using layout::joined;
using layout::parentOf;
using layout::PathPatterns;

struct Owner {
    const char *why;
    const char *names; // at any depth, with spaces between
};

// A repository's own configuration and hooks are known by their folder, and not by these.
constexpr const char *namesForGit =
    "commondir config.worktree rebase-merge/strategy sequencer/opts .git/remotes/* .git/branches/*";

constexpr std::array otherOwners{
    Owner{"git's hooks run it, or what it names",
          ".husky/* .huskyrc* .pre-commit-config.y*ml prek.toml lefthook.* lefthook-local.* .lefthook* "
          ".config/lefthook* .overcommit.yml .lintstagedrc* lint-staged.config.*"},
    Owner{"direnv runs it", ".envrc .envrc.local .envrc.private"},
    Owner{"mise runs its hooks",
          "mise.toml mise.*.toml .mise.toml .mise.*.toml .config/mise.toml .config/mise/*.toml "
          ".config/mise/conf.d .mise/*.toml mise/config.toml"},
    Owner{
        "an editor starts programs by it",
        ".vscode/tasks.json .vscode/settings.json .vscode/launch.json .vscode/mcp.json "
        ".vscode/extensions/*/package.json "
        "*.code-workspace .devcontainer.json .devcontainer/**/devcontainer.json .idea/*.xml "
        ".idea/runConfigurations .idea/tools .run/*.run.xml .zed/*.json .helix/*.toml .exrc .vimrc .lvimrc "
        ".nvimrc .nvim.lua .lazy.lua .neoconf.json .vim/coc-settings.json .dir-locals*.el *.sublime-project "
        ".kateproject* CMakeLists.txt.user CMakeLists.txt.shared *.pro.user *.pro.shared"},
    Owner{"another agent starts programs by it",
          ".mcp.json .claude/settings*.json .claude/hooks .claude/agents .claude/commands .claude/skills "
          ".codex/*.toml .codex/hooks* .codex/rules .cursor/*.json .cursor/hooks .gemini/settings.json "
          ".gemini/.env .gemini/commands .gemini/hooks .qwen/settings.json opencode.json opencode.jsonc "
          ".opencode "
          ".aider.conf.yml .windsurf/hooks.json .roo/mcp.json .kiro/hooks .kiro/settings .amazonq/*.json "
          ".amazonq/cli-agents .continue/mcpServers .github/hooks .clinerules/hooks .vibe/*.toml crush.json "
          ".crush.json"},
    Owner{"it is Paddock's configuration of the project", ".paddock/*"},
};

PathPatterns atAnyDepth(std::string_view names, Strings others = {})
{
    for (const std::string &name : layout::split(names, ' '))
        others.push_back("/**/" + name);
    return PathPatterns(others, PathPatterns::Case::Ignored);
}

const PathPatterns &forOthers()
{
    static const PathPatterns patterns = [] {
        std::string names;
        for (const Owner &owner : otherOwners)
            names.append(owner.names).append(" ");
        return atAnyDepth(names);
    }();
    return patterns;
}

// Published packages often carry their authors' editor files, and nobody opens them as a project.
const PathPatterns &dependencies()
{
    static const PathPatterns patterns = atAnyDepth("node_modules site-packages _deps vendor");
    return patterns;
}

bool exists(const std::string &path, const Move &move = {})
{
    const bool moves = !move.to.empty() && isWithin(path, move.to);
    if (moves && move.from.empty())
        return path == move.to;
    struct stat status{};
    return lstat((moves ? joined(move.from, layout::below(path, move.to)) : path).c_str(), &status) == 0;
}

// The innermost part of the path that has this name, and whose folder passes the test.
std::string partNamed(std::string path, std::string_view name, const auto &test)
{
    for (; path.size() > 1; path = parentOf(path)) {
        if (isNamed(path, name) && test(parentOf(path)))
            return path;
    }
    return {};
}

bool isHook(const std::string &path, const Move &move)
{
    const std::string hooks =
        partNamed(path, "hooks", [&](const std::string &folder) { return isRepository(folder, move); });
    if (hooks.empty() || path.ends_with(".sample"))
        return false;
    // A project may have folders named objects, refs and hooks for reasons of its own.
    if (hooks == path || hooks.find(".git/") != std::string::npos)
        return true;
    return parentOf(path) == hooks &&
           std::ranges::any_of(hookNames(), [&](const char *name) { return isNamed(path, name); });
}

} // namespace

std::span<const char *const> hookNames()
{
    static constexpr std::array names{"applypatch-msg",
                                      "pre-applypatch",
                                      "post-applypatch",
                                      "pre-commit",
                                      "pre-merge-commit",
                                      "prepare-commit-msg",
                                      "commit-msg",
                                      "post-commit",
                                      "pre-rebase",
                                      "post-checkout",
                                      "post-merge",
                                      "pre-push",
                                      "pre-receive",
                                      "update",
                                      "proc-receive",
                                      "post-receive",
                                      "post-update",
                                      "reference-transaction",
                                      "push-to-checkout",
                                      "pre-auto-gc",
                                      "post-rewrite",
                                      "sendemail-validate",
                                      "fsmonitor-watchman",
                                      "p4-changelist",
                                      "p4-prepare-changelist",
                                      "p4-post-changelist",
                                      "p4-pre-submit",
                                      "post-index-change"};
    return names;
}

bool isNamed(std::string_view path, std::string_view name)
{
    path.remove_prefix(path.rfind('/') + 1);
    return std::ranges::equal(path, name, [](unsigned char left, unsigned char right) {
        return std::tolower(left) == std::tolower(right);
    });
}

bool isRepository(const std::string &folder, const Move &move)
{
    return isNamed(folder, ".git") ||
           (exists(joined(folder, "objects"), move) && exists(joined(folder, "refs"), move));
}

std::string gitFolderRecording(const std::string &path)
{
    const auto isGitFolder = [](const std::string &folder) {
        return isRepository(folder) || exists(joined(folder, "commondir"));
    };
    for (const char *name : {"HEAD", "index", "packed-refs", "refs", "reftable", "logs", "rebase-merge",
                             "objects", "info", "shallow"}) {
        if (const std::string part = partNamed(path, name, isGitFolder); !part.empty())
            return parentOf(part);
    }
    return {};
}

HostCode::HostCode(Strings areas, const Strings &named)
    : m_areas(std::move(areas)), m_forGit(atAnyDepth(namesForGit, named))
{
}

const std::string *HostCode::areaOf(std::string_view path) const
{
    const std::string *outermost = nullptr;
    for (const std::string &area : m_areas) {
        if (isWithin(path, area) && (!outermost || area.size() < outermost->size()))
            outermost = &area;
    }
    return outermost;
}

bool HostCode::isForGit(const std::string &path, std::string_view top) const
{
    return m_forGit.covers(path, top);
}

bool HostCode::isForOthers(const std::string &path, std::string_view top) const
{
    return forOthers().covers(path, top) && !dependencies().covers(path, top);
}

bool HostCode::guards(const std::string &path, const Move &move) const
{
    const std::string *area = areaOf(path);
    if (!area)
        return false;
    return isNamed(path, ".git") || (isNamed(path, "config") && isRepository(parentOf(path), move)) ||
           isHook(path, move) || isForGit(path, *area) || isForOthers(path, *area);
}

bool HostCode::guardsLink(const std::string &path, const Move &move) const
{
    const std::string *area = areaOf(path);
    return guards(path, move) ||
           (area && (m_forGit.leadsThrough(path) ||
                     (forOthers().leadsThrough(path) && !dependencies().covers(path, *area))));
}

bool HostCode::treatsAlike(const std::string &folder, const std::string &other) const
{
    const auto isSpecial = [](const std::string &path) {
        return isNamed(path, ".git") || !partNamed(path, "hooks", [](const std::string &above) {
                                             return isRepository(above);
                                         }).empty();
    };
    return !isSpecial(folder) && !isSpecial(other) && m_forGit.treatsAlike(folder, other) &&
           forOthers().treatsAlike(folder, other) && dependencies().treatsAlike(folder, other);
}

std::string HostCode::why(const std::string &path) const
{
    const std::string *area = areaOf(path);
    for (const Owner &owner : otherOwners) {
        if (atAnyDepth(owner.names).covers(path, area ? *area : "/"))
            return owner.why;
    }
    return isHook(path, {}) || isNamed(path, "config") || isNamed(path, ".git")
               ? "git runs or obeys it"
               : "git or another program outside the sandbox is set up to run or obey it";
}

} // namespace paddock::guard
