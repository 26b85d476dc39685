#pragma once

#include <QString>

class QMenu;

namespace paddock {

class FileSource;
class Workbench;

// The line is from 1; 0 for none.
void openFileTab(FileSource &source, const QString &path, int line);
// Asks where, then copies the file, as it is shown, out of the sandbox or the snapshot.
void saveFileAs(FileSource &source, const QString &path);
// Each time the menu opens, it lists what changed the path, newest first. Choosing one shows that change.
void fillWithHistory(QMenu *menu, Workbench &workbench, const QString &path);

bool isWebPage(const QString &path);

} // namespace paddock
