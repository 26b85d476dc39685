#pragma once

#include "sandbox/SandboxInfo.h"

namespace paddock {

// Something that a command missed, and that is missing only because the sandbox hides it.
struct HiddenThing {
    QString finding;
    QStringList folders; // to grant, for a program on the user's PATH; a command cannot choose these

    QString withAdvice() const;
    PADDOCK_FIELDS(finding, folders)
};

// By the complaints in a command's output. Outside the workspace only the user's PATH is looked at, so that a
// made-up complaint learns nothing of other files.
QList<HiddenThing> hiddenThingsIn(const QString &output, const SandboxInfo &sandbox);

} // namespace paddock
