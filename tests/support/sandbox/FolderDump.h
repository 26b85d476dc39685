#pragma once

#include <QString>

namespace paddock::test {

// One sorted line for each name beneath the folder, with its kind, mode and a digest of its content.
// It shares no code with snapshots, so it can judge them.
QStringList dumpFolder(const QString &folder);

// Runs a shell script in the folder and gives its output; the test ends if it fails.
QByteArray runShell(const QString &folder, const QString &script);

} // namespace paddock::test
