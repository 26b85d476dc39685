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

    // The latest texts that it held there, from before commands had a hand in it.
    Strings knownTexts(const std::string &path) const;

    // Notes the state of a repository, or of a worktree's part of it, that a command is about to change.
    void touch(const std::string &gitFolder, const std::string &part);
    // Takes back the references, index entries and rebase commands that would run new code on the host.
    void settle(wire::Held &held);

private:
    struct Before {
        layout::Descriptor folder; // follows it through renames
        References references;
        Strings index;
        std::string rebaseSteps;
        std::string shallow;
        std::set<std::string> written; // by commands; the user may be at work there too

        std::string gitFolder() const;
        bool isWritten(const std::string &part) const;
    };

    const Before *beforeOf(const std::string &gitFolder) const;
    References movedByCommands(const Checkout &checkout, const Before &before, References &now) const;
    Strings trustedTips(const Checkout &checkout) const;
    Strings oldTips() const;
    bool isWatched(const Checkout &checkout, const Version &version) const;
    bool isGuardedAt(const std::string &top, const Version &version) const;
    bool isGuarded(const Checkout &checkout, const Version &version) const;
    bool isSuspect(const Version &version) const;
    bool isAccepted(const Checkout &checkout, const Version &version) const;
    bool isDangerous(const Checkout &checkout, const Version &version, bool isTaken) const;

    void noteShown(const Checkout &checkout, const wire::Held &held);
    void noteSuspects(const Checkout &checkout, const Before &before, const References &moved,
                      const References &others);
    bool change(const Checkout &checkout, const std::string &name, const Strings &arguments) const;
    void takeBack(const Checkout &checkout, const Before &before, const std::string &name,
                  const std::string &id, wire::Held &held) const;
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
