#pragma once

#include "sandbox/protocol/Messages.h"

namespace paddock::wire {

// Asks what commands and tools have changed in the workspace since this was last asked. It follows a scan,
// and a Mapped precedes that scan if any command runs.
struct Written {
    static constexpr Type type = Type::Written;

    struct Version {
        enum class Kind : uint8_t { Scanned, Absent, Bytes };

        Kind kind = Kind::Scanned;
        uint32_t mode = 0;
        std::string bytes;
        void fields(auto &each) { each(kind, mode, bytes); }
    };
    // What someone else did to a file. `from` is Scanned if that came first, and `to` if it came last.
    struct Edit {
        Version from;
        Version to;
        void fields(auto &each) { each(from, to); }
    };
    struct File {
        std::string path; // relative; PATH/. for its mode and attributes alone, PATH/.. with all beneath it
        std::string call; // as in Spawn
        bool wasOnlyOpen = false; // since before the last time
        bool isDisputed = false;  // someone else changed it too, and it is too large to say how
        std::vector<Edit> edits;
        // For PATH/.. it may name where that folder was, or be "/" for none. The sandbox has then changed
        // nothing beneath it that is not named too.
        std::string origin;
        void fields(auto &each) { each(path, call, wasOnlyOpen, isDisputed, edits, origin); }
    };
    struct Reply {
        std::vector<File> files;
        bool isWhole = false;
        void fields(auto &each) { each(files, isWhole); }
    };

    bool followsMapped = false; // what may have changed after the scan is then named again the next time
    bool haltsCommands = false; // first and for good
    void fields(auto &each) { each(followsMapped, haltsCommands); }
};

} // namespace paddock::wire
