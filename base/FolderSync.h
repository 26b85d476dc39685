#pragma once

#include <QString>

// A file that was made, renamed or removed is so after a power cut only once its folder is synced.
// Some file systems cannot sync a folder, so a failure to is not reported.

namespace paddock {

void syncFolderOf(const QString &file);

// For a file whose presence says that work is still to be done, which must not be done again.
void removeForGood(const QString &file);

} // namespace paddock
