#include "sandbox/snapshots/GitState.h"

#include <algorithm>

namespace paddock::snapshots {

namespace {

using scan::joined;

constexpr size_t shortId = 7;
constexpr uint64_t maxTextBytes = 256 << 20;

std::string firstLine(const std::string &text)
{
    return text.substr(0, text.find_first_of("\r\n"));
}

void addLoose(Store &store, const Hash &folder, const std::string &path, WalkLimit &limit, GitState &state)
{
    for (const Entry &entry : entriesOf(store, folder)) {
        const std::string name = joined(path, entry.name);
        limit.step(name);
        if (entry.kind == Kind::Folder)
            addLoose(store, entry.hash, name, limit, state);
        else if (entry.kind == Kind::File && !name.ends_with(".lock"))
            state.references[name] = firstLine(contentOf(store, entry, scan::chunkBytes));
    }
}

std::string shortName(const std::string &name)
{
    if (name.starts_with("refs/tags/"))
        return "tag " + layout::below(name, "refs/tags");
    return name.starts_with("refs/heads/") ? layout::below(name, "refs/heads") : name;
}

std::string shortValue(const std::string &value)
{
    return value.starts_with("ref: ") ? shortName(value.substr(5)) : value.substr(0, shortId);
}

void addMoves(const GitState &before, const GitState &after, const std::string &prefix,
              std::vector<std::string> &moves)
{
    auto names = before.references;
    names.insert(after.references.begin(), after.references.end());
    for (const auto &[name, either] : names) {
        const std::string from = before.valueOf(name);
        const std::string to = after.valueOf(name);
        if (from == to ||
            (name != "HEAD" && !name.starts_with("refs/heads/") && !name.starts_with("refs/tags/")))
            continue;
        moves.push_back(prefix + (name.starts_with("refs/heads/") ? "branch " : "") + shortName(name) + ": " +
                        (from.empty() ? "new at " + shortValue(to)
                         : to.empty() ? "deleted at " + shortValue(from)
                                      : shortValue(from) + " → " + shortValue(to)));
    }
    const auto addStashes = [&](const GitState &has, const GitState &lacks, const char *verb) {
        for (const std::string &line : has.stashes) {
            if (std::ranges::count(lacks.stashes, idOfStash(line), idOfStash) == 0)
                moves.push_back(prefix + "stash: " + verb + line.substr(line.find('\t') + 1));
        }
    };
    addStashes(before, after, "dropped ");
    addStashes(after, before, "new ");
}

void addMovesIn(Store &store, const Hash &before, const Hash &after, const std::string &prefix,
                std::vector<std::string> &moves)
{
    for (const Difference &part : differences(store, before, after)) {
        if (part.name == "HEAD" || part.name == "refs" || part.name == "packed-refs" || part.name == "logs") {
            addMoves(GitState::of(store, before), GitState::of(store, after), prefix, moves);
            break;
        }
    }
    for (const Difference &tree : differences(store, folderOf(entryAt(store, before, "worktrees")),
                                              folderOf(entryAt(store, after, "worktrees"))))
        addMoves(GitState::of(store, folderOf(tree.before)), GitState::of(store, folderOf(tree.after)),
                 prefix + "worktree " + tree.name + ", ", moves);
}

} // namespace

std::string textAt(Store &store, const Hash &folder, std::string_view path)
{
    const MaybeEntry entry = entryAt(store, folder, path);
    return isKind(entry, Kind::File) ? contentOf(store, *entry, maxTextBytes) : "";
}

// "OLD NEW WHO TIME ZONE\tMESSAGE"
std::string idOfStash(const std::string &logLine)
{
    const size_t start = logLine.find(' ') + 1;
    return logLine.substr(start, logLine.find(' ', start) - start);
}

GitState GitState::of(Store &store, const Hash &gitFolder)
{
    GitState state{.stashes = layout::split(textAt(store, gitFolder, "logs/refs/stash"), '\n')};
    for (const std::string &line : layout::split(textAt(store, gitFolder, "packed-refs"), '\n')) {
        if (const size_t space = line.find(" refs/"); space != std::string::npos && !line.starts_with('#'))
            state.references[firstLine(line.substr(space + 1))] = line.substr(0, space);
    }
    WalkLimit limit;
    addLoose(store, folderOf(entryAt(store, gitFolder, "refs")), "refs", limit, state);
    if (const std::string head = textAt(store, gitFolder, "HEAD"); !head.empty())
        state.references["HEAD"] = firstLine(head);
    state.references.erase("refs/stash");
    return state;
}

std::string GitState::valueOf(const std::string &name) const
{
    const auto found = references.find(name);
    return found == references.end() ? "" : found->second;
}

std::vector<std::string> referenceMoves(Store &store, const Hash &before, const Hash &after)
{
    std::vector<std::string> moves;
    forEachChange(store, before, after, GitFolders::AsOneChange,
                  [&](const std::string &path, const MaybeEntry &old, const MaybeEntry &fresh) {
                      if (!scan::isGitName(layout::nameIn(path)) ||
                          (!isKind(old, Kind::Folder) && !isKind(fresh, Kind::Folder)))
                          return;
                      const std::string prefix =
                          layout::parentOf(path).empty() ? "" : layout::parentOf(path) + ", ";
                      if (old && fresh)
                          addMovesIn(store, folderOf(old), folderOf(fresh), prefix, moves);
                      else if (path != layout::outsideGitName)
                          moves.push_back(prefix + (old ? "repository: deleted" : "repository: new"));
                  });
    return moves;
}

} // namespace paddock::snapshots
