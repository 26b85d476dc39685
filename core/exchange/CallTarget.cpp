#include "core/exchange/CallTarget.h"

#include "base/Json.h"
#include "core/text/Text.h"

namespace paddock {

QString shortLine(const QString &line)
{
    constexpr int maxLength = 160;
    return line.size() <= maxLength ? line : headOf(line, maxLength) + "…";
}

QString callTarget(const QJsonObject &input)
{
    for (const char *key :
         {"command", "cmd", "pattern", "path", "file_path", "question", "name", "label", "action", "code"}) {
        if (const QString text = input[QLatin1String(key)].toString(); !text.isEmpty())
            return shortLine(text.simplified());
    }
    return input.isEmpty() ? QString() : shortLine(jsonText(input));
}

} // namespace paddock
