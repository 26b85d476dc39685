#pragma once

#include <string>
#include <vector>

namespace paddock::layout {

// What a version manager or an installer has put outside the system's folders.
struct Toolchain {
    std::string name;
    std::vector<std::string> paths; // the folders and programs that it consists of
    std::string variable;           // NAME=VALUE, which tells it where it is although HOME is another
};

// Those of this machine's user. Only their usual places and their own variables are looked at.
std::vector<Toolchain> findToolchains();

// Where a path of a toolchain has its programs, as a shell's start-up files would put them on PATH.
std::vector<std::string> programFoldersOf(const std::string &path);

// What to hide of an installation: the logins that package managers keep there, and the hooks that
// rewrite its shims after an install, which would fail the install. These need not exist.
std::vector<std::string> hiddenInside(const std::string &folder);

} // namespace paddock::layout
