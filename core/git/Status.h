#pragma once

#include "core/git/Checkout.h"

namespace paddock {

struct GitStatus {
    struct File {
        QString path;   // from the top of the working tree
        QString change; // added, changed, deleted or conflict
        bool isTracked = true;

        bool operator==(const File &) const = default;
        // An untracked file of the kind that holds keys, which nobody commits by default.
        bool looksSecret() const;
    };

    QString branch; // empty when HEAD is detached
    QString head;   // empty before the first commit
    QString upstream;
    int ahead = 0;
    int behind = 0;
    bool isMerging = false;
    QList<File> files;
};
Task<Result<GitStatus>> statusOf(Checkout checkout);

// Where a branch is pushed, and what it is compared with.
struct GitRemote {
    QString name; // empty when the repository has none
    QString url;  // without a password
    QString pushUrl;
    QString defaultBranch;
    QString defaultRef; // the remote's, or else the local one
};
Task<GitRemote> remoteOf(Checkout checkout, QString branch);

} // namespace paddock
