#pragma once

#include "core/git/Status.h"
#include "core/journal/Timeline.h"

namespace paddock {

struct CommitRequest {
    QString message;
    QStringList paths; // of GitStatus; what else is staged stays so
    QString branch;    // made first, unless it is the current one or empty
};
// Runs the user's hooks, and gives git's summary. Error::Kind::Busy while the thread runs.
Task<Result<QString>> commitFiles(Session &session, CommitRequest request, Cancel cancel);

// Has the thread's model write a message for these paths of GitStatus, in the style of the repository.
Task<Result<QString>> draftCommitMessage(Session &session, QStringList paths, Cancel cancel);

// Pushes the current branch, never by force, to the address that the user was shown.
Task<Result<>> pushBranch(Session &session, QString pushUrl, Cancel cancel);

struct BranchMade {
    QString origin; // the folder
    QString commit;
    QStringList leftOut; // untracked files that look secret
};
// Makes the branch in the repository that a copy came from, with the copy's commits and one more for what is
// uncommitted. It changes no working tree and no index. Without a message, that commit has the thread's
// title.
Task<Result<BranchMade>> applyAsBranch(Session &session, QString name, QString message, Cancel cancel);

// Such as "fix-the-login" for "Fix the login!".
QString branchNameFor(const QString &title);

} // namespace paddock
