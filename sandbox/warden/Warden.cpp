#include "sandbox/warden/Warden.h"

#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/Walk.h"
#include "sandbox/warden/Merges.h"

#include <algorithm>
#include <dirent.h>
#include <fcntl.h>
#include <regex>
#include <stdexcept>

namespace paddock::warden {

namespace {

using guard::isNamed;
using layout::joined;
using layout::parentOf;

constexpr size_t maxReplaced = 64;
constexpr size_t maxReplacedBytes = 1 << 20;

// Also in a folder that is one name short of being a repository.
bool isConfig(const std::string &path)
{
    const std::string folder = parentOf(path);
    return isNamed(path, "config.worktree") ||
           (isNamed(path, "config") && (guard::isRepository(folder, {.to = joined(folder, "objects")}) ||
                                        guard::isRepository(folder, {.to = joined(folder, "refs")})));
}

// Git LFS installs these by itself, and a push without them leaves its files behind.
bool isLfsHook(const std::string &path, const std::string &text)
{
    static const std::regex stock(
        R"re(#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 \|\| \{ (echo|printf) >&2( "([\w .,'/()%-]|\\n)*")+; exit 2; \}\ngit lfs ([a-z-]+) "\$@"\n)re");
    std::smatch match;
    return text.size() < 1000 && std::regex_match(text, match, stock) &&
           path.ends_with("/hooks/" + match.str(4));
}

std::string trimmed(std::string text)
{
    text.erase(text.find_last_not_of("\r\n") + 1);
    return text;
}

} // namespace

Warden::Warden(wire::Appoint post)
    : m_post(std::move(post)),
      m_git(m_post.searchPath),
      m_memory(m_post.home.empty() ? "" : m_post.home + wire::wardenMemorySuffix),
      m_survey(m_post, m_git, m_memory),
      m_history(m_git, m_survey, m_memory)
{
    m_survey.refresh();
}

wire::Briefing Warden::serve(const wire::Refresh &request)
{
    m_survey.refresh();
    return m_survey.briefingAfter(request.known);
}

wire::Briefing Warden::serve(const wire::Touch &request)
{
    // An overlay's repositories are not those on disk.
    if (m_post.throwAway || !m_survey.code().isInArea(resolved(request.gitFolder)))
        return {};
    m_history.touch(request.gitFolder, request.part);
    if (const std::string top = m_survey.topOf(request.gitFolder); m_survey.code().isInArea(top))
        m_survey.addRepository(top);
    return m_survey.briefingAfter(request.known);
}

wire::Vouch::Reply Warden::serve(const wire::Vouch &request) const
{
    const auto checkout = Checkout::around(m_git, request.path);
    if (!checkout)
        return {};
    const std::string name = layout::below(request.path, checkout->top);
    const std::string id = checkout->idsOf({":0:" + name}).front();
    return {!id.empty() && m_git(checkout->command({"hash-object", "--", name})) == id + '\n'};
}

bool Warden::isHarmless(const Setting &setting, const std::string &file) const
{
    if (namesRemote(setting))
        return isPlainUrl(setting.value) && !m_survey.leadsHome(setting.value);
    if (setting.key == "core.worktree")
        return file.find("/modules/") != std::string::npos &&
               m_survey.code().isInArea(resolved(expanded(setting.value, parentOf(file))));
    return isPreference(setting);
}

bool Warden::isHarmless(const wire::Judge &change) const
{
    const auto &[path, before, after, source] = change;
    if (!after || m_memory.hasSeen(path, after))
        return true;
    if (after.bytes.size() > wire::maxGuardedBytes)
        return false;
    // These lead to a repository. One in the areas has been guarded since it became one.
    const bool isLink = after.kind == Content::Kind::Link;
    const auto leadsToRepository = [&](const std::string &target) {
        const std::string folder =
            resolved(target.starts_with('/') ? target : joined(parentOf(path), target));
        return target.find_first_of(std::string_view("\n\0", 2)) == std::string::npos &&
               m_survey.code().isInArea(folder) && !m_survey.leadsHome(target);
    };
    if (isNamed(path, ".git"))
        return after.bytes.empty() || (isLink ? leadsToRepository(after.bytes)
                                              : after.bytes.starts_with("gitdir: ") &&
                                                    leadsToRepository(trimmed(after.bytes.substr(8))));
    if (isNamed(path, "commondir") && !isLink && trimmed(after.bytes) == "../..")
        return guard::isRepository(resolved(parentOf(path) + "/../.."));
    // A merge strategy is a program's name, which only a slash could lead into the workspace.
    if (!isLink && (path.ends_with("/rebase-merge/strategy") || path.ends_with("/sequencer/opts")))
        return after.bytes.find('/') == std::string::npos;
    return (!isLink && isLfsHook(path, after.bytes)) || m_history.knows(path, after);
}

bool Warden::isMerge(const wire::Judge &change) const
{
    const auto &[path, before, after, source] = change;
    if (before.kind != Content::Kind::File || after.kind != before.kind ||
        after.isProgram() != before.isProgram())
        return false;
    Strings known = m_history.knownTexts(path);
    if (known.empty())
        return false;
    for (const auto &[where, text] : m_replaced) {
        if (where == path && std::ranges::count(known, text) == 0)
            known.push_back(text);
    }
    return isMergeOf(m_git, after.bytes, before.bytes, known);
}

// Gives the file with only the harmless part of the change, or nothing when that cannot be told apart.
std::optional<Content> Warden::judgeConfig(const wire::Judge &change)
{
    const auto &[path, before, after, source] = change;
    if (after.kind != Content::Kind::File || before.kind == Content::Kind::Link ||
        after.bytes.size() >= 1 << 20)
        return std::nullopt;
    const auto risky = [&](Settings settings) {
        std::erase_if(settings, [&](const Setting &setting) { return isHarmless(setting, path); });
        return settings;
    };
    const std::optional<Settings> wanted = parseConfig(m_git, after.bytes);
    if (!wanted)
        return std::nullopt;
    const Settings present = parseConfig(m_git, before.bytes).value_or(Settings());
    if (risky(*wanted) == risky(present))
        return after;

    const ConfigChange asked{without(risky(present), *wanted), without(risky(*wanted), present)};
    const bool hasMore = without(*wanted, asked.added) != without(present, asked.removed);
    const auto text = hasMore ? editConfig(m_git, after.bytes, asked.added, asked.removed) : before.bytes;
    const auto result = text ? parseConfig(m_git, *text) : std::nullopt;
    if (!result || risky(*result) != risky(present) || (asked.added.empty() && asked.removed.empty()))
        return std::nullopt;
    ConfigChange &held = m_configs[path];
    std::erase_if(held.added, [&](const Setting &earlier) {
        return std::ranges::count(asked.added, earlier.key, &Setting::key) > 0;
    });
    std::ranges::move(without(asked.removed, held.removed), std::back_inserter(held.removed));
    std::ranges::copy(asked.added, std::back_inserter(held.added));
    return Content{Content::Kind::File, after.mode, *text};
}

wire::Judge::Reply Warden::serve(const wire::Judge &request)
{
    const auto &[path, before, after, source] = request;
    if (!m_survey.code().isInArea(path))
        throw std::runtime_error(path + " is not guarded.");
    if (!before && !m_post.throwAway)
        m_newNames.insert(path);
    if (const std::optional<Content> safe =
            isConfig(path) && !m_memory.hasSeen(path, after) ? judgeConfig(request) : std::nullopt) {
        m_files.erase(path);
        return {*safe};
    }
    m_memory.addSeen(path, before);
    if (isHarmless(request) || isMerge(request)) {
        if (before && before.bytes.size() < maxReplacedBytes)
            m_replaced.emplace_front(path, before.bytes);
        m_replaced.resize(std::min(m_replaced.size(), maxReplaced));
        m_files.erase(path);
        return {after};
    }
    m_files[path] = {path, m_survey.code().why(path), before, after};
    if (m_survey.code().isInArea(source))
        m_sources[path] = {source, "it moves to that place", after};
    return {before, true};
}

void Warden::removeStandIns()
{
    for (const std::string &path : m_newNames) {
        if (resolved(path) == path)
            guard::removeStandIn(AT_FDCWD, path);
    }
}

void Warden::addConfigChanges(wire::Held &held, NamedFiles &named)
{
    for (const auto &[path, change] : std::exchange(m_configs, {})) {
        const Content present = guard::contentAt(path).value_or(Content());
        const auto text = editConfig(m_git, present.bytes, change.removed, change.added);
        if (!text || (!present && !m_post.throwAway))
            continue;
        held.files.push_back(
            {path, m_survey.code().why(path), present, {Content::Kind::File, present.mode, *text}});
        const std::string top = m_survey.topOf(parentOf(path));
        for (const Setting &setting : change.added)
            named.addSetting(setting, path, top.empty() ? parentOf(path) : top);
    }
}

// Until now these were ordinary files, so whoever approves must see them too.
void Warden::showNamed(const NamedFiles &named, wire::Held &held)
{
    const auto show = [&](const std::string &path) {
        const Content content = guard::contentAt(path).value_or(Content());
        if (content && !m_survey.code().guards(path) &&
            std::ranges::count(held.files, path, &wire::HeldFile::path) == 0)
            held.files.push_back({path, "the rest makes the host run it", {}, content, true});
    };
    for (const std::string &path : named.paths) {
        show(path);
        layout::walk(*layout::Descriptor(open(path.c_str(), O_PATH | O_CLOEXEC)),
                     [&](const layout::WalkedName &entry) {
                         show(joined(path, entry.path));
                         return true;
                     });
    }
    m_survey.extend(named);
}

wire::Held Warden::serve(const wire::Settle &)
{
    wire::Held held;
    NamedFiles named(m_git, m_post.areas);
    for (auto &[path, file] : std::exchange(m_files, {})) {
        // A guest that was killed has left its own.
        if (!file.before && !m_post.throwAway && resolved(path) == path)
            guard::removeStandIn(AT_FDCWD, path);
        if (file.after.kind == Content::Kind::Link)
            named.addPath(joined(file.after.bytes.starts_with('/') ? "" : parentOf(path), file.after.bytes));
        held.files.push_back(std::move(file));
        if (const auto moved = m_sources.find(path);
            moved != m_sources.end() && guard::contentAt(moved->second.path) == moved->second.before)
            held.files.push_back(moved->second);
    }
    m_sources.clear();
    addConfigChanges(held, named);
    if (!named.patterns.empty() && !m_post.throwAway)
        showNamed(named, held);
    m_history.settle(held);
    return held;
}

wire::Nothing Warden::serve(const wire::Release &request)
{
    for (const wire::HeldFile &file : request.held.files)
        m_memory.addSeen(file.path, file.after);
    for (const Strings &command : request.held.gitCommands) {
        if (!m_git(command))
            throw std::runtime_error("A branch or the index has changed since, or git is at work there.");
    }
    return {};
}

} // namespace paddock::warden
