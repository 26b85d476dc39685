#pragma once

#include "sandbox/layout/Descriptor.h"
#include "sandbox/warden/Checkout.h"
#include "sandbox/warden/Survey.h"

namespace paddock::warden {

// Watches what commands put into repositories. A commit or an index can hold a guarded file that was never
// written to the working tree, and the user's next checkout would put it there.
class History {
public:
    History(const Git &git, const Survey &survey, Memory &memory)
        : m_git(git), m_survey(survey), m_memory(memory)
    {
    }

    // Whether the repository around the path held this content there before commands had a hand in it.
    bool knows(const std::string &path, const Content &content) const;

    // Notes the state of a repository, or of a worktree's part of it, that a command is about to change.
    void touch(const std::string &gitFolder);
    // Takes back the references, index entries and rebase commands that would run new code on the host.
    void settle(wire::Held &held);

private:
    struct Before {
        layout::Descriptor folder; // follows it through renames
        References references;
        Strings index;
        std::string rebaseSteps;

        std::string gitFolder() const;
    };

    const Before *beforeOf(const std::string &gitFolder) const;
    Strings oldTips() const;
    bool isGuarded(const Checkout &checkout, const Version &version) const;
    bool isSuspect(const Version &version) const;
    bool isAccepted(const Checkout &checkout, const Version &version) const;
    bool isDangerous(const Checkout &checkout, const Version &version) const;

    void noteSuspects(const Checkout &checkout, const References &now, const References &moved);
    void takeBackReferences(const Checkout &checkout, const Before &before, const References &moved,
                            wire::Held &held) const;
    void takeBackIndex(const Checkout &checkout, const Before &before, wire::Held &held);
    void takeBackRebaseSteps(const Before &before, wire::Held &held) const;
    void show(const Checkout &checkout, const Version &version, const std::string &where,
              wire::Held &held) const;

    const Git &m_git;
    const Survey &m_survey;
    Memory &m_memory;
    std::vector<Before> m_touched;
};

} // namespace paddock::warden
