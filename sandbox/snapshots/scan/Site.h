#pragma once

#include "sandbox/snapshots/scan/Tree.h"

namespace paddock::scan {

// A restore prepares its files in this folder at the top of the workspace. Snapshots never hold it.
constexpr auto stagingName = ".paddock-restore";

struct Rules {
    std::vector<std::string> leftOutNames{pythonCacheName};
    std::vector<std::string> keptNames; // of folders that are never taken for caches
    std::string dataFolder; // Paddock's own, as a relative path, when it lies inside the workspace
    uint64_t maxFileBytes = 256 << 20;
    uint64_t maxWatches = 1 << 20;

    void fields(auto &each) { each(leftOutNames, keptNames, dataFolder, maxFileBytes, maxWatches); }
};

struct ScanRequest {
    bool full = false;               // look at every file, not only at those that were reported
    std::vector<std::string> mapped; // files that a process can write to without a system call
    std::vector<std::string> kept;   // from now on, neither their size nor a tag leaves these paths out

    void fields(auto &each) { each(full, mapped, kept); }
};

struct FileTime {
    int64_t key = 0;
    int64_t time = 0;

    static int64_t keyOf(std::string_view path, const Hash &content);
};

struct Scanned {
    Hash root{};
    uint64_t leftOut = 0;
    uint64_t visited = 0;             // names looked at
    uint64_t hashed = 0;              // files read
    std::string times;                // a FileTime for each of those
    std::vector<std::string> unsaved; // left out, and neither caches nor by the user's choice

    void fields(auto &each) { each(root, leftOut, visited, hashed, times, unsaved); }
};

class ScanSink : public ObjectSink {
public:
    // Called now and then. It stops the scan by throwing Failure.
    virtual void progress(uint64_t visited) = 0;
    // It may take them now, and not with the result.
    virtual void takeTimes(std::string &) {}
    // Empty where the store is on another machine.
    Listing::Fetch fetch;
};

// One step of changing a folder. Names are single names in the folder that was entered last.
struct Step {
    enum class Action : uint8_t {
        Begin,         // makes the staging folder, and the workspace if it is gone
        BeginRemoving, // the same without a staging folder, for which a full disk has no room
        StageFile,     // starts the staged file `number`, with the traits in `text`
        StageData,
        StageEnd, // with `mode`
        StageLink,
        StageHardLink, // to the path in `text`
        Sync,          // all that is staged is on disk; nothing else has been touched so far
        Enter,         // makes the folder if it is missing
        Leave,         // and gives it `mode`, and the traits in `text` if there are any
        Place,         // moves the staged file `number` here
        Remove,        // a file, a link or an empty folder
        RemoveCache,
        SetMode,
        SetTimes, // of the files that were placed
        End,      // removes the staging folder
    };

    Action action = Action::End;
    std::string text; // a name, data, or a link's target
    uint64_t number = 0;
    uint16_t mode = 0;
    int64_t time = 0; // these two are as in PlacedFile
    bool mayLookOld = false;

    void fields(auto &each) { each(action, text, number, mode, time, mayLookOld); }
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
    // As copyFolder(), from a folder of the same machine. The copy is on disk when this returns.
    virtual std::vector<std::string> copyFrom(const std::string &source, const Rules &rules) = 0;
};

} // namespace paddock::scan
