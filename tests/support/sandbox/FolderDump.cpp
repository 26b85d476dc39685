#include "tests/support/sandbox/FolderDump.h"

#include "tests/support/sandbox/Check.h"

#include <QCryptographicHash>
#include <QProcess>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace paddock::test {

namespace fs = std::filesystem;

QStringList dumpFolder(const QString &folder)
{
    QStringList lines;
    const std::string top = folder.toStdString();
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(top)) {
        const fs::file_status status = entry.symlink_status();
        std::ostringstream content;
        if (fs::is_symlink(status))
            content << fs::read_symlink(entry).string();
        else if (fs::is_regular_file(status))
            content << std::ifstream(entry.path(), std::ios::binary).rdbuf();
        lines.append(QString("%1 kind %2 mode %3 %4")
                         .arg(QByteArray::fromStdString(entry.path().string().substr(top.size() + 1))
                                  .toPercentEncoding("/"),
                              QString::number(static_cast<int>(status.type())),
                              QString::number(static_cast<int>(status.permissions()), 8),
                              QCryptographicHash::hash(content.str(), QCryptographicHash::Md5).toHex()));
    }
    lines.sort();
    return lines;
}

QByteArray runShell(const QString &folder, const QString &script)
{
    QProcess shell;
    shell.setWorkingDirectory(folder);
    shell.setProcessChannelMode(QProcess::MergedChannels);
    shell.start("env",
                {"GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
                 "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com", "bash", "-ec", script});
    // Without a deadline: a benchmark's commands can take minutes.
    while (shell.state() != QProcess::NotRunning)
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    const QByteArray output = shell.readAll();
    if (shell.exitCode() != 0)
        abortTest(script + " failed: " + output, std::source_location::current());
    return output;
}

} // namespace paddock::test
