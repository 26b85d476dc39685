#pragma once

#include <QByteArray>

namespace paddock {

// ripgrep exits with an error when a folder has no file to search. From version 14, its name comes first.
inline bool hadNothingToSearch(const QByteArray &complaint)
{
    return complaint.contains("No files were searched");
}

} // namespace paddock
