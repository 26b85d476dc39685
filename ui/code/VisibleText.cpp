#include "ui/code/VisibleText.h"

#include "core/text/Text.h"

namespace paddock {
namespace {

constexpr qsizetype longestPiece = 2'000;

} // namespace

QString withControlPictures(QString line)
{
    for (qsizetype index = 0; index < line.size(); ++index) {
        const char16_t code = line.at(index).unicode();
        if (code < ' ' && code != '\t')
            line[index] = QChar(0x2400 + code);
        else if (code == 0x2028 || code == 0x2029 || code == 0xFDD0 || code == 0xFDD1)
            line[index] = QChar(0xB6);
    }
    return line;
}

QStringList splitLines(const QString &text)
{
    QStringList lines = text.split('\n');
    for (qsizetype index = 0; index + 1 < lines.size(); ++index) {
        if (lines[index].endsWith('\r'))
            lines[index].chop(1);
    }
    return lines;
}

QStringList piecesOfLine(const QString &line)
{
    QStringList pieces;
    qsizetype start = 0;
    while (line.size() - start > longestPiece) {
        pieces.append(headOf(QStringView(line).sliced(start), longestPiece));
        start += pieces.last().size();
    }
    pieces.append(line.mid(start));
    return pieces;
}

} // namespace paddock
