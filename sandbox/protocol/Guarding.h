#pragma once

#include "sandbox/protocol/Messages.h"

// What keeps an agent's code off the host. The guest stops each change to a guarded file, and asks the
// warden, which runs outside the sandbox where the files are. Paddock passes the messages between them.
namespace paddock::wire {

constexpr size_t maxGuardedBytes = 16 << 20;
// In the sandbox's home. Its file `config` is included from .gitconfig.
constexpr const char *gitFilesFolder = ".paddock-git";
// Added to the path of a private home, it names the file in which the warden remembers.
constexpr const char *wardenMemorySuffix = ".guard";

// What a name holds, other than a folder.
struct Content {
    enum class Kind : uint8_t { Absent, File, Link };

    Kind kind = Kind::Absent;
    uint32_t mode = 0;
    std::string bytes; // a file's first maxGuardedBytes + 1, or a link's target

    explicit operator bool() const { return kind != Kind::Absent; }
    bool isProgram() const { return kind == Kind::File && (mode & 0111) != 0; }
    bool operator==(const Content &) const = default;
    void fields(auto &each) { each(kind, mode, bytes); }
};

struct NamedFile {
    std::string name;
    std::string bytes;
    bool operator==(const NamedFile &) const = default;
    void fields(auto &each) { each(name, bytes); }
};

// What the warden has found out. Paddock sends it on to the guest, unanswered.
struct Briefing {
    uint64_t serial = 0;             // rises with each change; 0 when there is nothing new
    Strings named;                   // patterns for the files that configuration and links make the host run
    Strings kept;                    // patterns for the files that cannot be removed or moved
    Strings unreadable;              // patterns for what unreadable symlinks lead to
    std::vector<NamedFile> gitFiles; // the user's git settings, for the sandbox's home

    bool operator==(const Briefing &) const = default;
    void fields(auto &each) { each(serial, named, kept, unreadable, gitFiles); }
};

// Paddock's first message to the warden.
struct Appoint {
    static constexpr Type type = Type::Hello;
    using Reply = Nothing;

    Strings areas;                   // the folders that commands can write to, the workspace first
    Strings hidden;                  // nor should git inside the sandbox list these
    Strings unreadable;              // patterns; nor these
    std::string origin;              // of a private copy, whose files may be applied there
    std::string home;                // the private one
    std::vector<NamedFile> gitFiles; // those of Paddock's own machine, when that is another
    std::string searchPath;          // where git may be taken from; the warden's own PATH when empty
    bool throwAway = false;
    void fields(auto &each)
    {
        each(areas, hidden, unreadable, origin, home, gitFiles, searchPath, throwAway);
    }
};

struct Refresh {
    static constexpr Type type = Type::Brief;
    using Reply = Briefing;

    uint64_t known = 0; // a serial
    void fields(auto &each) { each(known); }
};

// From the guest: a command wants to change a guarded file.
struct Judge {
    static constexpr Type type = Type::Judge;
    struct Reply {
        Content content;   // what the name is to hold for now
        bool held = false; // commands should go on as if they had had their way
        void fields(auto &each) { each(content, held); }
    };

    std::string path;
    Content before;
    Content after;
    std::string source; // where it was moved from, and is kept until a person approves
    void fields(auto &each) { each(path, before, after, source); }
};

// From the guest: a command is about to change this repository's history or index, or has just made it.
struct Touch {
    static constexpr Type type = Type::Touch;
    using Reply = Briefing;

    std::string gitFolder;
    std::string part;   // such as "index" or "refs/heads/main"; "." for all, and empty for none yet
    uint64_t known = 0; // a serial
    void fields(auto &each) { each(gitFolder, part, known); }
};

// From the guest: whether git's index holds just what this unreadable file does.
struct Vouch {
    static constexpr Type type = Type::Vouch;
    struct Reply {
        bool isUnchanged = false;
        void fields(auto &each) { each(isUnchanged); }
    };

    std::string path;
    void fields(auto &each) { each(path); }
};

struct HeldFile {
    std::string path;
    std::string why;
    Content before;
    Content after;
    bool onlyShown = false; // it is in a commit or on disk already, and the rest would bring it to life
    void fields(auto &each) { each(path, why, before, after, onlyShown); }
};

// All that waits for a person.
struct Held {
    std::vector<HeldFile> files;
    std::vector<Strings> gitCommands; // these redo what was taken back from references and indexes

    bool isEmpty() const { return files.empty() && gitCommands.empty(); }
    void fields(auto &each) { each(files, gitCommands); }
};

// To the warden, when commands have ended: gives what has been held since it was last asked.
using Settle = BareRequest<Type::Settle, Held>;

// A person has approved. The guest places the files, and the warden does the rest.
struct Release {
    static constexpr Type type = Type::Release;
    using Reply = Nothing;

    Held held;
    void fields(auto &each) { each(held); }
};

// To the guest: whether a write to this path needs a person.
struct Inspect {
    static constexpr Type type = Type::Inspect;
    struct Reply {
        std::string path; // absolute, without symlinks
        std::string why;  // empty for an ordinary file
        void fields(auto &each) { each(path, why); }
    };

    std::string path;
    void fields(auto &each) { each(path); }
};

} // namespace paddock::wire
