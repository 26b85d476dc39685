#pragma once

#include "core/workspace/Branch.h"
#include "core/workspace/LiveWorkspace.h"

// For a disk that holds both the workspace and Paddock's data, and that a call has filled.

namespace paddock::undo {

// A small file keeps room for the journal, and is given up when there is no other.
void keepReserve(const Paths &paths);
void useReserveIfFull(const Paths &paths);

bool isFullDisk(const Error &error);
// It names the large files that the call wrote; where those are not known, all that changed count as its own.
Event noticeOfUnsavedCall(const QString &key, const QString &cause, const Place &place,
                          const std::optional<std::set<std::string>> &written);
// The large files that a call made, for which no snapshot after it found room. It blocks, and throws.
std::vector<std::string> unsavedFilesOfCalls(Access &access, const Branch &branch);
void removeFiles(const QString &folder, const std::vector<std::string> &paths);

} // namespace paddock::undo
