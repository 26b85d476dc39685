#pragma once

#include "sandbox/guard/HostCode.h"
#include "sandbox/warden/Memory.h"
#include "sandbox/warden/NamedFiles.h"
#include "sandbox/warden/PersonalSettings.h"

#include <chrono>
#include <map>

namespace paddock::warden {

// Tells a git folder from one that was moved into its place.
std::string identityOf(const std::string &gitFolder);

// Keeps up with the repositories in and around the areas: what they make the host run, and which of the
// user's settings hold in each.
class Survey {
public:
    Survey(const wire::Appoint &post, const Git &git, Memory &memory);

    // Costs a few stat calls unless something has changed.
    void refresh();
    // For one that a command has just made.
    void addRepository(const std::string &top);
    void extend(const NamedFiles &named);

    // Of its working tree; empty for a bare repository.
    std::string topOf(const std::string &gitFolder) const;
    // Of the innermost repository around the workspace, if there is one.
    std::string ownGitFolder() const { return own().gitFolder; }
    // The private home is not guarded, and any way to it on the host has to spell its name.
    bool leadsHome(const std::string &text) const;
    // Empty unless it is newer than that serial.
    wire::Briefing briefingAfter(uint64_t serial) const;
    const std::string &workspace() const { return m_post.areas.front(); }
    const guard::HostCode &code() const { return m_code; }

private:
    using Clock = std::chrono::steady_clock;
    using Stamps = std::map<std::string, std::array<int64_t, 3>>;

    struct Folder {
        std::string gitFolder; // both empty unless it is the top of a working tree
        std::string commonFolder;
        PersonalSettings personal;
        Stamps stamps;
    };

    void walk();
    void addNamed(const NamedFiles &named);
    void followLinks();
    void examine(const std::string &top);
    void compose();
    const Folder &own() const;
    Strings keptPatterns() const;
    Strings unreadableTargets() const;
    std::string unreadableToIgnore(const std::string &top) const;
    std::vector<wire::NamedFile> gitFiles() const;

    const wire::Appoint &m_post;
    const Git &m_git;
    Memory &m_memory;
    std::map<std::string, Folder> m_folders; // the workspace, and each repository
    Strings m_links;
    Clock::time_point m_nextWalk;
    wire::Briefing m_briefing;
    guard::HostCode m_code;
};

} // namespace paddock::warden
