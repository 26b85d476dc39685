#include "ui/diff/WordDiff.h"

#include "sandbox/snapshots/TextDiff.h"

#include <QRegularExpression>

namespace paddock {
namespace {

constexpr int leastSharedPercent = 30;

struct Words {
    QList<TextRange> ranges;
    QByteArray onePerLine; // so that the line diff can compare them
};

Words wordsOf(const QString &line)
{
    static const QRegularExpression word(R"(\w+|\s+|\X)", QRegularExpression::UseUnicodePropertiesOption);
    Words words;
    for (const QRegularExpressionMatch &match : word.globalMatch(line)) {
        words.ranges.append({int(match.capturedStart()), int(match.capturedLength())});
        words.onePerLine += match.capturedView().toUtf8() + '\n';
    }
    return words;
}

// Returns the length of what it added.
int addWordRun(QList<TextRange> &runs, const Words &words, int firstWord, int count)
{
    if (count == 0)
        return 0;
    const int start = words.ranges[firstWord - 1].start;
    const TextRange last = words.ranges[firstWord + count - 2];
    runs.append({start, last.start + last.length - start});
    return runs.last().length;
}

} // namespace

WordDiff diffWords(const QString &before, const QString &after)
{
    const Words oldWords = wordsOf(before);
    const Words newWords = wordsOf(after);
    WordDiff diff;
    qsizetype shared = before.size();
    for (const DiffHunk &hunk : diffText(oldWords.onePerLine, newWords.onePerLine, 0).hunks) {
        shared -= addWordRun(diff.removed, oldWords, hunk.oldStart, hunk.oldCount);
        addWordRun(diff.added, newWords, hunk.newStart, hunk.newCount);
    }
    return shared * 100 < std::max(before.size(), after.size()) * leastSharedPercent ? WordDiff{} : diff;
}

} // namespace paddock
