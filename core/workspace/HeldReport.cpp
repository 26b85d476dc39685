#include "core/workspace/HeldReport.h"

#include "core/text/secrets/ScreenedDiff.h"

namespace paddock {

namespace {

constexpr qsizetype maxDiffBytes = 500'000;
constexpr qsizetype maxCausesNamed = 8;

QByteArray shownBytes(const wire::Content &content)
{
    // A shell runs a script that holds a NUL, which would pass for a binary file and not be shown.
    const QByteArray bytes = QString::fromStdString(content.bytes).replace(QChar::Null, u'␀').toUtf8();
    return content.kind == wire::Content::Kind::Link ? "symbolic link to " + bytes + '\n' : bytes;
}

// Nothing when a part of it would have to stay unseen.
std::optional<QByteArray> diffOf(const wire::HeldFile &file, const QString &path,
                                 const secrets::Screen &screen)
{
    if (file.after.bytes.size() > maxDiffBytes &&
        (!file.before || file.after.bytes.size() > wire::maxGuardedBytes))
        return std::nullopt;
    // All of a file is news when only now it can be run.
    const bool isNew = !file.before || file.before.bytes == file.after.bytes ||
                       (file.after.isProgram() && !file.before.isProgram());
    const secrets::ScreenedDiff diff = secrets::screenedDiff(
        screen, file.path, isNew ? "" : shownBytes(file.before), shownBytes(file.after));
    if (diff.hidesSyntax || diff.exact.binary || !diff.withheld.isEmpty())
        return std::nullopt;
    return "--- " + (isNew ? "/dev/null" : "a/" + path.toUtf8()) + "\n+++ b/" + path.toUtf8() + '\n' +
           secrets::hunksText(diff.shown);
}

} // namespace

HeldReport HeldReport::of(const wire::Held &held, const QString &workspace, const secrets::Screen &screen)
{
    HeldReport report;
    QStringList causes;
    QByteArray diff;
    bool fits = true;
    for (const wire::HeldFile &file : held.files) {
        QString path = QString::fromStdString(file.path);
        if (path.startsWith(workspace + '/'))
            path.remove(0, workspace.size() + 1);
        path.replace('\n', u'␊');
        report.paths.append(path);
        causes.append(QString("%1 (%2)").arg(path, QString::fromStdString(file.why)));
        const auto part = fits ? diffOf(file, path, screen) : std::nullopt;
        diff += part.value_or("");
        fits = part && diff.size() <= maxDiffBytes;
    }
    report.paths.removeDuplicates();
    report.causes = causes.mid(0, maxCausesNamed).join(", ");
    if (causes.size() > maxCausesNamed)
        report.causes += QString(" and %1 more").arg(causes.size() - maxCausesNamed);
    if (fits)
        report.diff = QString::fromUtf8(diff);
    return report;
}

} // namespace paddock
