#include "sandbox/layout/PastFiles.h"

#include "sandbox/layout/Collection.h"
#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/Git.h"
#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/SecretNames.h"
#include "sandbox/layout/Walk.h"

#include <fcntl.h>
#include <map>

namespace paddock::layout {

namespace {

constexpr size_t maxRepositories = 200;
constexpr size_t maxVersions = 2000;
constexpr size_t maxBytes = 8 << 20;

void addPastFiles(const std::string &workspace, const std::string &folder, wire::Collect::Reply &files,
                  size_t &total)
{
    const Git git({});
    const std::vector<std::string> top = git.lines({"-C", folder, "rev-parse", "--show-toplevel"});
    if (top.empty())
        return;
    // Pairs of ":MODE MODE OLD NEW STATUS" and a path.
    const std::vector<std::string> changes =
        git.lines({"-C", top.front(), "log", "--all", "--reflog", "--full-history", "--root", "-m",
                   "--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-follow",
                   "--no-show-signature", "--diff-filter=AM", "--", ":(glob)**/.*", ":(glob)**/_netrc"},
                  '\0');
    std::map<std::string, std::string> paths; // by object
    for (size_t index = 1; index < changes.size() && paths.size() < maxVersions; index += 2) {
        const SecretFile kind = secretFileAt(changes[index]);
        if (const auto fields = split(changes[index - 1], ' ');
            fields.size() == 5 && kind != SecretFile::None && kind != SecretFile::Example)
            paths.emplace(fields[3], joined(top.front(), changes[index]));
    }
    std::string wanted;
    for (const auto &[object, path] : paths)
        wanted += object + '\n';
    const std::string objects =
        wanted.empty() ? "" : git({"-C", top.front(), "cat-file", "--batch"}, wanted).value_or("");

    // Each is "OBJECT blob SIZE\nBYTES\n", or in a partial clone "OBJECT missing\n".
    for (size_t at = 0, end = 0; total < maxBytes && (end = objects.find('\n', at)) != std::string::npos;) {
        const std::vector<std::string> head = split(objects.substr(at, end - at), ' ');
        at = end + 1;
        if (head.size() != 3)
            continue;
        const size_t size = std::strtoull(head[2].c_str(), nullptr, 10);
        const std::string &path = paths[head[0]];
        files.push_back({isWithin(path, workspace) ? below(path, workspace) : path,
                         objects.substr(at, std::min(size, maxCollectedFileBytes))});
        total += files.back().bytes.size();
        at += size + 1;
    }
}

} // namespace

wire::Collect::Reply pastSecretFiles(const std::string &workspace)
{
    std::vector<std::string> folders{workspace};
    walk(*Descriptor(open(workspace.c_str(), O_PATH | O_CLOEXEC)), [&](const WalkedName &entry) {
        if (entry.name == ".git" && entry.path != entry.name && folders.size() < maxRepositories)
            folders.push_back(joined(workspace, parentOf(entry.path)));
        return entry.name != ".git" && !holdsPackages(entry.name);
    });
    wire::Collect::Reply files;
    for (size_t total = 0; const std::string &folder : folders)
        addPastFiles(workspace, folder, files, total);
    return files;
}

} // namespace paddock::layout
