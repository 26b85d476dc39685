#include "sandbox/warden/History.h"

#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/Repository.h"

#include <algorithm>
#include <fcntl.h>

namespace paddock::warden {

namespace {

using layout::Descriptor;
using layout::joined;
using layout::parentOf;
using Source = Memory::Source;

constexpr const char *rebaseSteps = "rebase-merge/git-rebase-todo";
constexpr std::string_view submoduleMode = "160000";

bool isFetched(const std::string &reference)
{
    return reference.starts_with("refs/remotes/") || reference.starts_with("refs/tags/") ||
           reference.starts_with("refs/prefetch/");
}

bool runsCommand(const std::string &step)
{
    const std::string word = step.substr(std::min(step.find_first_not_of(" \t"), step.size()), 4);
    return word == "exec" || word.starts_with("x ") || word.starts_with("x\t");
}

} // namespace

std::string History::Before::gitFolder() const
{
    return layout::linkTarget(AT_FDCWD, layout::pathOf(*folder));
}

const History::Before *History::beforeOf(const std::string &gitFolder) const
{
    const auto found = std::ranges::find(m_touched, gitFolder, &Before::gitFolder);
    return found == m_touched.end() ? nullptr : &*found;
}

void History::touch(const std::string &gitFolder)
{
    Descriptor folder(open(gitFolder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!folder || beforeOf(gitFolder))
        return;
    const Checkout checkout(m_git, gitFolder, m_survey.topOf(gitFolder));
    m_touched.push_back({std::move(folder), checkout.references(), checkout.index(),
                         layout::smallFile(joined(gitFolder, rebaseSteps))});
    if (const std::string common = layout::pointedTo(gitFolder, "commondir"); !common.empty())
        touch(common);
}

bool History::knows(const std::string &path, const Content &content) const
{
    const Strings found =
        m_git.lines({"-C", parentOf(path), "rev-parse", "--show-toplevel", "--absolute-git-dir"});
    if (found.size() != 2 || !layout::isWithin(path, found[0]))
        return false;
    const Checkout checkout(m_git, found[1], found[0]);
    const std::string name = layout::below(path, checkout.top);
    const Version version{name, checkout.idOf(name, content)};
    if (version.id.empty() || isSuspect(version))
        return false;

    const Before *own = beforeOf(checkout.gitFolder);
    const Before *common = beforeOf(layout::pointedTo(checkout.gitFolder, "commondir"));
    const auto isThis = [&](const std::string &line) { return line.ends_with(version.id + " 0\t" + name); };
    if (own ? std::ranges::any_of(own->index, isThis) : checkout.idsOf({":0:" + name}).front() == version.id)
        return true;
    return checkout.hasHeld(version, tipsOf(common ? common->references
                                            : own  ? own->references
                                                   : checkout.references()));
}

Strings History::oldTips() const
{
    Strings tips;
    for (const Before &before : m_touched)
        std::ranges::move(tipsOf(before.references), std::back_inserter(tips));
    return tips;
}

bool History::isGuarded(const Checkout &checkout, const Version &version) const
{
    const std::string path = joined(checkout.top, version.name);
    const guard::HostCode &code = m_survey.code();
    return version.mode != submoduleMode &&
           (code.isForGit(path, checkout.top) || code.isForOthers(path, checkout.top) ||
            (version.mode == "120000" && code.guardsLink(path)));
}

bool History::isSuspect(const Version &version) const
{
    const auto isThis = [&](const Version &other) {
        return other.name == version.name && other.id == version.id;
    };
    return std::ranges::any_of(m_memory.suspects(Source::Made), isThis) ||
           std::ranges::any_of(m_memory.suspects(Source::Fetched), isThis);
}

// It is in a working tree, or has been. Nothing gets there without a person.
bool History::isAccepted(const Checkout &checkout, const Version &version) const
{
    const Content content = checkout.contentOf(version);
    return std::ranges::any_of(m_touched, [&](const Before &before) {
        const std::string path = joined(m_survey.topOf(before.gitFolder()), version.name);
        const Content present = guard::contentAt(path).value_or(Content());
        return m_memory.hasSeen(path, content) ||
               (present.kind == content.kind && checkout.idOf(version.name, present) == version.id);
    });
}

// What came with a fetch is the user's to check out or not, unless the checkout itself would run it.
bool History::isDangerous(const Checkout &checkout, const Version &version) const
{
    return m_memory.suspects(Source::Made).contains(version) ||
           (m_survey.code().isForGit(joined(checkout.top, version.name), checkout.top) &&
            m_memory.suspects(Source::Fetched).contains(version));
}

void History::noteSuspects(const Checkout &checkout, const References &now, const References &moved)
{
    Strings fetched;
    Strings made;
    for (const auto &[name, id] : moved)
        (isFetched(name) ? fetched : made).push_back(id);
    const Strings tips = oldTips();
    for (const Version &version : checkout.broughtBy(fetched, tips)) {
        if (isGuarded(checkout, version) && !checkout.hasHeld(version, tips))
            m_memory.addSuspect(version, Source::Fetched);
    }
    Strings ends = tips;
    for (const auto &[name, id] : now) {
        if (isFetched(name))
            ends.push_back(id);
    }
    for (const Version &version : checkout.broughtBy(made, ends)) {
        if (isGuarded(checkout, version) && !isSuspect(version) && !isAccepted(checkout, version) &&
            !checkout.hasHeld(version, tips))
            m_memory.addSuspect(version, Source::Made);
    }
}

void History::show(const Checkout &checkout, const Version &version, const std::string &where,
                   wire::Held &held) const
{
    const std::string path = joined(checkout.top, version.name);
    const Content content = checkout.contentOf(version);
    const bool isShown = std::ranges::any_of(held.files, [&](const wire::HeldFile &file) {
        return file.path == path && file.after.bytes == content.bytes;
    });
    if (!isShown)
        held.files.push_back({path,
                              "it is in " + where + ", and once checked out " + m_survey.code().why(path),
                              guard::contentAt(path).value_or(Content()), content, true});
}

void History::takeBackReferences(const Checkout &checkout, const Before &before, const References &moved,
                                 wire::Held &held) const
{
    std::vector<Version> dangers;
    for (const Source source : {Source::Made, Source::Fetched})
        std::ranges::copy_if(m_memory.suspects(source), std::back_inserter(dangers),
                             [&](const Version &version) { return isDangerous(checkout, version); });
    const auto oldId = [&](const std::string &name) {
        return before.references.contains(name) ? before.references.at(name) : "";
    };
    for (const auto &[name, id] : moved) {
        // A replacement makes one object stand for another, behind every check of ids.
        const bool replaces = name.starts_with("refs/replace/");
        bool isBad = replaces;
        for (const Version &version : name.starts_with("stash@") ? std::vector<Version>() : dangers) {
            const Strings ids = checkout.idsOf({id + ':' + version.name, oldId(name) + "^0:" + version.name});
            if (ids[0] == version.id && ids[1] != version.id && !isAccepted(checkout, version)) {
                show(checkout, version, name, held);
                isBad = true;
            }
        }
        if (!isBad || name.starts_with("refs/held/") ||
            m_git(checkout.command({"symbolic-ref", "--quiet", name})))
            continue;
        if (replaces)
            held.files.push_back({joined(checkout.gitFolder, name),
                                  "git would check out other files than it shows",
                                  {},
                                  {Content::Kind::File, 0644, id + '\n'},
                                  true});
        const bool isCurrent = m_git(checkout.command({"symbolic-ref", "--quiet", "HEAD"})) == name + '\n';
        const std::string old = oldId(oldId(name).empty() && isCurrent ? "HEAD" : name);
        // The commits stay within reach under another name, whatever the answer.
        const std::string aside = "refs/held/" + id;
        m_git(checkout.command({"update-ref", aside, id}));
        m_git(checkout.command(
            old.empty() ? Strings{"update-ref", "--no-deref", "-d", name, id}
                        : Strings{"update-ref", "--no-deref", "-m", "held for approval", name, old, id}));
        held.gitCommands.push_back(
            checkout.command({"update-ref", "--no-deref", "-m", "approved", name, id, old}));
        held.gitCommands.push_back(checkout.command({"update-ref", "-d", aside}));
    }
}

void History::takeBackIndex(const Checkout &checkout, const Before &before, wire::Held &held)
{
    Strings added;
    std::ranges::set_difference(checkout.index(), before.index, std::back_inserter(added));
    for (const std::string &line : added) {
        const std::optional<Version> version = versionIn(line);
        if (!version || !isGuarded(checkout, *version) || isAccepted(checkout, *version))
            continue;
        if (!isSuspect(*version) && !checkout.hasHeld(*version, oldTips()))
            m_memory.addSuspect(*version, Source::Made);
        if (!isDangerous(checkout, *version))
            continue;
        const auto entry = [&](const Version &wanted) {
            return checkout.command(
                {"update-index", "--add", "--cacheinfo", wanted.mode, wanted.id, wanted.name});
        };
        const auto old = std::ranges::find_if(
            before.index, [&](const std::string &other) { return other.ends_with(" 0\t" + version->name); });
        m_git(old == before.index.end()
                  ? checkout.command({"update-index", "--force-remove", "--", version->name})
                  : entry(*versionIn(*old)));
        held.gitCommands.push_back(entry(*version));
        show(checkout, *version, "the index", held);
    }
}

// A rebase runs its commands in the sandbox, but one that stopped would run the rest for whoever goes on.
void History::takeBackRebaseSteps(const Before &before, wire::Held &held) const
{
    const Descriptor folder(
        openat(*before.folder, "rebase-merge", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    const Content wanted = guard::contentAt(*folder, "git-rebase-todo").value_or(Content());
    const Strings earlier = layout::split(before.rebaseSteps, '\n');
    Content safe{wanted.kind, wanted.mode};
    bool runsNew = false;
    for (const std::string &step : layout::split(wanted.bytes, '\n')) {
        if (runsCommand(step) && std::ranges::count(earlier, step) == 0)
            runsNew = true;
        else
            safe.bytes += step + '\n';
    }
    if (runsNew && guard::place(*folder, "git-rebase-todo", safe))
        held.files.push_back(
            {joined(before.gitFolder(), rebaseSteps), "`git rebase --continue` runs it", safe, wanted});
}

void History::settle(wire::Held &held)
{
    for (const Before &before : m_touched) {
        const Checkout checkout(m_git, before.gitFolder(), m_survey.topOf(before.gitFolder()));
        const bool isLinked = !layout::pointedTo(checkout.gitFolder, "commondir").empty();
        if (checkout.top.empty() && layout::namesIn(joined(checkout.gitFolder, "worktrees")).empty())
            continue;
        const References now = checkout.references();
        References moved;
        std::ranges::set_difference(now, before.references, std::inserter(moved, moved.end()));
        std::erase_if(moved, [&](const auto &reference) { return isLinked && reference.first != "HEAD"; });
        noteSuspects(checkout, now, moved);
        takeBackReferences(checkout, before, moved, held);
        takeBackIndex(checkout, before, held);
        takeBackRebaseSteps(before, held);
    }
    m_touched.clear();
}

} // namespace paddock::warden
