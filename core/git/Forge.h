#pragma once

#include "core/git/Status.h"

#include <QUrl>

// Pull requests, through the user's gh.

namespace paddock {

struct PullRequest {
    struct Check {
        enum class State { Pending, Passed, Failed, Skipped };

        QString name;
        State state = State::Pending;
        QString url;
    };

    int number = 0;
    QString title;
    QString state; // open, closed or merged
    QString url;
    QList<Check> checks;
};

bool hasGh();
// That of the current branch, if it has one.
Task<Result<std::optional<PullRequest>>> pullRequestOf(Session &session, Cancel cancel);

struct PullRequestDraft {
    QString repository; // the address of the one that gh chooses, which for a fork is its parent
    QString title;
    QString body;
    QString base;
};

// From the messages of the branch's own commits.
Task<Result<PullRequestDraft>> draftPullRequest(Session &session, Cancel cancel);
// The branch must have been pushed.
Task<Result<>> openPullRequest(Session &session, PullRequestDraft draft, Cancel cancel);
// The end of a failed job of GitHub Actions.
Task<Result<QString>> logOfCheck(Session &session, PullRequest request, PullRequest::Check check,
                                 Cancel cancel);

// The forge's own page for a new pull request. Invalid for a remote that is no server.
QUrl comparePage(const GitRemote &remote, const QString &branch);

} // namespace paddock
