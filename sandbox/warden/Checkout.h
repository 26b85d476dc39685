#pragma once

#include "sandbox/layout/Git.h"
#include "sandbox/warden/Memory.h"

#include <map>

namespace paddock::warden {

using References = std::map<std::string, std::string>; // ids by name

// Questions to one repository, or to one linked worktree of it. None changes anything.
class Checkout {
public:
    Checkout(const layout::Git &git, std::string gitFolder, std::string top)
        : gitFolder(std::move(gitFolder)), top(std::move(top)), m_git(git)
    {
    }

    // The innermost one whose working tree holds the path.
    static std::optional<Checkout> around(const layout::Git &git, const std::string &path);

    // With HEAD, and with the older stashes under names that start with "stash@".
    References references() const;
    // Of a symbolic reference; empty for another.
    std::string targetOf(const std::string &reference) const;
    bool isReadable() const;
    // Whether no object is missing behind `tips`, short of `ends`.
    bool isWhole(const wire::Strings &tips, const wire::Strings &ends) const;
    // The lines of `git ls-files --stage`, sorted.
    wire::Strings index() const;
    // The versions that the commits behind `tips` bring, short of those behind `ends`.
    std::set<Version> broughtBy(const wire::Strings &tips, const wire::Strings &ends) const;
    std::set<Version> versionsIn(const std::string &commit, wire::Strings names) const;
    // Of one file, before and after each of its last changes behind `tips`.
    std::set<Version> latestVersions(const std::string &name, const wire::Strings &tips) const;
    // For each "COMMIT:NAME", the file's id or nothing.
    wire::Strings idsOf(const wire::Strings &names) const;
    // Whether a commit behind `tips` holds a file of this name and id.
    bool hasHeld(const Version &version, const wire::Strings &tips) const;

    // As it would be checked out, and as it would be added.
    Content contentOf(const Version &version) const;
    Version versionOf(const std::string &name, const Content &content) const;

    wire::Strings command(wire::Strings arguments) const;

    const std::string gitFolder;
    const std::string top;

private:
    const layout::Git &m_git;
};

// Nothing for an entry in conflict.
std::optional<Version> versionIn(const std::string &indexLine);
wire::Strings tipsOf(const References &references);

} // namespace paddock::warden
