#include "core/workspace/PrivateHome.h"

#include "core/workspace/HostProgram.h"

#include <QCryptographicHash>
#include <QDir>

namespace paddock {

QString privateHome(const Paths &paths, const QString &workspace)
{
    const QByteArray hash = QCryptographicHash::hash(workspace.toUtf8(), QCryptographicHash::Sha256);
    return paths.homes() + '/' + hash.left(12).toHex();
}

Task<> seedHome(QString home, QString workspace)
{
    QFile file(home + "/.gitconfig");
    if (file.exists())
        co_return;
    const QString folder = QFileInfo(workspace).isDir() ? workspace : "/";
    const auto found = co_await outputOfHostProgram(
        "git", {"-C", folder, "config", "--null", "--get-regexp", R"(^user\.(name|email)$)"});
    QMap<QByteArray, QByteArray> identity; // git lists every value, and the last one counts
    for (const QByteArray &entry : found.value_or(QByteArray()).split('\0')) {
        if (const qsizetype split = entry.indexOf('\n'); split > 0)
            identity[entry.left(split).replace("user.", "")] = entry.mid(split + 1).simplified();
    }
    QByteArray text = "[user]\n";
    for (auto [key, value] : identity.asKeyValueRange())
        text += '\t' + key + " = \"" + value.replace('\\', "\\\\").replace('"', "\\\"") + "\"\n";
    QDir().mkpath(home);
    // Commands can write here, and NewOnly follows no symlink that one of them has left.
    if (file.open(QIODevice::WriteOnly | QIODevice::NewOnly))
        file.write(text);
}

} // namespace paddock
