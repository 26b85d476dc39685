#pragma once

#include "sandbox/protocol/Messages.h"
#include <array>

// Turns what a sandbox should see into mounts. It runs on the machine that holds the files: in Paddock,
// or on a remote host as `paddock-guest --survey`.
namespace paddock::layout {

// The private HOME, as seen from an isolated sandbox.
constexpr const char *homeInside = "/home/paddock";

constexpr std::array systemFolders{"/usr", "/etc",   "/opt",   "/bin",    "/sbin",
                                   "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"};

struct Grant {
    std::string path;
    bool writable = false;
    bool optional = false; // may be missing
    void fields(auto &each) { each(path, writable, optional); }
};

struct Request {
    std::string workspace;
    std::vector<Grant> grants;
    wire::Strings hidden;
    std::string searchPath; // where git may be taken from; that machine's PATH when empty
    std::string origin;     // the workspace is a copy of this folder, and is mounted at its path
    std::string alias;      // another spelling of the workspace or its origin, through a symlink
    std::string accounts; // where the sandbox's /etc/passwd is kept; a relative path starts beside the guest
    bool toolchains = false;
    bool readOnly = false;
    void fields(auto &each)
    {
        each(workspace, grants, hidden, searchPath, origin, alias, accounts, toolchains, readOnly);
    }
};

struct Place {
    // A Pinned folder is bound onto itself, so that it cannot be renamed from over what it holds.
    enum class Kind : uint8_t { Writable, Pinned, ReadOnly, HiddenFile, HiddenFolder, Link };

    std::string path;
    Kind kind = Kind::ReadOnly;
    std::string source; // a Link's target, or what is mounted here when that is not `path`
    void fields(auto &each) { each(path, kind, source); }
};

struct Layout {
    std::string error;             // why there can be no sandbox; the rest is then incomplete
    std::vector<wire::Root> roots; // the workspace first
    wire::Strings areas;    // the workspace, the writable ones, and a repository that lies outside them
    std::string outsideGit; // that repository
    std::string tree;       // the read-only working tree around the workspace, if any
    wire::Strings hidden;
    wire::Strings unreadable;      // to be hidden too, but too many for a mount each
    std::vector<Place> system;     // for a sandbox that has no image of its own
    std::vector<Place> places;     // each folder before what is in it
    std::vector<Place> displaced;  // of those, the ones of a copy, which cover its origin
    std::string resolverFile;      // what /etc/resolv.conf links to, when outside the system folders
    std::string searchPath;        // this machine's PATH
    std::string visibleSearchPath; // the part of it that an isolated sandbox has
    wire::Strings variables;       // that the toolchains in it need
    std::string bubblewrap;        // empty when not installed
    void fields(auto &each)
    {
        each(error, roots, areas, outsideGit, tree, hidden, unreadable, system, places, displaced,
             resolverFile, searchPath, visibleSearchPath, variables, bubblewrap);
    }
};

Layout survey(const Request &request);

} // namespace paddock::layout
