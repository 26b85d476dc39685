#pragma once

#include "core/journal/Journal.h"
#include "core/journal/Timeline.h"
#include "core/undo/TaskSize.h"

namespace paddock {

// How one attempt stands.
struct Standing {
    // From best to worst. Without a check, to finish is to pass.
    enum class State { Passed, Failed, Running, Paused, Limit, CutOff, Error };

    Thread thread;
    int number = 0; // from 1, as they were dealt out
    State state = State::CutOff;
    bool hasPrompt = false;
    QString message; // why it ended
    std::optional<event::Checked> verdict;
    Totals spent; // since its fork
    TaskSize size;
    QString firstRoot; // its files at the start, and now
    QString lastRoot;

    QString stateInWords() const;
};

struct Standings {
    event::Attempts attempts;
    QList<Standing> ranked; // by state, then whether the tests are as they were, then the size of the diff,
                            // then cost; less those that were deleted

    // One has passed, and the others were to stop at that.
    bool isDecided() const;
    bool has(Standing::State state) const { return std::ranges::count(ranked, state, &Standing::state) > 0; }
};

// Of the last attempts that were started from this thread, or that it is one of. What `earlier` has of an
// attempt that has not moved is reused. It blocks.
Result<Standings> readStandings(Journal &journal, const Paths &paths, const QString &thread,
                                const Standings &earlier = {});

} // namespace paddock
