#pragma once

#include "sandbox/guest/Posix.h"
#include "sandbox/layout/PathPatterns.h"

namespace paddock::guest {

struct OpenRoot : wire::Root {
    Descriptor folder; // for a granted file, the folder that holds it
    std::string base;  // the path of `folder`
};

// A path below a root, with its symlinks resolved. The file need not exist.
struct Location {
    const OpenRoot *root = nullptr;
    std::string relative;
    std::string given;

    std::string absolute() const { return joined(root->base, relative); }
    // Refuses, with "Cannot ACTION PATH", when it fails.
    Descriptor open(int flags, std::string_view action) const;
};

// The places that file operations may reach. It never changes, so any thread may use it.
class Roots {
public:
    explicit Roots(const wire::Hello &hello);

    const std::string &workspace() const { return m_roots.front().path; }
    const Strings &hidden() const { return m_hidden; }
    // Relative when in the workspace.
    std::string shown(const std::string &absolute) const;
    bool isHidden(const std::string &absolute) const;

    Location locate(const std::string &path) const;
    Location locateForReading(const std::string &path) const;
    Location locateForChange(const std::string &path) const;

private:
    const OpenRoot &enter(Strings &pending, const std::string &given) const;
    const OpenRoot &innermost(const std::string &absolute) const;
    [[noreturn]] void refuseOutside(const std::string &given) const;

    std::vector<OpenRoot> m_roots;
    Strings m_hidden;
    bool m_countsLinks = false; // some network file systems report none for any folder
    layout::PathPatterns m_unreadable;
};

} // namespace paddock::guest
