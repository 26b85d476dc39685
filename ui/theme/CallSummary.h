#pragma once

#include "core/journal/Timeline.h"
#include "ui/theme/Theme.h"

namespace paddock {

// A call in one line, the same in every pane.
struct CallSummary {
    QString verb;   // such as "Read" or "Run"
    QString target; // its path, command or pattern, on one line
    QString icon;
    QString label; // the model's own words for it, if any
    QString path;  // the file that it is about, if any
    int line = 0;
};

CallSummary summarizeCall(const QString &tool, const CallShape &shape, const QJsonObject &input);
CallSummary summarizeCall(const Call &call);
QString lineCounts(qint64 added, qint64 removed); // "+3 −1"
bool waitsForNetwork(const Timeline &timeline, const Call &call);
bool wasStopped(const QString &errorOfResponse);
// The steps of a plan, each behind a mark of its state.
QStringList checklistOf(const CallShape &plan, const QJsonObject &input);

struct StatusLook {
    QString word;
    QString icon;
    Color color = Color::Muted;
};

StatusLook statusLook(CallStatus status);
// Also tells a command that ended with a non-zero status.
StatusLook statusLook(const Call &call);

QString formatDuration(qint64 milliseconds);        // 8 ms, 1.2 s, 3 min 5 s
QString formatCount(qint64 count);                  // 950, 48k, 1.2M
QString formatAge(qint64 time);                     // now, 5 min, 3 h, 12 Mar
QString countOf(qint64 count, const QString &noun); // 1 file, 2 files

// Writes control, invisible and direction-changing characters as ⟨U+202E⟩. Line feeds and tabs stay.
QString revealHidden(const QString &text);

} // namespace paddock
