#include "sandbox/snapshots/FileTimes.h"

#include "sandbox/layout/GitIndex.h"
#include "sandbox/snapshots/GitState.h"

#include <cstring>
#include <fcntl.h>
#include <unistd.h>
#include <unordered_map>

namespace paddock::snapshots {

namespace {

using scan::FileTime;
using scan::Step;

constexpr off_t maxBytes = 32 << 20;

// By their last names, which is enough to tell a source from what is built.
std::set<std::string> trackedNames(Store &store, const Hash &root)
{
    std::set<std::string> names;
    for (const std::string folder : {gitName, layout::outsideGitName}) {
        const auto index = layout::GitIndex::parse(textAt(store, root, folder + "/index"));
        for (const layout::GitIndex::Entry &entry : index.value_or(layout::GitIndex()).entries)
            names.insert(layout::nameIn(entry.path));
    }
    return names;
}

} // namespace

void noteFileTimes(const std::string &timesFile, std::string_view records)
{
    const scan::Descriptor file(
        records.empty() ? -1 : open(timesFile.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
    if (!file)
        return;
    if (const off_t size = lseek(*file, 0, SEEK_END); size > maxBytes || size % sizeof(FileTime) != 0)
        std::ignore = ftruncate(*file, 0);
    layout::writeAll(*file, records);
}

void addFileTimes(const std::string &timesFile, Store &store, const Hash &result, std::vector<Step> &steps)
{
    std::unordered_map<int64_t, int64_t> times;
    for (const Step &step : steps) {
        if (step.time != 0)
            times[step.time] = 0;
    }
    if (times.empty())
        return;
    const scan::Descriptor file(open(timesFile.c_str(), O_RDONLY | O_CLOEXEC));
    const std::string records =
        layout::readAt(*file, 0, std::max<off_t>(0, lseek(*file, 0, SEEK_END))).value_or("");
    for (size_t at = 0; at + sizeof(FileTime) <= records.size(); at += sizeof(FileTime)) {
        FileTime record;
        std::memcpy(&record, &records[at], sizeof record);
        if (const auto wanted = times.find(record.key); wanted != times.end())
            wanted->second = record.time;
    }
    const std::set<std::string> tracked = trackedNames(store, result);
    for (Step &step : steps) {
        if (step.time != 0) {
            step.time = times[step.time];
            step.mayLookOld = !tracked.contains(step.text);
        }
    }
    steps.push_back({Step::Action::SetTimes});
}

} // namespace paddock::snapshots
