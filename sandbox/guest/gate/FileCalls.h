#pragma once

#include "sandbox/guest/gate/HardLinks.h"

#include <deque>

namespace paddock::guest {

// Opens, makes, moves and changes files for commands. Each function is called with the guard's lock held,
// does what the system call of that kind would, and throws CallFailed.
class FileCalls {
public:
    FileCalls(const wire::Hello &hello, Guard &guard);

    Outcome open(const Caller &caller, int folder, const std::string &path, int flags, mode_t mode);
    void makeFolder(const Caller &caller, const Place &place, mode_t mode);
    void makeNode(const Caller &caller, const Place &place, mode_t mode);
    void makeLink(const std::string &target, const Place &place);
    void makeHardLink(const Place &from, const Place &to);
    void remove(const Caller &caller, const Place &place, int flags);
    void rename(const Caller &caller, Place from, Place to, unsigned flags);

    void setMode(Place place, mode_t mode);
    void setSize(Place place, off_t size);
    // Times, owners and attributes. `change` is given a path to the file, and returns as a system call does.
    void setOther(Place place, const std::function<int(const char *path)> &change);
    void setTimes(Place place, const timespec *times);
    void setAttribute(Place place, const std::string &name, const std::string &value, int flags);

    // For a name that is neither a file nor a folder, such as a socket's.
    void prepareSpecial(const Place &place);

private:
    struct Taken {
        std::string name; // below the folder that moves
        Content content;
    };

    bool isGuarded(const Place &place) const;
    bool mayRead(const Caller &caller, const Place &place) const;
    void noteReachOutside(const Caller &caller, const Place &place);
    void refuseIfFrozen(const Caller &caller, const Place &place) const;
    bool isKept(const Place &place) const;
    bool exists(const Place &place) const;
    Content contentOf(const Place &place) const;
    void prepare(const Place &place);
    void prepareNew(const Place &place);
    void submit(const Place &place, const Content &content);
    Outcome openForWriting(const Caller &caller, Place place, int flags, mode_t mode);
    Descriptor openDraft(const Caller &caller, const Place &place, int flags, mode_t mode);
    void renameFile(const Caller &caller, Place from, const Place &to, unsigned flags);
    void renameFolder(const Place &from, const Place &to, unsigned flags);
    std::vector<Taken> becomingGuarded(const Place &from, const Place &to) const;

    Guard &m_guard;
    HardLinks m_links;
    std::deque<std::pair<pid_t, std::string>> m_lastMade; // files, and by whom
    const std::string m_tree;
    pid_t m_stoppedGit = 0;
    const std::string m_homeName;
    const int64_t m_fileBytes;
};

} // namespace paddock::guest
