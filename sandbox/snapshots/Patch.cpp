#include "sandbox/snapshots/Patch.h"

#include "sandbox/snapshots/TextDiff.h"

#include <sys/stat.h>

namespace paddock::snapshots {

namespace {

// As git writes a name: in quotes, with escapes, if it needs any.
QByteArray patchName(const char *side, const std::string &path)
{
    QByteArray escaped;
    for (const char byte : path) {
        const auto code = static_cast<unsigned char>(byte);
        if (byte == '"' || byte == '\\')
            escaped.append('\\').append(byte);
        else if (code < ' ' || code > '~')
            escaped += '\\' + QByteArray::number(code, 8).rightJustified(3, '0');
        else
            escaped += byte;
    }
    return escaped.contains('\\') ? '"' + (side + escaped) + '"' : side + escaped;
}

QByteArray gitMode(const Entry &entry)
{
    if (entry.kind == Kind::Link)
        return "120000";
    return entry.mode & S_IXUSR ? "100755" : "100644";
}

QByteArray modeLines(const MaybeEntry &before, const MaybeEntry &after)
{
    if (!before)
        return "new file mode " + gitMode(*after) + '\n';
    if (!after)
        return "deleted file mode " + gitMode(*before) + '\n';
    if (gitMode(*before) != gitMode(*after))
        return "old mode " + gitMode(*before) + "\nnew mode " + gitMode(*after) + '\n';
    return {};
}

QByteArray filePatch(Store &store, const std::string &path, const MaybeEntry &before, const MaybeEntry &after,
                     const PatchFilter &filter)
{
    const QByteArray oldName = patchName("a/", path);
    const QByteArray newName = patchName("b/", path);
    const QByteArray modes = modeLines(before, after);
    QByteArray patch = "diff --git " + oldName + ' ' + newName + '\n' + modes;
    if (before && after && before->hash == after->hash)
        return modes.isEmpty() ? QByteArray() : patch;

    const QByteArray oldBytes = before ? QByteArray::fromStdString(contentOf(store, *before)) : "";
    const QByteArray newBytes = after ? QByteArray::fromStdString(contentOf(store, *after)) : "";
    const QByteArray noId(40, '0');
    patch += "index " + (before ? gitBlobId(oldBytes) : noId) + ".." + (after ? gitBlobId(newBytes) : noId) +
             (modes.isEmpty() ? ' ' + gitMode(*after) : QByteArray()) + '\n';
    const QByteArray body = patchBody(oldBytes, newBytes);
    const QByteArray nameEnd = path.find(' ') == std::string::npos ? "\n" : "\t\n";
    if (body.startsWith("@@"))
        patch += "--- " + (before ? oldName + nameEnd : "/dev/null\n") + "+++ " +
                 (after ? newName + nameEnd : "/dev/null\n");
    return filter ? filter(path, oldBytes, newBytes, patch + body) : patch + body;
}

} // namespace

void writePatch(Store &store, const Hash &before, const Hash &after,
                const std::function<void(const QByteArray &)> &write, const PatchFilter &filter)
{
    forEachChange(store, before, after, GitFolders::PassOver,
                  [&](const std::string &path, const MaybeEntry &old, const MaybeEntry &fresh) {
                      if ((isKind(old, Kind::Folder) || isKind(fresh, Kind::Folder)) &&
                          scan::isDependencyName(layout::nameIn(path)))
                          return write("# " + patchName("", path) +
                                       (!old    ? " was added"
                                        : fresh ? " has changed"
                                                : " was deleted") +
                                       ". Dependencies are not shown.\n");
                      // git refuses to write a worktree's or submodule's `.git` file.
                      if (isKind(old, Kind::Folder) || isKind(fresh, Kind::Folder) ||
                          (old ? old : fresh)->name == gitName)
                          return;
                      if (old && fresh && old->kind != fresh->kind)
                          write(filePatch(store, path, old, {}, filter) +
                                filePatch(store, path, {}, fresh, filter));
                      else
                          write(filePatch(store, path, old, fresh, filter));
                  });
}

} // namespace paddock::snapshots
