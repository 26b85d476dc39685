#pragma once

#include "core/text/Secrets.h"
#include "sandbox/protocol/Collect.h"

namespace paddock::secrets {

// What may be shown of one workspace, under one thread's rules. Copies are cheap, and any thread may use
// its own. Paths are relative to the workspace, or absolute.
class Screen {
public:
    struct Rules {
        QString workspace;
        QStringList unreadable; // as layout::PathPatterns
        QStringList revealed;

        bool operator==(const Rules &) const = default;
    };

    Screen();

    const Rules &rules() const;
    // What was learned stays, and is weighed by the new rules.
    Screen withRules(const Rules &rules) const;
    // Values add up: one that was replaced in its file can still turn up elsewhere. It blocks.
    Screen withFiles(const wire::Collect::Reply &files) const;
    Screen withGiven(Secrets given) const;
    // Hides only what may not be read.
    Screen revealingAll() const;
    bool knows(const wire::Collect::File &file) const; // in this very version

    Secrets secrets() const;
    bool hasValues() const; // that are blanked
    bool isUnreadable(const std::string &path) const;
    bool isRevealed(const std::string &path) const;
    // Whether its content makes a difference to secrets().
    bool isOfInterest(const std::string &path) const;
    // A key store or the like, which cannot be shown in part.
    bool holdsSecrets(const std::string &path) const;

private:
    struct State;

    std::shared_ptr<const State> m_state;
    Secrets m_given;
    bool m_findsShapes = true;
};

} // namespace paddock::secrets
