#pragma once

#include <QList>
#include <QString>

namespace paddock {

enum class FileType { File, Folder, Symlink, Other };

struct FileEntry {
    QString path; // from stat: resolved, and relative when in the workspace; from list: below the folder
    FileType type = FileType::File;
    qint64 size = 0;
    int mode = 0;
    qint64 modifiedAt = 0;
};

struct FileBytes {
    QByteArray bytes;
    qint64 size = 0; // of the whole file
};

struct FileLines {
    QByteArray bytes;      // with their line ends
    QByteArray head;       // the file's first 8 KiB, to tell its kind and encoding
    qint64 endLine = 0;    // the last line in `bytes`; startLine - 1 when there is none
    bool lineCut = false;  // the one line in `bytes` was longer than maxBytes
    qint64 totalLines = 0; // counting a last line that has no line end
    qint64 size = 0;
    QString sha256; // of the whole file; empty for one over 32 MiB
};

// Read back from disk after the write.
struct WrittenFile {
    qint64 size = 0;
    qint64 lines = 0;
    QString sha256;
    bool created = false;
};

// A file that the host runs or obeys by itself, and that changes only with a person's approval.
struct GuardedFile {
    QString path; // absolute, without symlinks
    QString why;  // such as "direnv runs it"
};

struct ListOptions {
    int depth = 1;
    bool includeHidden = true;
    int maxEntries = 10'000;
    QStringList unopened; // names of folders that are listed but not entered, such as ".git"
};

// Sorted by path. When there are too many entries, the deepest are left out. Symlinks are not followed.
struct Listing {
    QList<FileEntry> entries;
    bool truncated = false;
};

} // namespace paddock
