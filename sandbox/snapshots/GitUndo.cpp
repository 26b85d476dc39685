#include "sandbox/snapshots/GitUndo.h"

#include "sandbox/layout/GitIndex.h"
#include "sandbox/snapshots/GitState.h"
#include "sandbox/snapshots/TextDiff.h"

#include <QCryptographicHash>
#include <algorithm>

namespace paddock::snapshots {

namespace {

using layout::GitIndex;
using scan::joined;

constexpr uint16_t fileMode = 0644;

// For each path, its entries of all stages.
using Staged = std::map<std::string, std::vector<GitIndex::Entry>>;

Staged stagedIn(const GitIndex &index)
{
    Staged staged;
    for (const GitIndex::Entry &entry : index.entries)
        staged[entry.path].push_back(entry);
    return staged;
}

bool stagesAlike(const Staged &left, const Staged &right, const std::string &path)
{
    const auto one = left.find(path);
    const auto other = right.find(path);
    if (one == left.end() || other == right.end())
        return one == left.end() && other == right.end();
    return std::ranges::equal(one->second, other->second, {}, &GitIndex::Entry::meaning,
                              &GitIndex::Entry::meaning);
}

// Git allows no file with the name of a folder, among references or in the index.
bool clashes(const auto &names, const std::string &name)
{
    for (std::string above = layout::parentOf(name); !above.empty(); above = layout::parentOf(above)) {
        if (names.contains(above))
            return true;
    }
    const auto next = names.lower_bound(name + '/');
    return next != names.end() && next->first.starts_with(name + '/');
}

uint64_t timeOfStash(const std::string &line)
{
    return std::strtoull(&line[std::min(line.find("> ") + 1, line.size())], nullptr, 10);
}

class Undoer {
public:
    Undoer(Store &store, std::string path, const std::array<Hash, 3> &folders,
           std::vector<Conflict> &conflicts)
        : m_store(store),
          m_path(std::move(path)),
          m_before(folders[0]),
          m_after(folders[1]),
          m_result(folders[2]),
          m_conflicts(conflicts)
    {
    }

    Entry run()
    {
        const bool keepsHead = undoReferences();
        for (const Difference &part : differences(m_store, m_after, m_before)) {
            const std::string &name = part.name;
            if (name == "objects" || name == "lfs" || name == "logs" || name == "refs")
                addMissing(name, part.before, part.after);
            else if (name == "index" && !keepsHead)
                undoIndex();
            else if (name == "modules" || name == "worktrees")
                undoInner(name);
            else if (name != "HEAD" && name != "packed-refs" && name != "index" && !name.ends_with(".lock"))
                undoFile(name, part.before, part.after);
        }
        return listingOf(m_store, m_result).write(m_store);
    }

private:
    MaybeEntry present(const std::string &path) { return entryAt(m_store, m_result, path); }
    void put(const std::string &path, const MaybeEntry &entry)
    {
        m_result = withEntry(m_store, m_result, path, entry);
    }
    void putText(const std::string &path, const std::string &text)
    {
        put(path, text.empty() ? MaybeEntry() : storeContent(m_store, text, fileMode));
    }

    // A reference's value lies in a file of its own, or else in packed-refs.
    void setReference(const std::string &name, const std::string &value)
    {
        putText(name, value.empty() ? "" : value + '\n');
        if (!value.empty())
            return;
        std::string kept;
        bool isDropped = false;
        const std::string packed = textAt(m_store, m_result, "packed-refs");
        for (const std::string &line : layout::split(packed, '\n')) {
            isDropped = line.starts_with('^') ? isDropped : line.ends_with(' ' + name);
            kept += isDropped ? "" : line + '\n';
        }
        if (kept != packed)
            putText("packed-refs", kept);
    }

    // The undo of a later step may have made it already, at `left`.
    void keepBeside(GitState &now, const std::string &name, const std::string &value, const std::string &left)
    {
        std::string aside = name.starts_with("refs/") ? name + "-before-undo" : "refs/heads/before-undo";
        if (const std::string taken = now.valueOf(aside);
            (!taken.empty() && taken != left && taken != value) || clashes(now.references, aside))
            aside = "refs/heads/before-undo-" + value;
        setReference(aside, now.references[aside] = value);
        m_conflicts.push_back(
            {joined(m_path, name),
             "It has moved again since, and stays. Where it was before is now " + aside + '.'});
    }

