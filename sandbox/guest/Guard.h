#pragma once

#include "sandbox/guard/Content.h"
#include "sandbox/guard/HostCode.h"
#include "sandbox/guest/FrozenFiles.h"
#include "sandbox/guest/Ledger.h"
#include "sandbox/guest/WardenLine.h"

#include <map>
#include <set>

namespace paddock::guest {

using guard::Content;

// Keeps guarded files as they are until the warden agrees to a change. Whoever makes, moves or opens a name
// for a command or a tool holds the lock, so a path that was checked stays what it was. Its holder may wait
// for the warden, so the guest's loop never takes it.
class Guard {
public:
    Guard(const wire::Hello &hello, const std::string &workspace, WardenLine &warden);

    Ledger &ledger() const { return m_ledger; }
    FrozenFiles &frozen() const { return m_frozen; }

    // Brings the rest up to date as well: the warden's news, and the drafts that commands have closed.
    [[nodiscard]] std::unique_lock<std::mutex> lock();
    // When a command has ended. Needless unless it has left something, which any thread may ask.
    void finishCommand();
    bool hasLeftovers() const { return m_hasLeftovers; }

    const guard::HostCode &code() const { return m_code; }
    const layout::PathPatterns &kept() const { return m_kept; }
    // Such a kept file can be removed, and comes back when its command ends unless its repository went too.
    bool putsBack(const std::string &path) const;
    const layout::PathPatterns &unreadable() const { return m_unreadable; }
    // Whether git's index holds just what this file does, so that git learns nothing from reading it.
    bool isUnchanged(const std::string &path);

    // What a command put at a guarded path, while it waits for a person. Commands go on from that.
    const Content *held(const std::string &path) const;
    // Changes a guarded name, or has the change held. False, with errno, when the name cannot be changed.
    bool submit(int folder, const std::string &path, const Content &wanted);
    // The file that was just submitted came from `source`, and goes back there if it is still held when its
    // command ends. Otherwise a refusal would lose it.
    void noteMoved(const std::string &path, const std::string &source);
    // A nameless file for a command to write to. It is submitted once the command has closed it.
    Descriptor openDraft(int folder, const std::string &path, const Content &start, int flags);
    // The folder is gone, or has this new path.
    void followFolder(const std::string &from, const std::string &to);

    // Call it before a name is made or changed. If that makes a repository of its folder, the files which
    // become guarded are submitted; if it is part of one's history, the warden is told.
    void prepare(const std::string &path);
    // For a file that became guarded with no change to itself, and has been taken away from its path.
    void submitTaken(const std::string &path, const Content &content);

private:
    struct Draft {
        std::string path;
        Descriptor folder;
        Descriptor file; // for reading
    };

    bool submit(int folder, const std::string &path, const Content &wanted, const Descriptor &draft);
    void submitDrafts(bool commandEnded);
    void putBack(const std::string &path, const Content &content);
    void putBackRemoved();
    void touch(const std::string &gitFolder, const std::string &part);
    void adoptRepository(const std::string &folder, const guard::Move &move);
    void announceRepositories();

    std::mutex m_mutex;
    std::atomic<bool> m_hasLeftovers = false;
    WardenLine &m_warden;
    mutable Ledger m_ledger;
    mutable FrozenFiles m_frozen;
    const wire::Hello &m_hello;
    guard::HostCode m_code;
    layout::PathPatterns m_kept;
    layout::PathPatterns m_unreadable;
    std::vector<Draft> m_drafts;
    std::map<std::string, Content> m_held;
    std::map<std::string, Content> m_removed;     // comes back if what replaces it is held
    std::map<std::string, Content> m_lost;        // the same, also once its folder has gone
    std::map<std::string, std::string> m_sources; // of held files that were moved
    std::set<std::string> m_touched;
    std::set<std::string> m_unfinishedRepositories;
};

} // namespace paddock::guest
