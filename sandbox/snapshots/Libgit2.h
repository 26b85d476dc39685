#pragma once

#include <git2.h>

namespace paddock {

// libgit2 and the libraries that it brings take milliseconds to load, so they wait for the first diff.
void *libgit2Function(const char *name);

} // namespace paddock

// Used as LIBGIT2(git_patch_free)(patch).
#define LIBGIT2(function)                                                                                    \
    [] {                                                                                                     \
        static const auto found = reinterpret_cast<decltype(&(function))>(libgit2Function(#function));       \
        return found;                                                                                        \
    }()
