#pragma once

#include "sandbox/snapshots/scan/Tree.h"

namespace paddock::scan {

// A restore prepares its files in this folder at the top of the workspace. Snapshots never hold it.
constexpr auto stagingName = ".paddock-restore";

struct Rules {
    std::vector<std::string> leftOutNames{"node_modules", ".venv", "__pycache__"};
    std::string dataFolder; // Paddock's own, as a relative path, when it lies inside the workspace
    uint64_t maxFileBytes = 256 << 20;
    uint64_t maxWatches = 1 << 20;

    void fields(auto &each) { each(leftOutNames, dataFolder, maxFileBytes, maxWatches); }
};

struct ScanRequest {
    bool full = false;               // look at every file, not only at those that were reported
    std::vector<std::string> mapped; // files that a process can write to without a system call

    void fields(auto &each) { each(full, mapped); }
};

struct Scanned {
    Hash root{};
    uint64_t leftOut = 0;
    uint64_t visited = 0; // names looked at
    uint64_t hashed = 0;  // files read

    void fields(auto &each) { each(root, leftOut, visited, hashed); }
};

class ScanSink : public ObjectSink {
public:
    // Called now and then. It stops the scan by throwing Failure.
    virtual void progress(uint64_t visited) = 0;
};

// One step of changing a folder. Names are single names in the folder that was entered last.
struct Step {
    enum class Action : uint8_t {
        Begin,     // makes the staging folder, and the workspace if it is gone
        StageFile, // starts the staged file `number`
        StageData,
        StageEnd, // with `mode`
        StageLink,
        Sync,   // all that is staged is on disk; nothing else has been touched so far
        Enter,  // makes the folder if it is missing
        Leave,  // and gives it `mode`
        Place,  // moves the staged file `number` here
        Remove, // a file, a link or an empty folder
        SetMode,
        End, // removes the staging folder
    };

    Action action = Action::End;
    std::string text; // a name, data, or a link's target
    uint64_t number = 0;
    uint16_t mode = 0;

    void fields(auto &each) { each(action, text, number, mode); }
};

// A workspace, here or behind a socket. Everything blocks, and throws Failure.
class Site {
public:
    virtual ~Site() = default;

    // Starts afresh from a result of cache(), whose objects must still be stored, or from nothing.
    // It is needed first, and again after a scan has failed.
    virtual void reset(const Rules &rules, std::string_view cache) = 0;
    virtual Scanned scan(const ScanRequest &request, ScanSink &sink) = 0;
    virtual std::string cache() = 0;
    // A step's failure may be thrown as late as by the next Sync or End.
    virtual void perform(const Step &step) = 0;
};

} // namespace paddock::scan
