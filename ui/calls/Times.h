#pragma once

#include "core/journal/Timeline.h"

namespace paddock {

// Where the time went, in milliseconds.
struct Times {
    qint64 model = 0;
    qint64 tool = 0;
    qint64 waiting = 0; // for a person

    qint64 total() const { return model + tool + waiting; }
    void add(const Times &other, int factor = 1);
    bool operator==(const Times &) const = default;
};

Times timesOf(const Call &call); // of one that runs, so far
Times timesOf(const Event &step);

} // namespace paddock
