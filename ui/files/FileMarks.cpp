#include "ui/files/FileMarks.h"

#include "ui/files/FileSource.h"

namespace paddock {

FileMarks FileMarks::of(const QList<SnapshotChange> &changes)
{
    FileMarks marks;
    for (const SnapshotChange &change : changes) {
        marks.changes.insert(change.path, change.kind);
        const bool isFolder = change.before && change.before->kind == SnapshotEntry::Kind::Folder;
        FileType type = isFolder ? FileType::Folder : FileType::File;
        for (QString path = change.path; !path.isEmpty(); path = folderOf(path)) {
            marks.foldersWithChanges.insert(folderOf(path));
            if (change.kind == SnapshotChange::Kind::Deleted)
                marks.deleted[folderOf(path)].insert(path.section('/', -1), type);
            type = FileType::Folder;
        }
    }
    return marks;
}

} // namespace paddock
