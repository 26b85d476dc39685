#include "sandbox/warden/Merges.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"

#include <algorithm>
#include <set>
#include <sys/mman.h>
#include <unistd.h>

namespace paddock::warden {

namespace {

using layout::Descriptor;

constexpr size_t markerSize = 7;
constexpr size_t maxMergedBytes = 1 << 20;

bool isMarker(std::string_view line)
{
    return (line.starts_with("<<<<<<<") || line.starts_with("|||||||") || line.starts_with(">>>>>>>")) &&
           std::ranges::all_of(line.substr(markerSize), [](unsigned char letter) {
               return std::isalnum(letter) ||
                      std::string_view(" \r.,:_-/#()").find(char(letter)) != std::string_view::npos;
           });
}

std::string withoutLabels(std::string_view text)
{
    std::string result;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        result.append(isMarker(line) ? line.substr(0, markerSize) : line).push_back('\n');
        text.remove_prefix(std::min(text.size(), line.size() + 1));
    }
    return result;
}

std::set<std::string> linesIn(const std::string &text)
{
    const wire::Strings lines = layout::split(text, '\n');
    return {lines.begin(), lines.end()};
}

// Git's exit status counts the conflicts, so the result is read from the file that it rewrites.
std::string mergedByGit(const layout::Git &git, const char *style,
                        const std::array<std::string_view, 3> &sides)
{
    wire::Strings command{"merge-file", style, "-Lours", "-Lbase", "-Ltheirs"};
    std::vector<Descriptor> files;
    for (const std::string_view side : sides) {
        layout::writeAll(*files.emplace_back(memfd_create("side", MFD_CLOEXEC)), side);
        command.push_back("/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(*files.back()));
    }
    git(command);
    return layout::smallFile(layout::pathOf(*files.front()));
}

} // namespace

bool isMergeOf(const layout::Git &git, const std::string &merged, const std::string &ours,
               const wire::Strings &known)
{
    if (merged.size() >= maxMergedBytes)
        return false;
    const std::string wanted = withoutLabels(merged);
    const char *style = wanted.find("|||||||\n") == std::string::npos ? "--no-diff3" : "--diff3";
    std::set<std::string> added = linesIn(wanted);
    for (const std::string &line : linesIn(ours + "\n<<<<<<<\n|||||||\n=======\n=======\r\n>>>>>>>"))
        added.erase(line);
    for (const std::string &theirs : known) {
        for (const std::string &base : known) {
            if (&base != &theirs && std::ranges::includes(linesIn((theirs + '\n').append(base)), added) &&
                withoutLabels(mergedByGit(git, style, {ours, base, theirs})) == wanted)
                return true;
        }
    }
    return false;
}

} // namespace paddock::warden
