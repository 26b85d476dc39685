#pragma once

#include "core/config/Paths.h"

namespace paddock {

// The HOME of a workspace's sandboxes. It lasts, so that package caches do.
// The owner is a workspace, or the id of a thread whose agent runs inside.
QString privateHome(const Paths &paths, const QString &owner);

} // namespace paddock
