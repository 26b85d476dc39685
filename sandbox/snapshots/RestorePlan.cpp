#include "sandbox/snapshots/RestorePlan.h"

#include <algorithm>

namespace paddock::snapshots {

namespace {

// What a restore may do at a path and beneath it.
enum class Reach { PassThrough, Everything, OnlyMissing };

class Planner {
public:
    Planner(Store &store, const RestoreScope &scope) : m_store(store), m_scope(scope) {}

    RestorePlan run(const Hash &present, const Hash &target)
    {
        m_plan.result =
            planFolder({}, present, target, m_scope.paths.empty() ? Reach::Everything : Reach::PassThrough)
                .hash;
        return std::move(m_plan);
    }

private:
    Entry planFolder(const std::string &path, const Hash &present, const Hash &target, Reach reach)
    {
        scan::Listing listing = listingOf(m_store, present);
        for (const Difference &difference : differences(m_store, present, target)) {
            const std::string inner = scan::joined(path, difference.name);
            const std::optional<Reach> innerReach = reachAt(inner, difference, reach);
            if (!innerReach)
                continue;
            m_limit.step(inner);
            if (MaybeEntry entry = planEntry(inner, difference.before, difference.after, *innerReach)) {
                entry->name = difference.name;
                listing.set(std::move(*entry));
            } else {
                listing.remove(difference.name);
            }
        }
        return listing.write(m_store);
    }

    std::optional<Reach> reachAt(const std::string &path, const Difference &difference, Reach outer)
    {
        // Other worktrees depend on it. Only an undo goes there.
        if (path == layout::outsideGitName)
            return std::nullopt;
        if (outer == Reach::PassThrough) {
            if (std::ranges::count(m_scope.paths, path) > 0)
                return Reach::Everything;
            const bool leadsOn = std::ranges::any_of(
                m_scope.paths, [&](const std::string &chosen) { return chosen.starts_with(path + '/'); });
            return leadsOn ? std::optional(Reach::PassThrough) : std::nullopt;
        }
        if (difference.name != gitName || !isKind(difference.before, Kind::Folder) || m_scope.includeGit)
            return outer;
        // `rm -rf` in a sandbox can leave a repository's protected files, and so a folder that is none any
        // more.
        const bool isRepository =
            std::ranges::all_of(std::array{"HEAD", "objects", "refs"}, [&](const char *name) {
                return entryAt(m_store, difference.before->hash, name).has_value();
            });
        return isRepository ? std::nullopt : std::optional(Reach::OnlyMissing);
    }

    MaybeEntry planEntry(const std::string &path, const MaybeEntry &present, const MaybeEntry &target,
                         Reach reach)
    {
        if (isKind(present, Kind::LeftOut) || isKind(target, Kind::LeftOut)) {
            noteLeftOut(path, present, target);
            return present;
        }
        const bool isFolder = isKind(present, Kind::Folder);
        const bool wantsFolder = isKind(target, Kind::Folder);
        if (reach == Reach::OnlyMissing && present && !(isFolder && wantsFolder))
            return present;
        if (!isFolder && !wantsFolder)
            return reach == Reach::PassThrough ? present : target;

        Entry folder = planFolder(path, folderOf(present), folderOf(target), reach);
        folder.takeLooksOf(isFolder && (reach != Reach::Everything || !wantsFolder) ? *present : *target);
        if (reach == Reach::PassThrough && !isFolder && isEmptyFolder(folder.hash))
            return present;
        if (wantsFolder || reach == Reach::PassThrough)
            return folder;
        if (isEmptyFolder(folder.hash) || holdsOnlyPythonCache(m_store, folder))
            return target;
        if (target)
            m_plan.blocked.push_back(path);
        return folder;
    }

    void noteLeftOut(const std::string &path, const MaybeEntry &present, const MaybeEntry &target)
    {
        // Snapshots of format 1 left out the folders of dependencies.
        if (!isKind(present, Kind::LeftOut) && target->reason != scan::Reason::DataFolder &&
            target->name != scan::pythonCacheName &&
            !(target->reason == scan::Reason::Named && isKind(present, Kind::Folder)))
            m_plan.lost.push_back(path);
        if (!target || target->kind == Kind::LeftOut)
            return;
        m_plan.blocked.push_back(path);
        if (present->reason == scan::Reason::TooLarge || present->reason == scan::Reason::Cache)
            m_plan.uncaptured.push_back(path);
        if (present->reason == scan::Reason::Unreadable && target->kind != Kind::Link)
            m_plan.unreadable.emplace_back(path, target->mode);
    }

    Store &m_store;
    const RestoreScope &m_scope;
    RestorePlan m_plan;
    WalkLimit m_limit;
};

} // namespace

RestorePlan planRestore(Store &store, const Hash &present, const Hash &target, const RestoreScope &scope)
{
    return Planner(store, scope).run(present, target);
}

} // namespace paddock::snapshots
