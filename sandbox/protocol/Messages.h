#pragma once

#include "sandbox/protocol/Encoding.h"
#include "sandbox/protocol/Frame.h"

// A request names its frame type and its Reply. Out, Err and Data carry bare bytes; Credit a number;
// Watch and Changed a list of folders; Accepted the port; Stop, Eof and Close nothing.
namespace paddock::wire {

using Strings = std::vector<std::string>;

struct Nothing {
    void fields(auto &) {}
};

struct Failure {
    // Stale: nothing was done, because the workspace is gone.
    enum class Kind : uint8_t { Failed, NotFound, Stale };

    std::string message;
    Kind kind = Kind::Failed;
    void fields(auto &each) { each(message, kind); }
};

// A place that file operations may reach.
struct Root {
    std::string name; // the absolute path that a model may use for it
    std::string path; // the same without symlinks
    bool writable = false;
    void fields(auto &each) { each(name, path, writable); }
};

struct Welcome {
    std::string shell;
    void fields(auto &each) { each(shell); }
};

struct Hello {
    static constexpr Type type = Type::Hello;
    using Reply = Welcome;

    std::vector<Root> roots; // the workspace first
    Strings hidden;
    Strings areas;                    // the folders of the host that can be written to
    std::string outsideGit;           // the git folder, if it lies outside the workspace
    std::string tree;                 // the read-only working tree around the workspace, if any
    Strings unreadable;               // patterns
    Strings environment;              // NAME=value; the guest's own PATH serves when none is here
    bool inheritsEnvironment = false; // a container image's variables
    std::string home;                 // a temporary one when empty
    std::string homeName;             // the last name of its path on the host
    std::string ripgrep;              // the bundled one, beside the guest, when empty
    bool privateTmp = false;
    bool gated = false; // commands run behind the gate
    bool runsCommands = true;
    bool proxy = false;
    bool limitsMemory = false;
    int64_t fileBytes = 0;
    int64_t workspaceBytes = 0;
    int64_t processes = 0;
    int64_t memoryBytes = 0; // 0 for a share of the guest's machine

    bool seesAllWrites() const { return gated || !runsCommands; }
    void fields(auto &each)
    {
        each(roots, hidden, areas, outsideGit, tree, unreadable, environment, inheritsEnvironment, home,
             homeName, ripgrep, privateTmp, gated, runsCommands, proxy, limitsMemory, fileBytes,
             workspaceBytes, processes, memoryBytes);
    }
};

struct WindowSize {
    int32_t columns = 0;
    int32_t rows = 0;
    void fields(auto &each) { each(columns, rows); }
};

struct Spawn {
    static constexpr Type type = Type::Spawn;
    using Reply = Nothing;
    enum class Kind : uint8_t { Shell, Program, Ripgrep };
    enum class Input : uint8_t { None, Pipe, Terminal };

    Kind kind = Kind::Shell;
    Strings arguments; // those after the shell's or ripgrep's own name
    std::string path;  // the working folder, or what ripgrep searches
    Strings environment;
    Input input = Input::None;
    WindowSize size;
    std::string call;     // the key of the one that starts it, if any
    bool isUsers = false; // its changes are not the agent's
    void fields(auto &each) { each(kind, arguments, path, environment, input, size, call, isUsers); }
};

// In a Gone frame: the command's last process has ended. In an Ended frame before that: its shell has.
struct Ended {
    enum class Bound : uint8_t { None, WorkspaceSize, Processes, Memory };

    int32_t exitCode = 0;
    int32_t signal = 0;
    Bound bound = Bound::None;
    int64_t memoryBytes = 0; // the limit, with Bound::Memory
    void fields(auto &each) { each(exitCode, signal, bound, memoryBytes); }
};

struct Entry {
    std::string path;
    uint32_t mode = 0; // st_mode
    int64_t size = 0;
    int64_t modifiedAt = 0;
    void fields(auto &each) { each(path, mode, size, modifiedAt); }
};

struct Stat {
    static constexpr Type type = Type::Stat;
    using Reply = Entry;

    std::string path;

    void fields(auto &each) { each(path); }
};

template <Type frameType, typename Answer>
struct BareRequest : Nothing {
    static constexpr Type type = frameType;
    using Reply = Answer;
};
using Mapped = BareRequest<Type::Mapped, Strings>;
using Scan = BareRequest<Type::Scan, Nothing>;

struct Read {
    static constexpr Type type = Type::Read;
    struct Reply {
        std::string bytes;
        int64_t size = 0;
        void fields(auto &each) { each(bytes, size); }
    };

    std::string path;
    int64_t offset = 0;
    int64_t maxBytes = 0;
    bool evenIfUnreadable = false;
    void fields(auto &each) { each(path, offset, maxBytes, evenIfUnreadable); }
};

constexpr int64_t maxVersionedBytes = 32 << 20;

struct ReadLines {
    static constexpr Type type = Type::ReadLines;
    struct Reply {
        std::string bytes;
        std::string head;
        int64_t endLine = 0;
        bool lineCut = false;
        int64_t totalLines = 0;
        int64_t size = 0;
        std::string version; // the SHA-256 of the whole file, up to maxVersionedBytes
        void fields(auto &each) { each(bytes, head, endLine, lineCut, totalLines, size, version); }
    };

    std::string path;
    int64_t startLine = 1;
    int64_t endLine = 0;
    int64_t maxBytes = 0;
    void fields(auto &each) { each(path, startLine, endLine, maxBytes); }
};

struct Write {
    static constexpr Type type = Type::Write;
    struct Reply {
        int64_t size = 0;
        int64_t lines = 0;
        std::string sha256; // 32 bytes
        bool created = false;
        void fields(auto &each) { each(size, lines, sha256, created); }
    };

    std::string path;
    std::string bytes;
    std::string approved; // the guarded file that a person has let this write change
    void fields(auto &each) { each(path, bytes, approved); }
};

struct List {
    static constexpr Type type = Type::List;
    struct Reply {
        std::vector<Entry> entries;
        bool truncated = false;
        void fields(auto &each) { each(entries, truncated); }
    };

    std::string path;
    int32_t depth = 1;
    bool includeHidden = true;
    int32_t maxEntries = 0;
    Strings unopened;
    void fields(auto &each) { each(path, depth, includeHidden, maxEntries, unopened); }
};

struct Connect {
    static constexpr Type type = Type::Connect;
    using Reply = Nothing;

    int32_t port = 0;
    void fields(auto &each) { each(port); }
};

// Opens a port on the loopback, or names the one that an earlier request has opened.
struct Listen {
    static constexpr Type type = Type::Listen;
    using Reply = int32_t;

    void fields(auto &) {}
};

} // namespace paddock::wire
