#include "core/script/SourceMap.h"

#include <QList>

namespace paddock {

namespace {

// Signed numbers in base 64: five bits a digit, lowest first, with the sign in the lowest bit of all.
QList<int> decodeSegment(const QByteArray &segment)
{
    static const QByteArray digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    constexpr int continues = 32;
    QList<int> numbers;
    unsigned bits = 0;
    unsigned weight = 1;
    for (const char character : segment) {
        const auto digit = static_cast<unsigned>(digits.indexOf(character));
        bits += digit % continues * weight;
        weight *= continues;
        if (digit < continues) {
            const auto magnitude = static_cast<int>(bits / 2);
            numbers.append(bits % 2 ? -magnitude : magnitude);
            bits = 0;
            weight = 1;
        }
    }
    return numbers;
}

} // namespace

std::optional<int> originalLine(const QByteArray &mappings, int line, int column)
{
    constexpr int columnField = 0;
    constexpr int sourceLineField = 2;
    const QByteArrayList lines = mappings.split(';');
    std::optional<int> found;
    int sourceLine = 1;
    for (int current = 1; current <= line && current <= lines.size(); ++current) {
        int start = 1;
        for (const QByteArray &segment : lines[current - 1].split(',')) {
            const QList<int> steps = decodeSegment(segment);
            if (steps.size() <= sourceLineField)
                continue;
            start += steps[columnField];
            sourceLine += steps[sourceLineField];
            if (current == line && (!found || start <= column))
                found = sourceLine;
        }
    }
    return found;
}

} // namespace paddock
