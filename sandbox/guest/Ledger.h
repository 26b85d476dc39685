#pragma once

#include "sandbox/guest/FileState.h"
#include "sandbox/guest/Writers.h"

#include <condition_variable>
#include <set>

namespace paddock::guest {

// Tells the agent's changes from everyone else's, for undo. It knows which files commands and tools have
// changed, and how they left each, so it also notices another's edit to the same file. Any thread may use
// it. Paths are absolute.
class Ledger {
public:
    // Whoever changes a file in the sandbox holds `changing`.
    Ledger(std::string workspace, const wire::Hello &hello, std::mutex &changing);

    Writers &writers() { return m_writers; }
    // The changes that the caller notes are from now on that thread's. With 0 they are a tool's.
    static void actFor(pid_t thread);
    // Call it before the change. The path is as in wire::Written.
    void noteChanged(const std::string &path);
    // Call it after a rename, of which both names were noted.
    void noteMoved(const std::string &from, const std::string &to, bool isFolder);
    void noteExchanged(const std::string &one, const std::string &other); // folders

    void beginScan();
    wire::Written::Reply take(const wire::Written &request);

private:
    using Version = wire::Written::Version;

    struct Left {
        FileState::Stamp stamp;
        std::optional<Version> version; // nothing when too large
    };
    struct Trail {
        wire::Written::File file;
        std::set<std::shared_ptr<const Writer>> writers; // any that still runs may have the file open
        std::optional<Left> left;                        // once the file was closed
        bool isNew = false;
        bool isBusy = false; // it may change after the scan
    };

    std::optional<std::string> nameOf(const std::string &path) const;
    Trail *trailOf(const std::string &path);
    void noteEditBefore(const std::string &path, Trail &trail);
    void noteEditSince(const std::string &path, Trail &trail);
    void reopen(const std::string &path, Trail &trail);
    std::string originOf(const std::string &folder) const;
    std::optional<Version> read(const FileState &state, size_t maxBytes, size_t budget);
    [[noreturn]] void watchForCloses();
    void noteIfClosed(const std::string &path);

    const std::string m_workspace;
    const std::string m_outsideGit;
    const bool m_seesAll;
    std::mutex &m_changing;
    Writers m_writers;

    std::mutex m_mutex;
    std::condition_variable m_opened;
    std::map<std::string, Trail> m_trails;
    std::set<std::string> m_open; // those that may still be written to
    timespec m_began{};
    uint64_t m_changes = 0;
    size_t m_nameBytes = 0;
    size_t m_contentBytes = 0;
};

} // namespace paddock::guest
