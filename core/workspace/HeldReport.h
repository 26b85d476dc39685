#pragma once

#include "sandbox/base/Result.h"
#include "sandbox/protocol/Guarding.h"

#include <QStringList>

namespace paddock {

// Held changes in words, and as a person must see them.
struct HeldReport {
    QStringList paths; // relative where they lie in the workspace
    QString causes;    // such as ".envrc (direnv runs it)"
    QString diff;      // empty when it is too large to review

    // Blocks.
    static HeldReport of(const wire::Held &held, const QString &workspace);
};

} // namespace paddock
