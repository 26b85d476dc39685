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

// Gives a checkout whose index, in `scratch`, has HEAD and these paths of the status as they are on disk.
// During an operation it has all that is staged too.
Task<Result<Checkout>> stageApart(Checkout checkout, GitStatus status, QSet<QString> paths, QString scratch);

} // namespace paddock
