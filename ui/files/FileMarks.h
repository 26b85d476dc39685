#pragma once

#include "core/workspace/SnapshotFiles.h"
#include "sandbox/client/Files.h"

#include <QHash>
#include <QSet>

namespace paddock {

// How the tree differs from the start of the thread.
struct FileMarks {
    QHash<QString, SnapshotChange::Kind> changes; // by path
    QSet<QString> foldersWithChanges;
    // By folder: the deleted files, and the folders that lead to them.
    QHash<QString, QHash<QString, FileType>> deleted;

    static FileMarks of(const QList<SnapshotChange> &changes);
};

} // namespace paddock
