#pragma once

#include <string>
#include <string_view>
#include <vector>

// Small questions about the file system of the machine on which this runs.
namespace paddock::layout {

constexpr int maxLinks = 40; // in one path, as Linux has it

// Whether `path` is `folder` or lies below it. Both are absolute and normal.
bool isWithin(std::string_view path, std::string_view folder);
// What follows `folder` in a path within it, with no leading slash.
std::string below(std::string_view path, std::string_view folder);
std::string joined(std::string_view folder, std::string_view name);
std::string parentOf(std::string_view path);
std::string nameIn(std::string_view path);
// Leaves out empty parts.
std::vector<std::string> split(std::string_view text, char separator);

// Without symlinks; empty when there is no such file.
std::string realPath(const std::string &path);
bool isFolder(const std::string &path);
// The sorted names in a folder.
std::vector<std::string> namesIn(const std::string &folder);
// The first MiB of a regular file; empty for anything else.
std::string smallFile(const std::string &path);
// Of the environment; empty when it is not set.
std::string variable(const char *name);

// The first program of that name on a search path, or nothing.
std::string findProgram(std::string_view name, std::string_view searchPath);

} // namespace paddock::layout
