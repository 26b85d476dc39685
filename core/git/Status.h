#pragma once

#include "core/git/Checkout.h"

namespace paddock {

struct GitStatus {
    struct File {
        QString path;   // from the top of the working tree
        QString change; // added, changed, deleted or conflict
        bool isStaged = false;
        bool leavesGit = false;     // its deletion is staged, whatever is on disk
        bool hasWorkInside = false; // it is a repository, and a commit here would not hold all that is in it

        bool operator==(const File &) const = default;
        // A new file of the kind that holds keys, which nobody commits by default.
        bool looksSecret() const;
    };

    QString branch; // empty when HEAD is detached
    QString head;   // empty before the first commit
    QString upstream;
    int ahead = 0;
    int behind = 0;
    QString operation; // under way: merge, rebase, cherry-pick or revert
    QList<File> files;
};
// A submodule has filters of its own, so only a click may look into one.
Task<Result<GitStatus>> statusOf(Checkout checkout, bool looksIntoSubmodules = false);

// Where a branch is pushed, and what it is compared with.
struct GitRemote {
    QString name; // empty when the repository has none
    QString url;  // without a password
    QString pushUrl;
    std::optional<int> unpushed; // commits; nothing if the remote is not known to have the branch
    QString defaultBranch;
    QString defaultRef; // the remote's, or else the local one
};
Task<GitRemote> remoteOf(Checkout checkout, QString branch);

} // namespace paddock
