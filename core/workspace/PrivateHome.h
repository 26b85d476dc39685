#pragma once

#include "core/config/Paths.h"

namespace paddock {

// The HOME of a workspace's sandboxes. It lasts, so that package caches do.
QString privateHome(const Paths &paths, const QString &workspace);

} // namespace paddock
