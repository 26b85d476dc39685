#pragma once

#include "sandbox/guard/Content.h"

#include <set>

namespace paddock::warden {

using wire::Content;

// A file as git holds it.
struct Version {
    std::string name; // below the top of the working tree
    std::string id;
    std::string mode;

    bool isLink() const { return mode == "120000"; }
    bool isSubmodule() const { return mode == "160000"; }
    auto operator<=>(const Version &) const = default;
};

// What a workspace's wardens know beyond one sandbox's life. It only grows, so that nothing which a command
// does, such as hiding a repository for a while, makes it forget.
class Memory {
public:
    // With no file it lasts as long as the process.
    explicit Memory(std::string file);

    // Reads what other wardens have added.
    void catchUp();

    void addNamed(const std::string &pattern) { add("named " + pattern); }
    wire::Strings named() const { return factsAfter("named "); }

    // The identity of each git folder that has been the workspace's own, or of a time without one.
    void addRepository(const std::string &gitFolder) { add("repository " + gitFolder); }
    wire::Strings repositories() const { return factsAfter("repository "); }

    // Content that has stood at a path on the host, put there by a person or with a person's approval.
    void addSeen(const std::string &path, const Content &content);
    bool hasSeen(const std::string &path, const Content &content) const;

    // Versions of guarded files that commands have brought into a repository.
    enum class Source : uint8_t {
        Made,
        Fetched,
        Shown, // fetched, and held when it was checked out, so a person has heard of it
    };
    void addSuspect(const Version &version, Source source);
    bool hasSuspect(const Version &version, Source source) const;
    std::set<Version> suspects(Source source) const;

private:
    void add(const std::string &fact);
    wire::Strings factsAfter(const std::string &start) const;

    const std::string m_file;
    uint64_t m_bytesRead = 0;
    std::set<std::string> m_facts;
};

} // namespace paddock::warden
