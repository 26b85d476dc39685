#pragma once

#include "core/config/Paths.h"
#include "sandbox/base/Async.h"

namespace paddock {

// The HOME of a workspace's sandboxes. It lasts, so that package caches do.
QString privateHome(const Paths &paths, const QString &workspace);

// Gives a new home git's user.name and user.email, as they are for the workspace, and nothing else.
Task<> seedHome(QString home, QString workspace);

} // namespace paddock
