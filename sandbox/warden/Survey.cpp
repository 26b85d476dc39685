#include "sandbox/warden/Survey.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/Repository.h"
#include "sandbox/layout/Walk.h"

#include <algorithm>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace paddock::warden {

namespace {

using namespace std::chrono_literals;
using layout::hasGitEntry;
using layout::isWithin;
using layout::joined;
using layout::literalPattern;
using layout::parentOf;

// A repository of dotfiles holds these, behind symlinks.
constexpr const char *startedAtLogin =
    ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin "
    ".config/fish .ssh/config .ssh/rc .config/autostart .config/systemd .config/direnv .xprofile .tmux.conf "
    ".vimrc .config/nvim .emacs .emacs.d/init.el .claude/settings.json .claude.json .codex/config.toml";

std::array<int64_t, 3> stampOf(const std::string &path)
{
    struct stat status{};
    stat(path.c_str(), &status);
    return {static_cast<int64_t>(status.st_ino), status.st_size,
            status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
}

} // namespace

std::string identityOf(const std::string &gitFolder)
{
    return gitFolder + ' ' + std::to_string(stampOf(gitFolder).front());
}

Survey::Survey(const wire::Appoint &post, const Git &git, Memory &memory)
    : m_post(post), m_git(git), m_memory(memory), m_code(post.areas)
{
}

void Survey::refresh()
{
    m_memory.catchUp();
    bool changed = Clock::now() >= m_nextWalk;
    if (changed)
        walk();
    for (const auto &[top, folder] : m_folders) {
        const auto isFresh = [](const auto &source) { return stampOf(source.first) == source.second; };
        if (folder.stamps.empty() || !std::ranges::all_of(folder.stamps, isFresh)) {
            examine(top);
            changed = true;
        }
    }
    if (changed)
        compose();
}

// Finds what the user has added since: commands cannot make a repository or such a link unnoticed.
void Survey::walk()
{
    const Clock::time_point began = Clock::now();
    NamedFiles named(m_git, m_post.areas);
    m_links.clear();
    for (const std::string &area : m_post.areas) {
        if (guard::isRepository(area))
            continue;
        const layout::Descriptor folder(open(area.c_str(), O_PATH | O_CLOEXEC));
        layout::walk(*folder, [&](const layout::WalkedName &entry) {
            if (entry.type == DT_REG && !entry.name.starts_with('.'))
                return false;
            const std::string path = joined(area, entry.path);
            if (entry.name == ".git")
                m_folders.try_emplace(parentOf(path));
            else if (entry.type == DT_LNK)
                m_links.push_back(path);
            if (entry.name == ".envrc")
                named.addCalledBy(path, parentOf(path));
            else if (entry.name == ".claude" || entry.name == ".mcp.json" ||
                     entry.name == ".pre-commit-config.yaml")
                named.addStartedBy(entry.name == ".claude" ? path + "/settings.json" : path, parentOf(path));
            return entry.name != ".git" && entry.name != "node_modules" && entry.name != "site-packages" &&
                   std::ranges::count(m_post.hidden, path) == 0;
        });
    }
    for (std::string folder : {workspace(), m_post.origin}) {
        for (const std::string start = folder; folder.size() > 1; folder = parentOf(folder)) {
            if (folder == start || hasGitEntry(folder))
                m_folders.try_emplace(folder);
        }
    }
    for (const std::string &name : layout::split(startedAtLogin, ' '))
        named.addPath(expanded("~/" + name, "/"));
    for (const std::string &file : personalConfigFiles())
        named.addPath(file);
    // An activated virtual environment puts a folder of the workspace before the real git.
    for (const std::string &folder : layout::split(getenv("PATH") ? getenv("PATH") : "", ':')) {
        if (const std::string real = resolved(folder); folder.starts_with('/') && m_code.isInArea(real))
            named.patterns.insert({literalPattern(real) + "/git", literalPattern(real) + "/git-*"});
    }
    addNamed(named);
    m_nextWalk = Clock::now() + std::max<Clock::duration>(5s, 100 * (Clock::now() - began));
}

void Survey::examine(const std::string &top)
{
    Folder &folder = m_folders[top];
    const Strings found =
        hasGitEntry(top)
            ? m_git.lines({"-C", top, "--git-dir=.git", "rev-parse", "--git-dir", "--git-common-dir"})
            : Strings();
    folder.gitFolder = found.size() == 2 ? resolved(expanded(found[0], top)) : "";
    folder.commonFolder = found.size() == 2 ? resolved(expanded(found[1], top)) : "";
    const std::string own = found.size() == 2 ? folder.commonFolder : joined(top, ".git");

    // A copy's files go home to its origin, so what would run there counts here.
    const bool isOrigin = !m_post.origin.empty() && isWithin(m_post.origin, top);
    const Strings areas = isOrigin ? Strings{m_post.origin} : m_post.areas;
    NamedFiles named(m_git, areas);
    const std::vector<PlacedSetting> settings = settingsIn(m_git, top);
    for (const PlacedSetting &setting : settings) {
        named.addSetting(setting, setting.file, top);
        named.sources.insert(setting.file);
    }
    if (!layout::linkTarget(AT_FDCWD, joined(own, "config")).empty())
        named.addPath(joined(own, "config"));
    named.addHooks(joined(own, "hooks"), top);
    for (std::string pattern : std::exchange(named.patterns, {})) {
        if (const std::string origin = literalPattern(m_post.origin); isOrigin && isWithin(pattern, origin))
            pattern.replace(0, origin.size(), literalPattern(workspace()));
        named.patterns.insert(pattern);
    }
    addNamed(named);

    folder.personal = PersonalSettings(settings, top, joined(own, "config"));
    named.sources.insert({joined(own, "config"), joined(own, "objects/info")});
    for (const Strings &more : {personalConfigFiles(), folder.personal.sources})
        named.sources.insert(more.begin(), more.end());
    folder.stamps.clear();
    for (const std::string &source : named.sources)
        folder.stamps[source] = stampOf(source);
}

void Survey::addRepository(const std::string &top)
{
    if (!hasGitEntry(top) || !m_folders[top].gitFolder.empty())
        return;
    examine(top);
    compose();
}

std::string Survey::topOf(const std::string &gitFolder) const
{
    for (const auto &[top, folder] : m_folders) {
        if (folder.gitFolder == gitFolder)
            return top;
    }
    if (guard::isNamed(gitFolder, ".git"))
        return parentOf(gitFolder);
    const std::string entry = layout::pointedTo(gitFolder, "gitdir");
    return entry.empty() ? layout::pointedTo(gitFolder, "config", "worktree ") : parentOf(entry);
}

void Survey::extend(const NamedFiles &named)
{
    addNamed(named);
    compose();
}

void Survey::addNamed(const NamedFiles &named)
{
    for (const std::string &pattern : named.patterns)
        m_memory.addNamed(pattern);
}

// What a guarded link leads to is guarded too, and may hold further links.
void Survey::followLinks()
{
    for (size_t known = 0; std::exchange(known, m_memory.named().size() + 1) != known;) {
        m_code = guard::HostCode(m_post.areas, m_memory.named());
        NamedFiles named(m_git, m_post.areas);
        for (const std::string &link : m_links) {
            if (m_code.guardsLink(link) && !isWithin(link, resolved(link)))
                named.addPath(link);
        }
        addNamed(named);
    }
}

bool Survey::leadsHome(const std::string &text) const
{
    return !m_post.home.empty() && (text.find(layout::nameIn(m_post.home)) != std::string::npos ||
                                    (text.starts_with("file:") && text.find('%') != std::string::npos));
}

wire::Briefing Survey::briefingAfter(uint64_t serial) const
{
    return m_briefing.serial > serial ? m_briefing : wire::Briefing();
}

const Survey::Folder &Survey::own() const
{
    const Folder *innermost = &m_folders.at(workspace());
    for (const auto &[top, folder] : m_folders) {
        if (isWithin(workspace(), top) && !folder.commonFolder.empty())
            innermost = &folder;
    }
    return *innermost;
}

Strings Survey::unreadableTargets() const
{
    const layout::PathPatterns unreadable(m_post.unreadable);
    Strings targets;
    for (const std::string &link : m_links) {
        if (const std::string end = unreadable.covers(link) ? resolved(link) : "";
            m_code.isInArea(end) && !isWithin(link, end))
            targets.push_back(literalPattern(end));
    }
    return targets;
}

// `git add -A` gives up at a file that it cannot read.
std::string Survey::unreadableToIgnore(const std::string &top) const
{
    const std::string start = literalPattern(top);
    std::string lines;
    for (const Strings &patterns : {m_post.unreadable, unreadableTargets()}) {
        for (const std::string &pattern : patterns) {
            if (const std::string anyDepth = literalPattern(workspace()) + "/**/";
                pattern.starts_with(anyDepth) && !isWithin(workspace(), top))
                lines += "\n**/" + pattern.substr(anyDepth.size());
            else if (isWithin(pattern, start))
                lines += "\n/" + layout::below(pattern, start);
        }
    }
    return lines;
}

Strings Survey::keptPatterns() const
{
    const std::string &common = own().commonFolder;
    if (!m_code.isInArea(common))
        return {};
    const std::string start = literalPattern(common) + '/';
    Strings kept{start + "config"};
    for (const char *name : guard::hookNames())
        kept.push_back(joined(start + "hooks", name));
    // Snapshots do not reach outside the workspace.
    if (!isWithin(common, workspace()))
        kept.insert(kept.end(), {start + "HEAD", start + "objects/[0-9a-f]?/[0-9a-f]*",
                                 start + "objects/pack/pack-*.pack", start + "objects/pack/pack-*.idx",
                                 start + "lfs/objects"});
    // Git inside cannot see the user's other worktrees, and would prune them.
    for (const std::string &name : layout::namesIn(common + "/worktrees")) {
        const std::string entry = layout::pointedTo(joined(common + "/worktrees", name), "gitdir");
        const std::string own = start + "worktrees/" + literalPattern(name);
        if (parentOf(entry) == workspace())
            kept.insert(kept.end(), {own + "/HEAD", own + "/gitdir", own + "/commondir"});
        else if (!entry.empty() && !m_code.isInArea(entry))
            kept.push_back(own);
    }
    return kept;
}

std::vector<wire::NamedFile> Survey::gitFiles() const
{
    // A file that the gate lets through late gets a new change time, and nothing else new.
    Settings top{{"core.trustctime", "false"}};
    std::vector<wire::NamedFile> files{{"config"}};
    const auto include = [&](const std::string &key, const std::vector<wire::NamedFile> &more) {
        top.push_back({key, more.front().name});
        files.insert(files.end(), more.begin(), more.end());
    };
    if (!m_post.gitFiles.empty())
        include("include.path", m_post.gitFiles);

    const bool isCopy = m_folders.contains(m_post.origin);
    const PersonalSettings &usual = m_folders.at(isCopy ? m_post.origin : workspace()).personal;
    PersonalSettings first = usual;
    for (const auto &[tree, folder] : m_folders) {
        for (const std::string &path : m_post.hidden) {
            if (isWithin(workspace(), tree) && isWithin(path, tree) && !isWithin(workspace(), path) &&
                m_code.isInArea(folder.commonFolder))
                first.ignored += "\n/" + literalPattern(layout::below(path, tree));
        }
    }
    first.ignored += unreadableToIgnore(ownGitFolder().empty() ? workspace() : topOf(ownGitFolder()));
    include("include.path", first.files("usual"));
    for (const auto &[tree, folder] : m_folders) {
        if (isWithin(workspace(), tree) || folder.gitFolder.empty() || !m_code.isInArea(tree))
            continue;
        PersonalSettings personal = isCopy ? usual : folder.personal;
        personal.ignored += unreadableToIgnore(tree);
        if (personal != first)
            include("includeIf.gitdir:" + literalPattern(folder.gitFolder) + ".path",
                    personal.files("repository-" + std::to_string(files.size())));
    }
    files.front().bytes = configText(top);
    return files;
}

void Survey::compose()
{
    followLinks();
    m_memory.addRepository(identityOf(ownGitFolder()));
    wire::Briefing next{m_briefing.serial, m_memory.named(), keptPatterns(), unreadableTargets(), gitFiles()};
    if (next != m_briefing) {
        ++next.serial;
        m_briefing = std::move(next);
    }
}

} // namespace paddock::warden
