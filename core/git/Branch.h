#pragma once

#include "core/git/Checkout.h"

namespace paddock {

struct BranchMade {
    QString origin; // the folder
    QString commit;
    QStringList leftOut; // new files that look secret
};
// Makes the branch in the repository that a copy came from, with the copy's commits and one more for what is
// uncommitted. It changes no working tree and no index. Without a message, that commit has the thread's
// title.
Task<Result<BranchMade>> applyAsBranch(Session &session, QString name, QString message, Cancel cancel);

// Such as "fix-the-login" for "Fix the login!".
QString branchNameFor(const QString &title);

} // namespace paddock
