#pragma once

#include "core/journal/Journal.h"
#include "core/journal/Timeline.h"
#include "ui/theme/Theme.h"

namespace paddock {

// A prompt, an answer or a call, in one line.
struct ComparedRow {
    QString icon;
    Color color = Color::Muted;
    QString text;
    QString outcome;
};

// What one thread did after the two parted.
struct ComparedSide {
    QString model;
    Totals totals;
    int calls = 0;
    qint64 workingMs = 0; // the model's and the calls' time, without waits for people
    QList<ComparedRow> rows;
    QString root; // of its last snapshot
};

struct Comparison {
    QString parting; // a sentence
    std::array<ComparedSide, 2> sides;
};

Result<Comparison> compareThreads(Journal &journal, const std::array<QString, 2> &threads);

} // namespace paddock
