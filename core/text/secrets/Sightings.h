#pragma once

#include "core/text/Secrets.h"

namespace paddock::secrets {

struct Sighting {
    qsizetype from = 0; // where the text begins that gives it away, such as its name
    Span span;
};

// What searches of one piece of text add up to.
struct Sightings {
    bool continues = false;  // more text follows
    qsizetype undecided = 0; // where something begins that more text could make a secret
    QList<Sighting> list;

    void waitFrom(qsizetype position)
    {
        if (continues)
            undecided = std::min(undecided, position);
    }
};

} // namespace paddock::secrets
