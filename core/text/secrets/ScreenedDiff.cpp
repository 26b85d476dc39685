#include "core/text/secrets/ScreenedDiff.h"

namespace paddock::secrets {

namespace {

// Line for line, also where a secret has several. Empty when there is nothing to blank.
QByteArrayList blankedLines(const Secrets &secrets, const QByteArray &bytes)
{
    QList<Span> withinLines;
    for (Span span : secrets.scan(bytes).spans) {
        const QByteArrayView upToEnd = QByteArrayView(bytes).first(span.end);
        for (qsizetype end = 0; (end = upToEnd.indexOf('\n', span.begin)) >= 0; span.begin = end + 1)
            withinLines.append({span.begin, end});
        withinLines.append(span);
    }
    return withinLines.isEmpty() ? QByteArrayList() : Secrets::blanked(bytes, withinLines).split('\n');
}

QByteArray syntaxOf(QByteArray line)
{
    return line.replace(Secrets::blank, "").removeIf([](char byte) {
        return std::isalnum(uchar(byte)) || QByteArrayView("_-+=.%").contains(byte);
    });
}

QByteArray asComment(const QByteArray &lines)
{
    return "# " + lines.chopped(1).replace('\n', "\n# ") + '\n';
}

} // namespace

ScreenedDiff screenedDiff(const Screen &screen, const std::string &path, const QByteArray &before,
                          const QByteArray &after)
{
    if (screen.isUnreadable(path))
        return {.withheld = "A Read rule denies this file, so its content is not shown."};
    const TextDiff exact = diffText(before, after);
    ScreenedDiff diff{exact, exact};
    const Secrets secrets = screen.secrets();
    const QByteArrayList oldLines = blankedLines(secrets, before);
    const QByteArrayList newLines = blankedLines(secrets, after);
    const bool hasSecrets = !oldLines.isEmpty() || !newLines.isEmpty();
    if (exact.binary && (hasSecrets || screen.holdsSecrets(path)))
        diff.withheld = "This binary file holds a secret, so its content is not shown.";
    if (!hasSecrets)
        return diff;

    for (DiffHunk &hunk : diff.shown.hunks) {
        hunk.header.truncate(hunk.header.indexOf("@@", 2) + 2); // the rest is some earlier line, cut short
        for (DiffLine &line : hunk.lines) {
            const bool isOld = line.kind == DiffLine::Kind::Removed;
            const QByteArrayList &lines = isOld ? oldLines : newLines;
            if (lines.isEmpty())
                continue;
            const QByteArray blanked = lines.value((isOld ? line.oldNumber : line.newNumber) - 1) +
                                       (line.text.endsWith('\n') ? "\n" : "");
            diff.hidesSyntax |=
                line.kind == DiffLine::Kind::Added && syntaxOf(line.text) != syntaxOf(blanked);
            diff.differs |= std::exchange(line.text, blanked) != blanked;
        }
    }
    return diff;
}

QByteArray hunksText(const TextDiff &diff)
{
    QByteArray text;
    for (const DiffHunk &hunk : diff.hunks) {
        text += hunk.header + '\n';
        for (const DiffLine &line : hunk.lines) {
            text += line.kind == DiffLine::Kind::Context ? ' '
                    : line.kind == DiffLine::Kind::Added ? '+'
                                                         : '-';
            text += line.text + (line.text.endsWith('\n') ? "" : "\n\\ No newline at end of file\n");
        }
    }
    return text;
}

QByteArray screenedPatch(const Screen &screen, const std::string &path, const QByteArray &before,
                         const QByteArray &after, const QByteArray &patch)
{
    const Secrets secrets = screen.secrets();
    if (!screen.isUnreadable(path) && !screen.holdsSecrets(path) && secrets.scan(before).spans.isEmpty() &&
        secrets.scan(after).spans.isEmpty())
        return patch;
    const ScreenedDiff diff = screenedDiff(screen, path, before, after);
    // The ids of the two sides would let a short secret be guessed.
    const qsizetype ids = patch.indexOf("\nindex ") + 1;
    if (!diff.withheld.isEmpty())
        return asComment(patch.first(ids) + diff.withheld.toUtf8() + '\n');
    if (diff.shown.hunks.isEmpty())
        return patch;
    const qsizetype names = patch.indexOf('\n', ids) + 1;
    const QByteArray shown =
        patch.first(ids) + patch.sliced(names, patch.indexOf("\n@@ ") + 1 - names) + hunksText(diff.shown);
    return diff.differs ? asComment(shown) : shown;
}

} // namespace paddock::secrets
