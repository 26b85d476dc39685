#pragma once

#include "sandbox/snapshots/scan/Watcher.h"

struct stat;

namespace paddock::scan {

uint64_t stampOf(const struct stat &info);
// These add up in any order.
uint64_t digestOf(std::string_view text, uint64_t stamp);

// Nothing when the folder cannot be listed. A file with several names is plain only where `sharesFiles`.
std::unique_ptr<Glance> glanceAt(int folder, uint64_t maxFileBytes, bool sharesFiles);

// Watches the folders that have a summary, and takes their glances, on all processors. `progress` gets the
// number of names so far, on the calling thread, and stops the work by throwing.
void glanceAhead(Folder &root, int descriptor, uint64_t maxFileBytes,
                 const std::function<void(uint64_t)> &progress);

} // namespace paddock::scan
