#include "ui/code/EditedText.h"

#include "sandbox/snapshots/TextDiff.h"
#include "ui/code/VisibleText.h"

#include <algorithm>

namespace paddock {

namespace {

qsizetype markLength(const QString &text)
{
    return text.startsWith(QChar(QChar::ByteOrderMark)) ? 1 : 0;
}

QStringList pictured(QStringList lines)
{
    std::ranges::transform(lines, lines.begin(), withControlPictures);
    return lines;
}

// For each line of `after`, the line of `before` that it is or replaces; -1 for a new one.
QList<int> originsOf(const QStringList &before, const QStringList &after)
{
    const auto bytes = [](const QStringList &lines) { return pictured(lines).join('\n').toUtf8() + '\n'; };
    QList<int> origins;
    int old = 0;
    for (const DiffHunk &hunk : diffText(bytes(before), bytes(after), 0).hunks) {
        while (old < hunk.oldStart - int(hunk.oldCount > 0))
            origins.append(old++);
        for (int index = 0; index < hunk.newCount; ++index)
            origins.append(index < hunk.oldCount ? old + index : -1);
        old += hunk.oldCount;
    }
    while (origins.size() < after.size())
        origins.append(old++);
    return origins;
}

// Before and after the edited part, pictures become their characters again.
QString editedLine(const QString &original, const QString &edited)
{
    const QString shown = withControlPictures(original);
    const qsizetype head = std::ranges::mismatch(shown, edited).in1 - shown.begin();
    const qsizetype tail =
        std::mismatch(shown.rbegin(), shown.rend() - head, edited.rbegin(), edited.rend() - head).first -
        shown.rbegin();
    return original.left(head) + edited.mid(head, edited.size() - head - tail) + original.right(tail);
}

} // namespace

QStringList editableLines(const QString &text)
{
    return pictured(splitLines(text.mid(markLength(text))));
}

QString withEdits(const QString &original, const QStringList &edited)
{
    const QString body = original.mid(markLength(original));
    const QStringList lines = splitLines(body);
    const QStringList withReturns = body.split('\n');
    const bool mostlyCrLf = 2 * body.count("\r\n") > body.count('\n');
    const QList<int> origins = originsOf(lines, edited);

    QString text = original.left(markLength(original));
    for (qsizetype index = 0; index < edited.size(); ++index) {
        const int old = origins[index];
        text += editedLine(lines.value(old), edited[index]);
        const bool hadEnd = old >= 0 && old + 1 < lines.size();
        if (index + 1 < edited.size())
            text += (hadEnd ? withReturns[old] != lines[old] : mostlyCrLf) ? "\r\n" : "\n";
    }
    return text;
}

} // namespace paddock
