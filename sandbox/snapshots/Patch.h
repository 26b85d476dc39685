#pragma once

#include "sandbox/snapshots/Trees.h"

#include <QByteArray>

namespace paddock::snapshots {

// Gives what is to be written for a file whose content differs.
using PatchFilter = std::function<QByteArray(const std::string &path, const QByteArray &before,
                                             const QByteArray &after, const QByteArray &patch)>;

// Writes what differs, file by file, in the form that `git apply` takes. As in git, there are no empty
// folders, and of a mode there is only whether the file is executable.
void writePatch(Store &store, const Hash &before, const Hash &after,
                const std::function<void(const QByteArray &)> &write, const PatchFilter &filter = {});

} // namespace paddock::snapshots