    // True if HEAD names another commit than the agent left it at, so that the index is the user's.
    bool undoReferences()
    {
        const GitState before = GitState::of(m_store, m_before);
        const GitState after = GitState::of(m_store, m_after);
        GitState now = GitState::of(m_store, m_result);
        const std::string head = now.valueOf("HEAD");
        const std::string branch = head.starts_with("ref: ") ? head.substr(5) : "HEAD";
        const bool keepsHead =
            !head.empty() && (head != after.valueOf("HEAD") || now.valueOf(branch) != after.valueOf(branch));
        if (before == after)
            return keepsHead;

        for (const auto &[name, value] : after.references) {
            // What was fetched is the remote's state, which no undo changes.
            if (!before.references.contains(name) && now.valueOf(name) == value &&
                !name.starts_with("refs/remotes/") && !(keepsHead && name == branch)) {
                setReference(name, "");
                now.references.erase(name);
            }
        }
        for (const auto &[name, value] : before.references) {
            const std::string left = after.valueOf(name);
            if (value == left || value == now.valueOf(name) ||
                (name.starts_with("refs/remotes/") && !left.empty()))
                continue;
            if (now.valueOf(name) == left && !(name == "HEAD" && keepsHead) && !clashes(now.references, name))
                setReference(name, now.references[name] = value);
            else if (!value.starts_with("ref: ") && !name.starts_with("refs/remotes/"))
                keepBeside(now, name, value, left);
            else if (name == "HEAD")
                m_conflicts.push_back(
                    {joined(m_path, name),
                     "The agent left " + value.substr(5) +
                         ", but HEAD has moved again since, and stays. The files that differ between the "
                         "branches were put back all the same, so look at `git status` before you commit."});
        }
        undoStashes(before.stashes, after.stashes, now.stashes);
        return keepsHead;
    }

    void undoStashes(const std::vector<std::string> &before, const std::vector<std::string> &after,
                     const std::vector<std::string> &now)
    {
        const auto has = [](const std::vector<std::string> &lines, const std::string &line) {
            return std::ranges::count(lines, idOfStash(line), idOfStash) > 0;
        };
        std::vector<std::string> lines;
        std::ranges::copy_if(before, std::back_inserter(lines),
                             [&](const std::string &line) { return has(now, line) || !has(after, line); });
        std::ranges::copy_if(now, std::back_inserter(lines), [&](const std::string &line) {
            return !has(before, line) && !has(after, line);
        });
        // By their times, and else in this order.
        std::multimap<uint64_t, std::string> byTime;
        for (const std::string &line : std::exchange(lines, {}))
            byTime.emplace(timeOfStash(line), line);
        for (const auto &[time, line] : byTime)
            lines.push_back(line);
        if (std::ranges::equal(lines, now, {}, idOfStash, idOfStash))
            return;
        std::string log;
        for (const std::string &line : lines)
            log += line + '\n';
        putText("logs/refs/stash", log);
        setReference("refs/stash", lines.empty() ? "" : idOfStash(lines.back()));
    }

    // What is put back may need what a gc has removed. Of references, this only brings back their folders.
    void addMissing(const std::string &path, const MaybeEntry &after, const MaybeEntry &before)
    {
        m_limit.step(path);
        if (!before || before->kind == Kind::LeftOut || path == "logs/refs/stash" ||
            path == "objects/info/commit-graphs")
            return;
        const bool isMissing = !present(path);
        if (before->kind != Kind::Folder) {
            if (isMissing && !after && !path.starts_with("refs/") && !path.ends_with("multi-pack-index"))
                put(path, before);
            return;
        }
        if (isMissing && path == "refs")
            put(path,
                Entry{.kind = Kind::Folder, .mode = before->mode, .hash = m_store.put(scan::emptyPage)});
        else if (isMissing && !after && !path.starts_with("refs/") && !path.starts_with("logs"))
            return put(path, before);
        if (isKind(present(path), Kind::File))
            return;
        for (const Difference &inner : differences(m_store, folderOf(after), before->hash))
            addMissing(joined(path, inner.name), inner.before, inner.after);
    }

