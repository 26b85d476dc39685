#include "ui/code/VisibleText.h"

namespace paddock {
namespace {

constexpr qsizetype longestPiece = 2'000;

bool isHiddenCharacter(char32_t code)
{
    if (code == '\n' || code == '\t' || code == ' ')
        return false;
    switch (QChar::category(code)) {
    case QChar::Other_Control:
    case QChar::Other_Format:
    case QChar::Other_Surrogate:
    case QChar::Other_NotAssigned:
    case QChar::Separator_Space:
    case QChar::Separator_Line:
    case QChar::Separator_Paragraph:
        return true;
    default:
        break;
    }
    // Letters, marks and symbols that draw nothing: fillers, variation selectors and the blank Braille cell.
    const auto within = [code](char32_t first, char32_t last) { return code >= first && code <= last; };
    return code == 0x034F || code == 0x2800 || code == 0x3164 || code == 0xFFA0 || code == 0xFFFC ||
           within(0x115F, 0x1160) || within(0x17B4, 0x17B5) || within(0x180B, 0x180F) ||
           within(0xFE00, 0xFE0F) || within(0xE0100, 0xE01EF);
}

} // namespace

QString revealHiddenCharacters(const QString &text)
{
    QString shown;
    shown.reserve(text.size());
    for (qsizetype index = 0; index < text.size();) {
        const bool pair =
            text[index].isHighSurrogate() && index + 1 < text.size() && text[index + 1].isLowSurrogate();
        const char32_t code =
            pair ? QChar::surrogateToUcs4(text[index], text[index + 1]) : text[index].unicode();
        const int units = pair ? 2 : 1;
        if (isHiddenCharacter(code))
            shown += "‹U+" + QString::number(uint(code), 16).toUpper().rightJustified(4, '0') + "›";
        else
            shown += QStringView(text).mid(index, units);
        index += units;
    }
    return shown;
}

const QRegularExpression &revealedCharacterPattern()
{
    static const QRegularExpression pattern("‹U\\+[0-9A-F]{4,6}›");
    return pattern;
}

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
        const qsizetype length = longestPiece - (line[start + longestPiece].isLowSurrogate() ? 1 : 0);
        pieces.append(line.mid(start, length));
        start += length;
    }
    pieces.append(line.mid(start));
    return pieces;
}

} // namespace paddock
