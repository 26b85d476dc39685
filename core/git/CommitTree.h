#pragma once

#include "core/git/Checkout.h"

namespace paddock {

enum class CommitChoice { Head, DefaultBranch }; // the second is where the current branch left that one

// Two roots for the functions of SnapshotFiles.h, until the next gc. They differ in just what git would show
// against that commit, untracked files included.
struct CommitRoots {
    QString commit;
    QString present;
};
Task<Result<CommitRoots>> compareWithCommit(Session &session, CommitChoice choice);

} // namespace paddock
