#pragma once

#include "core/text/secrets/Screen.h"
#include "sandbox/protocol/Guarding.h"

#include <QStringList>

namespace paddock {

// Held changes in words, and as a person must see them.
struct HeldReport {
    QStringList paths; // relative where they lie in the workspace
    QString causes;    // such as ".envrc (direnv runs it)"
    QString diff;      // empty when it is too large to review, or cannot be shown without a secret

    // Blocks.
    static HeldReport of(const wire::Held &held, const QString &workspace,
                         const secrets::Screen &screen = {});
};

} // namespace paddock
