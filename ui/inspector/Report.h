#pragma once

#include "ui/calls/ShareBar.h"
#include "ui/changes/Moments.h"
#include "ui/diff/FileDiff.h"

#include <QImage>

namespace paddock {

class Journal;

struct Fact {
    QString name;
    QString value;

    bool operator==(const Fact &) const = default;
};

// A text that can also be shown as it was sent or stored.
struct ReportText {
    QString title; // of its tab; without one there is no tab
    QString text;
    QString language;
    QString raw;
    QString caption; // what the readable form leaves out
    QString placeholder;
};

// All that the Inspector shows of one moment.
struct Report {
    QList<Fact> facts;
    QString sharesTitle;
    QList<Share> shares;
    QImage image;
    ReportText input;
    ReportText output;
    QString diffPlaceholder; // without one there is no tab
    QList<FileDiff> diff;
    RootPair roots; // when they differ, the diff is theirs
};

// These read whole events, and block: run them on a worker.
Result<Report> reportOnCall(Journal &journal, const Call &outline);
// `previous` is the event of the step before, or 0.
Result<Report> reportOnStep(Journal &journal, qint64 event, qint64 previous);

Report reportOnSnapshot(const event::Snapshot &snapshot);

// Shared by the reports. A fact without a value is left out.
void addFact(Report &report, const QString &name, const QString &value);
QString formatClock(qint64 time);
QImage firstImage(const QList<Image> &images);

} // namespace paddock
