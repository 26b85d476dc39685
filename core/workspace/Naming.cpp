#include "core/workspace/Naming.h"

#include "sandbox/snapshots/GitState.h"

#include <QDir>

namespace paddock::undo {

namespace {

constexpr char16_t escapedByte = 0xdc00;
constexpr qsizetype namesShown = 10;

// In the order of scan::Reason.
constexpr std::array leftOutReasons{"left out",
                                    "a cache, or named in the configuration",
                                    "a folder with a CACHEDIR.TAG",
                                    "a socket, pipe or device",
                                    "over the size limit",
                                    "not readable",
                                    "nested too deeply",
                                    "Paddock's own data"};

} // namespace

QString rootText(const Hash &root)
{
    return QByteArray(reinterpret_cast<const char *>(root.data()), std::ssize(root)).toHex();
}

Hash rootHash(const QString &text)
{
    const QByteArray bytes = QByteArray::fromHex(text.toLatin1());
    Hash root{};
    scan::expectWellFormed(text.isEmpty() || bytes.size() == std::ssize(root));
    std::ranges::copy(bytes, root.begin());
    return root;
}

Hash storedRoot(Store &store, const QString &root)
{
    const Hash hash = rootHash(root);
    if (!root.isEmpty() && !store.has(hash))
        throw scan::Failure(
            "This snapshot's files are missing from the store. They are damaged, or the thread was "
            "imported without them. Choose another snapshot.");
    return hash;
}

// An imported event may name no root, and going back to that must not delete every file.
Hash filesOf(Store &store, const event::Snapshot &snapshot)
{
    return storedRoot(store, snapshot.root.isEmpty() ? rootText({}) : snapshot.root);
}

QString pathInWorkspace(const QString &given, const QString &workspace)
{
    const QString path =
        QDir::cleanPath(given.startsWith('/') ? QDir(workspace).relativeFilePath(given) : given);
    return path == "." ? QString() : path;
}

QString pathText(std::string_view bytes)
{
    QString text;
    for (QByteArrayView rest(bytes.data(), bytes.size()); !rest.isEmpty();) {
        const auto lead = static_cast<uchar>(rest.front());
        const QByteArrayView character =
            rest.first(std::clamp<qsizetype>(std::countl_one(lead), 1, rest.size()));
        // The dot keeps Qt from dropping a byte order mark.
        if (lead < 0x80)
            text += QLatin1Char(rest.front());
        else if (character.isValidUtf8())
            text += QString::fromUtf8('.' + character.toByteArray()).mid(1);
        else
            text += QChar(escapedByte + lead);
        rest = rest.sliced(character.isValidUtf8() ? character.size() : 1);
    }
    return text;
}

std::string pathBytes(const QString &text)
{
    std::string bytes;
    qsizetype start = 0;
    for (qsizetype index = 0; index < text.size(); ++index) {
        if (text[index].isLowSurrogate() && (index == 0 || !text[index - 1].isHighSurrogate())) {
            bytes += text.mid(start, index - start).toStdString() + static_cast<char>(text[index].cell());
            start = index + 1;
        }
    }
    return bytes + text.mid(start).toStdString();
}

SnapshotEntry describeEntry(std::string_view path, const snapshots::Entry &entry)
{
    static_assert(static_cast<int>(SnapshotEntry::Kind::LeftOut) == static_cast<int>(scan::Kind::LeftOut));
    return {pathText(path), static_cast<SnapshotEntry::Kind>(entry.kind), entry.mode,
            entry.kind == scan::Kind::Folder ? 0 : static_cast<qint64>(entry.size),
            entry.kind == scan::Kind::LeftOut ? leftOutReasons.at(static_cast<size_t>(entry.reason)) : ""};
}

QList<SnapshotChange> listChanges(Store &store, const Hash &before, const Hash &after,
                                  snapshots::GitFolders git)
{
    using enum SnapshotChange::Kind;
    QList<SnapshotChange> changes;
    forEachChange(store, before, after, git,
                  [&](const std::string &path, const auto &old, const auto &fresh) {
                      SnapshotChange change{.kind = !old ? Added : fresh ? Changed : Deleted};
                      if (old)
                          change.before = describeEntry(path, *old);
                      if (fresh)
                          change.after = describeEntry(path, *fresh);
                      change.path = (old ? change.before : change.after)->path;
                      changes.append(std::move(change));
                  });
    return changes;
}

Hash withoutFile(Store &store, Hash root, std::string path)
{
    do {
        root = withEntry(store, root, path, std::nullopt);
        path = path.substr(0, path.rfind('/') == std::string::npos ? 0 : path.rfind('/'));
    } while (!path.empty() && snapshots::isEmptyFolder(snapshots::folderOf(entryAt(store, root, path))));
    return root;
}

QStringList listMoves(Store &store, const Hash &before, const Hash &after)
{
    QStringList moves;
    for (const std::string &move : referenceMoves(store, before, after))
        moves.append(QString::fromStdString(move));
    return moves;
}

QString fewOf(const QStringList &names)
{
    const qsizetype more = names.size() - namesShown;
    return names.mid(0, namesShown).join(", ").toUtf8() + (more > 0 ? QString(" and %1 more").arg(more) : "");
}

QString fewOf(const std::vector<std::string> &paths)
{
    QStringList names;
    std::ranges::transform(paths, std::back_inserter(names), pathText);
    return fewOf(names);
}

QString fewOf(const QList<SnapshotChange> &changes)
{
    QStringList names;
    for (const SnapshotChange &change : changes)
        names.append(change.path + " (" + nameOf(change.kind) + ')');
    return fewOf(names);
}

} // namespace paddock::undo
