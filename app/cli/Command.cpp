#include "app/cli/Command.h"
#include <QFileInfo>

namespace paddock::cli {

bool Arguments::has(const QString &name) const
{
    return std::ranges::any_of(given, [&](const auto &entry) { return entry.first == name; });
}

QString Arguments::value(const QString &name) const
{
    const QStringList all = values(name);
    return all.isEmpty() ? QString() : all.last();
}

QStringList Arguments::values(const QString &name) const
{
    QStringList all;
    for (const auto &[key, values] : given) {
        if (key == name)
            all += values;
    }
    return all;
}

Result<QString> existingFolder(const QString &given)
{
    const QFileInfo folder(given.isEmpty() ? "." : given);
    if (!folder.isDir())
        return fail(given + " is not a folder. Check the path.", Error::Kind::Usage);
    return folder.canonicalFilePath();
}

Parameter threadParameter()
{
    return {"THREAD", {}, "Its id, or the start of it", {}, true};
}

} // namespace paddock::cli
