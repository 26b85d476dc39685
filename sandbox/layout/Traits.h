#pragma once

#include <map>
#include <string>

struct stat;

// What a file has besides its bytes and its mode.
namespace paddock::layout {

using Attributes = std::map<std::string, std::string>;

// Those extended attributes that a file's owner can set: the user's own, and access lists.
bool isOwnersAttribute(std::string_view name);
Attributes attributesOf(int file);
// Leaves the file with just these, as far as its file system holds them.
void setAttributes(int file, const Attributes &attributes);

bool hasHoles(int file, const struct stat &status);
// Writes at the file's end, and leaves blocks of zeros as holes.
bool writeWithHoles(int file, std::string_view bytes);

} // namespace paddock::layout