    void undoIndex()
    {
        const auto read = [&](const Hash &folder) {
            const std::string bytes = textAt(m_store, folder, "index");
            return bytes.empty() ? std::optional(GitIndex()) : GitIndex::parse(bytes);
        };
        const std::array sides{read(m_before), read(m_after), read(m_result)};
        if (std::ranges::any_of(sides, [](const auto &side) { return !side || side->isPartial; }))
            return undoFile("index", entryAt(m_store, m_after, "index"), entryAt(m_store, m_before, "index"));
        const Staged before = stagedIn(*sides[0]);
        const Staged after = stagedIn(*sides[1]);
        Staged now = stagedIn(*sides[2]);
        bool changed = std::erase_if(now, [&, then = now](const auto &entry) {
                           return !before.contains(entry.first) && stagesAlike(then, after, entry.first);
                       }) > 0;
        for (const auto &[path, entries] : before) {
            if (!stagesAlike(before, after, path) && stagesAlike(now, after, path) && !clashes(now, path)) {
                now[path] = entries;
                changed = true;
            }
        }
        if (!changed)
            return;
        GitIndex index;
        for (auto &[path, entries] : now)
            std::ranges::move(entries, std::back_inserter(index.entries));
        const bool isSha256 = std::max(sides[0]->idBytes, sides[1]->idBytes) == sizeof(Hash);
        const QByteArray bytes = QByteArray::fromStdString(index.bytes());
        putText("index", (bytes + QCryptographicHash::hash(bytes, isSha256 ? QCryptographicHash::Sha256
                                                                           : QCryptographicHash::Sha1))
                             .toStdString());
    }

    // Those of submodules and linked worktrees. A submodule's name can have slashes.
    void undoInner(const std::string &path)
    {
        m_limit.step(path);
        const Hash before = folderOf(entryAt(m_store, m_before, path));
        const Hash after = folderOf(entryAt(m_store, m_after, path));
        for (const Difference &inner : differences(m_store, before, after)) {
            const std::string name = joined(path, inner.name);
            if (entryAt(m_store, folderOf(inner.before), "HEAD") ||
                entryAt(m_store, folderOf(inner.after), "HEAD"))
                put(name, undoInGitFolder(m_store, joined(m_path, name), inner.before, inner.after,
                                          present(name), m_conflicts));
            else
                undoInner(name);
        }
    }

    // Git could not read conflict markers, so what was changed again stays.
    void undoFile(const std::string &path, const MaybeEntry &after, const MaybeEntry &before)
    {
        m_limit.step(path);
        const MaybeEntry now = present(path);
        if (isKind(now, Kind::LeftOut) || isKind(before, Kind::LeftOut) || areSame(now, before))
            return;
        if (areSame(now, after))
            return put(path, before);
        if (path == "hooks" || path == "info") {
            for (const Difference &inner : differences(m_store, folderOf(after), folderOf(before)))
                undoFile(joined(path, inner.name), inner.before, inner.after);
        } else if (path == "config" || path == "index" || path == "reftable") {
            const auto bytes = [&](const Hash &folder) {
                return QByteArray::fromStdString(textAt(m_store, folder, path));
            };
            const auto merged = path == "config"
                                    ? mergeText(bytes(m_after), bytes(m_result), bytes(m_before), "", "")
                                    : std::nullopt;
            if (merged && merged->clean)
                put(path, storeContent(m_store, merged->bytes.toStdString(), now ? now->mode : fileMode));
            else
                m_conflicts.push_back(
                    {joined(m_path, path), "It has changed again since, and stays as it is."});
        }
    }

    Store &m_store;
    const std::string m_path;
    const Hash m_before;
    const Hash m_after;
    Hash m_result;
    std::vector<Conflict> &m_conflicts;
    WalkLimit m_limit;
};

bool stagesAlike(Store &store, const Hash &left, const Hash &right)
{
    const auto entries = [&](const Hash &folder) {
        return GitIndex::parse(textAt(store, folder, "index")).value_or(GitIndex()).entries;
    };
    return std::ranges::equal(entries(left), entries(right), {}, &GitIndex::Entry::meaning,
                              &GitIndex::Entry::meaning);
}

} // namespace

MaybeEntry undoInGitFolder(Store &store, const std::string &path, const MaybeEntry &before,
                           const MaybeEntry &after, const MaybeEntry &present,
                           std::vector<Conflict> &conflicts)
{
    if (!isKind(present, Kind::Folder))
        return areSame(present, after) ? before : present;
    if (!isKind(before, Kind::Folder)) {
        if (GitState::of(store, present->hash) == GitState::of(store, folderOf(after)) &&
            stagesAlike(store, present->hash, folderOf(after)))
            return before;
        conflicts.push_back({path, "The agent made this repository, but it has been used since. It stays."});
        return present;
    }
    Entry folder = Undoer(store, path, {before->hash, folderOf(after), present->hash}, conflicts).run();
    folder.takeLooksOf(*present);
    return folder;
}

} // namespace paddock::snapshots
