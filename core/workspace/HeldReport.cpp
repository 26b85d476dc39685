#include "core/workspace/HeldReport.h"

#include "sandbox/snapshots/TextDiff.h"

namespace paddock {

namespace {

constexpr qsizetype maxDiffBytes = 500'000;
constexpr qsizetype maxCausesNamed = 8;

std::optional<QByteArray> shownBytes(const wire::Content &content)
{
    if (!content)
        return std::nullopt;
    // A shell runs a script that holds a NUL, which would pass for a binary file and not be shown.
    const QByteArray bytes = QString::fromStdString(content.bytes).replace(QChar::Null, u'␀').toUtf8();
    return content.kind == wire::Content::Kind::Link ? "symbolic link to " + bytes + '\n' : bytes;
}

} // namespace

HeldReport HeldReport::of(const wire::Held &held, const QString &workspace)
{
    HeldReport report;
    QStringList causes;
    QByteArray diff;
    bool fits = true;
    for (const wire::HeldFile &file : held.files) {
        QString path = QString::fromStdString(file.path);
        if (path.startsWith(workspace + '/'))
            path.remove(0, workspace.size() + 1);
        report.paths.append(path);
        causes.append(QString("%1 (%2)").arg(path, QString::fromStdString(file.why)));
        fits = fits && file.after.bytes.size() <= wire::maxGuardedBytes && diff.size() <= maxDiffBytes;
        // All of a file is news when only now it can be run.
        const bool comesToLife =
            (file.after.isProgram() && !file.before.isProgram()) || file.before.bytes == file.after.bytes;
        if (fits)
            diff += unifiedDiff(path, comesToLife ? std::nullopt : shownBytes(file.before),
                                shownBytes(file.after));
    }
    report.paths.removeDuplicates();
    report.causes = causes.mid(0, maxCausesNamed).join(", ");
    if (causes.size() > maxCausesNamed)
        report.causes += QString(" and %1 more").arg(causes.size() - maxCausesNamed);
    if (fits && diff.size() <= maxDiffBytes)
        report.diff = diff.isEmpty() ? "(empty files)\n" : QString::fromUtf8(diff);
    return report;
}

} // namespace paddock
