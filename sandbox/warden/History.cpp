#include "sandbox/warden/History.h"

#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/Repository.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <unistd.h>

namespace paddock::warden {

namespace {

using layout::Descriptor;
using layout::joined;
using layout::parentOf;
using Source = Memory::Source;

constexpr const char *rebaseSteps = "rebase-merge/git-rebase-todo";

bool isFetched(const std::string &reference)
{
    return reference.starts_with("refs/remotes/") || reference.starts_with("refs/tags/") ||
           reference.starts_with("refs/prefetch/");
}

// Such a file could make a repository of a folder whose settings were nothing to git until then.
bool completesRepository(const std::string &top, const std::string &name)
{
    for (std::string path = joined(top, name); path.size() > top.size() + 1; path = parentOf(path)) {
        if ((guard::isNamed(path, "refs") || guard::isNamed(path, "objects")) &&
            !layout::smallFile(joined(parentOf(path), "HEAD")).empty() &&
            !guard::isRepository(parentOf(path)))
            return true;
    }
    return layout::nameIn(name) == "HEAD" && !guard::isRepository(parentOf(joined(top, name)));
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

bool History::Before::isWritten(const std::string &part) const
{
    for (std::string path = '/' + part; path.size() > 1; path = parentOf(path)) {
        if (written.contains(path.substr(1)))
            return true;
    }
    const bool isPacked = part.starts_with("refs/") && faccessat(*folder, part.c_str(), F_OK, 0) != 0;
    return written.contains(".") || (part != "index" && written.contains("reftable")) ||
           (isPacked && written.contains("packed-refs"));
}

const History::Before *History::beforeOf(const std::string &gitFolder) const
{
    const auto found = std::ranges::find(m_touched, gitFolder, &Before::gitFolder);
    return found == m_touched.end() ? nullptr : &*found;
}

void History::touch(const std::string &gitFolder, const std::string &part)
{
    if (const auto known = std::ranges::find(m_touched, gitFolder, &Before::gitFolder);
        known != m_touched.end()) {
        known->written.insert(part);
        return;
    }
    Descriptor folder(open(gitFolder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!folder)
        return;
    const Checkout checkout(m_git, gitFolder, m_survey.topOf(gitFolder));
    References references = checkout.references();
    const bool isNew = references.empty() && !checkout.isReadable();
    m_touched.push_back({std::move(folder),
                         std::move(references),
                         checkout.index(),
                         layout::smallFile(joined(gitFolder, rebaseSteps)),
                         layout::smallFile(joined(gitFolder, "shallow")),
                         {isNew ? "." : part}});
    if (const std::string common = layout::pointedTo(gitFolder, "commondir"); !common.empty())
        touch(common, {});
}

// Whether no command could have put it into that history unnoticed. A file that is guarded only where it is
// could come from a repository that was made elsewhere, and then moved or linked above it.
bool History::isWatched(const Checkout &checkout, const Version &version) const
{
    return isGuardedAt(joined(m_survey.workspace(), "\1"), version) ||
           (m_memory.repositories() == Strings{identityOf(checkout.gitFolder)} &&
            layout::isWithin(m_survey.workspace(), checkout.top));
}

bool History::knows(const std::string &path, const Content &content) const
{
    const std::optional<Checkout> checkout = Checkout::around(m_git, path);
    if (!checkout)
        return false;
    const std::string name = layout::below(path, checkout->top);
    const Version version = checkout->versionOf(name, content);
    if (version.id.empty() || isSuspect(version) || !isWatched(*checkout, version))
        return false;

    const Before *own = beforeOf(checkout->gitFolder);
    const auto isThis = [&](const std::string &line) { return line.ends_with(version.id + " 0\t" + name); };
    if (own ? std::ranges::any_of(own->index, isThis) : checkout->idsOf({":0:" + name}).front() == version.id)
        return true;
    return checkout->hasHeld(version, trustedTips(*checkout));
}

Strings History::knownTexts(const std::string &path) const
{
    const std::optional<Checkout> checkout = Checkout::around(m_git, path);
    Strings texts;
    for (const Version &version :
         checkout ? checkout->latestVersions(layout::below(path, checkout->top), trustedTips(*checkout))
                  : std::set<Version>()) {
        if (isWatched(*checkout, version) && (!isSuspect(version) || isAccepted(*checkout, version)))
            texts.push_back(checkout->contentOf(version).bytes);
    }
    return texts;
}

Strings History::trustedTips(const Checkout &checkout) const
{
    const std::string linked = layout::pointedTo(checkout.gitFolder, "commondir");
    const std::string common = linked.empty() ? checkout.gitFolder : linked;
    const Before *before = beforeOf(common);
    if (!before)
        return tipsOf(Checkout(m_git, common, {}).references());
    return before->shallow == layout::smallFile(joined(common, "shallow")) ? tipsOf(before->references)
                                                                           : Strings();
}

// With those of the workspace's own repository, from which a clone or a push may have come.
Strings History::oldTips() const
{
    Strings tips;
    if (const std::string own = m_survey.ownGitFolder(); !own.empty() && !beforeOf(own))
        tips = tipsOf(Checkout(m_git, own, {}).references());
    for (const Before &before : m_touched)
        std::ranges::move(tipsOf(before.references), std::back_inserter(tips));
    return tips;
}

bool History::isGuardedAt(const std::string &top, const Version &version) const
{
    const std::string path = joined(top, version.name);
    const guard::HostCode &code = m_survey.code();
    return !version.isSubmodule() && (code.isForGit(path, top) || code.isForOthers(path, top) ||
                                      (version.isLink() ? code.guardsLink(path) : code.guards(path)));
}

bool History::isGuarded(const Checkout &checkout, const Version &version) const
{
    return isGuardedAt(checkout.top.empty() ? joined(m_survey.workspace(), "\1") : checkout.top, version) ||
           (!checkout.top.empty() && completesRepository(checkout.top, version.name)) ||
           (version.isLink() && m_survey.leadsHome(checkout.contentOf(version).bytes));
}

bool History::isSuspect(const Version &version) const
{
    return std::ranges::any_of(std::array{"100644", "100755", "120000"}, [&](const char *mode) {
        const Version alike{version.name, version.id, mode};
        return m_memory.hasSuspect(alike, Source::Made) || m_memory.hasSuspect(alike, Source::Fetched);
    });
}

// It stands at a guarded path, or has. Nothing gets there without a person.
bool History::isAccepted(const Checkout &checkout, const Version &version) const
{
    const Content content = checkout.contentOf(version);
    const auto standsIn = [&](const std::string &gitFolder) {
        const std::string top = gitFolder.empty() ? "" : m_survey.topOf(gitFolder);
        const std::string path = joined(top, version.name);
        if (top.empty() || (m_survey.code().isInArea(path) && !m_survey.code().guardsLink(path)))
            return m_memory.hasSeen(path, content);
        const Content present = guard::contentAt(path).value_or(Content());
        return m_memory.hasSeen(path, content) ||
               (present.kind == content.kind && present.isProgram() >= content.isProgram() &&
                checkout.versionOf(version.name, present).id == version.id);
    };
    return standsIn(m_survey.ownGitFolder()) || std::ranges::any_of(m_touched, standsIn, &Before::gitFolder);
}

// What came with a fetch is the user's to check out or not, unless the checkout itself would run it, or a
// branch or the index has taken it with nothing to show for that.
bool History::isDangerous(const Checkout &checkout, const Version &version, bool isTaken) const
{
    return m_memory.hasSuspect(version, Source::Made) ||
           (m_memory.hasSuspect(version, Source::Fetched) &&
            (m_survey.code().isForGit(joined(checkout.top, version.name), checkout.top) ||
             (isTaken && !m_memory.hasSuspect(version, Source::Shown))));
}

void History::noteShown(const Checkout &checkout, const wire::Held &held)
{
    for (const wire::HeldFile &file : held.files) {
        if (!file.onlyShown && layout::isWithin(file.path, checkout.top))
            m_memory.addSuspect(checkout.versionOf(layout::below(file.path, checkout.top), file.after),
                                Source::Shown);
    }
}

void History::noteSuspects(const Checkout &checkout, const Before &before, const References &moved,
                           const References &others)
{
    Strings fetched;
    Strings made;
    for (const auto &[name, id] : moved)
        (isFetched(name) || checkout.top.empty() ? fetched : made).push_back(id);
    const auto isNews = [&](const Version &version, const Strings &known) {
        return isGuarded(checkout, version) && !isSuspect(version) && !isAccepted(checkout, version) &&
               !checkout.hasHeld(version, known);
    };
    // A history that has grown deeper is new behind its old ends.
    if (before.shallow != layout::smallFile(joined(checkout.gitFolder, "shallow"))) {
        for (const Version &version : checkout.broughtBy(layout::split(before.shallow, '\n'), {})) {
            if (isNews(version, {}))
                m_memory.addSuspect(version, Source::Fetched);
        }
    }
    if (moved.empty())
        return;
    Strings known = oldTips();
    std::ranges::move(tipsOf(others), std::back_inserter(known));
    for (const Version &version : checkout.broughtBy(fetched, known)) {
        if (isNews(version, known))
            m_memory.addSuspect(version, Source::Fetched);
    }
    std::ranges::copy(known, std::back_inserter(fetched));
    for (const Version &version : checkout.broughtBy(made, fetched)) {
        if (isNews(version, known))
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

// Commands have ended, so a lock that stays in the way of what they wrote is theirs.
bool History::change(const Checkout &checkout, const std::string &name, const Strings &arguments) const
{
    const Strings command = checkout.command(arguments);
    if (m_git(command))
        return true;
    for (const std::string &locked : {name, std::string("HEAD"), std::string("packed-refs")})
        unlink(joined(checkout.gitFolder, locked + ".lock").c_str());
    return m_git(command).has_value();
}

void History::takeBack(const Checkout &checkout, const Before &before, const std::string &name,
                       const std::string &id, wire::Held &held) const
{
    const std::string &stood =
        before.references.contains(name) || checkout.targetOf("HEAD") != name ? name : "HEAD";
    const std::string old = before.references.contains(stood) ? before.references.at(stood) : "";
    // The commits stay within reach under another name, whatever the answer.
    const std::string aside = "refs/held/" + id;
    m_git(checkout.command({"update-ref", aside, id}));
    if (!change(checkout, name,
                old.empty()
                    ? Strings{"update-ref", "--no-deref", "-d", name, id}
                    : Strings{"update-ref", "--no-deref", "-m", "held for approval", name, old, id})) {
        held.files.back().why += "; git could not put " + name + " back, so do not check it out";
        return;
    }
    held.gitCommands.push_back(
        checkout.command({"update-ref", "--no-deref", "-m", "approved", name, id, old}));
    held.gitCommands.push_back(checkout.command({"update-ref", "-d", aside}));
}

void History::takeBackReferences(const Checkout &checkout, const Before &before, const References &moved,
                                 wire::Held &held) const
{
    const auto dangers = [&](bool isTaken) {
        std::set<std::string> names;
        for (const Source source : {Source::Made, Source::Fetched}) {
            for (const Version &version : m_memory.suspects(source)) {
                if (isDangerous(checkout, version, isTaken))
                    names.insert(version.name);
            }
        }
        return Strings(names.begin(), names.end());
    };
    const Strings inBranches = dangers(true);
    const Strings inFetched = dangers(false);
    Strings ends = checkout.idsOf(tipsOf(before.references));
    std::erase(ends, ""); // pruned since
    const bool areWhole = checkout.isWhole(tipsOf(moved), ends);
    for (const auto &[name, id] : moved) {
        if (name.starts_with("stash@") || name.starts_with("refs/held/"))
            continue;
        // A replacement makes one object stand for another, behind every check of ids.
        bool isBad = name.starts_with("refs/replace/") || (!areWhole && !checkout.isWhole({id}, ends));
        if (isBad)
            held.files.push_back({joined(checkout.gitFolder, name),
                                  "git could check out other files than it shows",
                                  {},
                                  {Content::Kind::File, 0644, id + '\n'},
                                  true});
        const Strings &names = isFetched(name) ? inFetched : inBranches;
        const std::set<Version> old =
            checkout.versionsIn(before.references.contains(name) ? before.references.at(name) : "", names);
        for (const Version &version : checkout.versionsIn(id, names)) {
            if (!old.contains(version) && isDangerous(checkout, version, !isFetched(name)) &&
                !isAccepted(checkout, version)) {
                show(checkout, version, name, held);
                isBad = true;
            }
        }
        // A symbolic reference follows its branch back.
        if (const std::string target = isBad ? checkout.targetOf(name) : "";
            isBad && !target.starts_with("refs/heads/") && !target.starts_with("refs/remotes/"))
            takeBack(checkout, before, name, id, held);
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
        if (!isDangerous(checkout, *version, true))
            continue;
        const auto entry = [](const Version &wanted) {
            return Strings{"update-index", "--add", "--cacheinfo", wanted.mode, wanted.id, wanted.name};
        };
        const auto old = std::ranges::find_if(
            before.index, [&](const std::string &other) { return other.ends_with(" 0\t" + version->name); });
        change(checkout, "index",
               old == before.index.end() ? Strings{"update-index", "--force-remove", "--", version->name}
                                         : entry(*versionIn(*old)));
        held.gitCommands.push_back(checkout.command(entry(*version)));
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

// Takes them out of `now`, which keeps the old ones and the user's.
References History::movedByCommands(const Checkout &checkout, const Before &before, References &now) const
{
    const std::string linked = layout::pointedTo(checkout.gitFolder, "commondir");
    const Before *common = linked.empty() ? &before : beforeOf(linked);
    References changed;
    std::ranges::set_difference(now, before.references, std::inserter(changed, changed.end()));
    // By id, since a symbolic reference moves unwritten.
    std::set<std::string> ids;
    for (const auto &[name, id] : changed) {
        if (name == "HEAD" ? before.isWritten(name)
                           : !common || common->isWritten(name.starts_with("stash@") ? "logs" : name))
            ids.insert(id);
    }
    std::erase_if(changed, [&](const auto &reference) { return !ids.contains(reference.second); });
    std::erase_if(now, [&](const auto &reference) { return changed.contains(reference.first); });
    return changed;
}

void History::settle(wire::Held &held)
{
    for (const Before &before : m_touched) {
        if (const std::string top = m_survey.topOf(before.gitFolder()); !top.empty())
            noteShown(Checkout(m_git, before.gitFolder(), top), held);
    }
    std::set<std::string> broken;
    for (const Before &before : m_touched) {
        const Checkout checkout(m_git, before.gitFolder(), m_survey.topOf(before.gitFolder()));
        References others = checkout.references();
        if (others.empty() && layout::isFolder(checkout.gitFolder) && !checkout.isReadable())
            broken.insert(checkout.gitFolder);
        References moved = movedByCommands(checkout, before, others);
        noteSuspects(checkout, before, moved, others);
        if (checkout.top.empty() && layout::namesIn(joined(checkout.gitFolder, "worktrees")).empty())
            continue;
        // Its branches are the common folder's.
        if (!layout::pointedTo(checkout.gitFolder, "commondir").empty())
            std::erase_if(moved, [](const auto &reference) { return reference.first != "HEAD"; });
        takeBackReferences(checkout, before, moved, held);
        if (before.isWritten("index"))
            takeBackIndex(checkout, before, held);
        takeBackRebaseSteps(before, held);
    }
    // One that git cannot read now is looked at when it can.
    std::erase_if(m_touched, [&](const Before &before) { return !broken.contains(before.gitFolder()); });
}

} // namespace paddock::warden
