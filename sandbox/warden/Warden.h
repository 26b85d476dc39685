#pragma once

#include "sandbox/warden/History.h"

#include <deque>

namespace paddock::warden {

// Decides which changes to guarded files are harmless, and keeps the others for a person. It runs outside the
// sandbox, where no command can reach it or its git, and trusts nothing that the guest says.
class Warden {
public:
    explicit Warden(wire::Appoint post);

    wire::Briefing serve(const wire::Refresh &request);
    wire::Judge::Reply serve(const wire::Judge &request);
    wire::Briefing serve(const wire::Touch &request);
    wire::Vouch::Reply serve(const wire::Vouch &request) const;
    wire::Held serve(const wire::Settle &request);
    // Throws std::runtime_error with the cause.
    wire::Nothing serve(const wire::Release &request);
    // Those that a killed guest has left.
    void removeStandIns();

private:
    // What commands wanted of a configuration file, beyond what it got.
    struct ConfigChange {
        Settings removed;
        Settings added;
    };

    bool isHarmless(const wire::Judge &change) const;
    bool isHarmless(const Setting &setting, const std::string &file) const;
    bool isMerge(const wire::Judge &change) const;
    std::optional<Content> judgeConfig(const wire::Judge &change);
    void addConfigChanges(wire::Held &held, NamedFiles &named);
    void showNamed(const NamedFiles &named, wire::Held &held);

    const wire::Appoint m_post;
    const Git m_git;
    Memory m_memory;
    Survey m_survey;
    History m_history;
    std::map<std::string, wire::HeldFile> m_files;
    std::map<std::string, wire::HeldFile> m_sources; // the removals that complete moves to those
    std::map<std::string, ConfigChange> m_configs;
    std::set<std::string> m_newNames;                           // a stand-in may have any of them
    std::deque<std::pair<std::string, std::string>> m_replaced; // paths and texts, which a stash may hold
};

} // namespace paddock::warden
