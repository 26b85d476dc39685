#pragma once

#include "sandbox/protocol/Guarding.h"

namespace paddock::guard {

using wire::Content;

// Follows no symlink in the last name. Absent for a folder, a pipe and the like, and nothing when it cannot
// be read.
std::optional<Content> contentAt(int folder, const std::string &name);
std::optional<Content> contentAt(const std::string &path);
// Of a regular file that is open for reading.
std::optional<Content> contentOf(int file);

// Puts a new file or link in the name's place, in one step, or removes it. Sets errno when it fails.
bool place(int folder, const std::string &name, const Content &content);

// A stand-in takes the name of a new file that is held, for as long as its command runs: chmod and rm look
// before they act. It is a socket, which nothing can run or read, and which git passes over.
void placeStandIn(int folder, const std::string &name, uint32_t mode);
void removeStandIn(int folder, const std::string &name);

} // namespace paddock::guard
