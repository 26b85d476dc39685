#pragma once

#include "core/journal/Timeline.h"
#include "ui/workbench/Requests.h"

// Which snapshots belong to a call, a run or a selected moment.

namespace paddock {

class Workbench;

// The roots of two snapshots. Both are empty where there is nothing to compare.
struct RootPair {
    QString from;
    QString to;

    bool differs() const { return from != to; }
    bool operator==(const RootPair &) const = default;
};

qsizetype indexOfSnapshot(const Timeline &timeline, const QString &id); // -1 when there is none

RootPair rootsOfThread(const Timeline &timeline);
// For a script, with those of the calls that it made.
RootPair rootsOfCall(const Timeline &timeline, const QString &key);
// Of the run that the selection lies in; without a selection, of the last run.
RootPair rootsOfRun(const Workbench &workbench, const Selection &selection);

// The files as they were just after the selected moment. Empty when that is the present, or has no snapshot.
QString rootAt(const Workbench &workbench, const Selection &selection);

// Such as "Edit src/main.py" or "Your own edits".
QString describeCall(const Call &call);
QString nameOfCall(const Call &call); // for a sentence: that in quotes, or "this command" for a long one
QString describeSnapshot(const Timeline &timeline, const event::Snapshot &snapshot);
QString describeMoment(const Workbench &workbench, const Selection &selection);

// "1 added, 2 deleted"
QString countsInWords(qint64 added, qint64 changed, qint64 deleted);
QString filesInWords(const event::Snapshot &snapshot);

} // namespace paddock
