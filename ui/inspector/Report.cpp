#include "ui/inspector/Report.h"

#include "ui/files/FileContent.h"
#include "ui/theme/CallSummary.h"

#include <QDateTime>

namespace paddock {

void addFact(Report &report, const QString &name, const QString &value)
{
    constexpr qsizetype longest = 600;
    if (!value.isEmpty())
        report.facts.append({name, revealHidden(value.left(longest)) + (value.size() > longest ? "…" : "")});
}

QString formatClock(qint64 time)
{
    return time > 0 ? QDateTime::fromMSecsSinceEpoch(time).toString("d MMM, HH:mm:ss") : QString();
}

QImage firstImage(const QList<Image> &images)
{
    const QByteArray bytes = images.value(0).bytes;
    return decodeFile(FileFormat::of(bytes), bytes, 0).image;
}

Report reportOnSnapshot(const event::Snapshot &snapshot)
{
    Report report{.diffPlaceholder = snapshot.cause == SnapshotCause::First
                                         ? QString()
                                         : QObject::tr("Nothing differs from the snapshot before.")};
    addFact(report, QObject::tr("Snapshot"), snapshot.id);
    addFact(report, QObject::tr("Name"), snapshot.label);
    addFact(report, QObject::tr("Files"), filesInWords(snapshot));
    addFact(report, QObject::tr("Left out"),
            snapshot.leftOut > 0 ? countOf(snapshot.leftOut, "path") : QString());
    return report;
}

} // namespace paddock
