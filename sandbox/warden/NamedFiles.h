#pragma once

#include "sandbox/warden/GitConfig.h"

#include <set>

namespace paddock::warden {

// Follows settings, hooks and symlinks to the files that they make the host run or obey.
class NamedFiles {
public:
    NamedFiles(const Git &git, const Strings &areas) : m_git(git), m_areas(areas) {}

    // `file` holds the setting, and `top` is the folder in which git runs its commands.
    void addSetting(const Setting &setting, const std::string &file, const std::string &top);
    void addHooks(const std::string &folder, const std::string &top);
    // The scripts that a hook or another shell script names outright, and so on.
    void addCalledBy(const std::string &script, const std::string &top);
    // The same for the commands in a tool's settings, in JSON or YAML.
    void addStartedBy(const std::string &settings, const std::string &top);
    // The path, and all that its symlinks lead through. Gives where it ends.
    std::string addPath(const std::string &path);
    // Where the path holds a relative name, which moves along with its repository.
    void addAtAnyDepth(const std::string &relative);

    std::set<std::string> patterns;
    std::set<std::string> paths;   // that the patterns stand for
    std::set<std::string> sources; // a change to one of these may change the rest

private:
    void addInclude(const std::string &name, const std::string &file, const std::string &top);
    void addWords(const std::string &text, const std::string &top, bool mustExist);
    bool isInArea(const std::string &path) const;

    const Git &m_git;
    const Strings &m_areas;
    std::set<std::string> m_scripts; // already followed
};

// As git reads a path in its configuration.
std::string expanded(const std::string &path, const std::string &base);
// Without symlinks, as far as it exists. The links on the way go into `links`.
std::string resolved(const std::string &path, Strings *links = nullptr);

} // namespace paddock::warden
