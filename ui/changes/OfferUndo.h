#pragma once

#include "core/engine/Session.h"
#include "core/undo/Undo.h"
#include "ui/theme/CallSummary.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

// Says what an undo, restore, rewind or revert did. Only the newest can be taken back this way.
inline void offerUndo(Workbench &workbench, const QString &text, const Restored &restored,
                      const QString &verb = "Undo")
{
    const auto undo = [&workbench, restored] {
        workbench.inSession([restored](Session &session) { return undoRestore(session, restored); });
    };
    workbench.frame().showBanner({"restored",
                                  revealHidden(text),
                                  restored.conflicts.isEmpty() ? Color::Success : Color::Warning,
                                  {{verb, undo}}});
}

inline void withdrawUndo(Workbench &workbench)
{
    workbench.frame().hideBanner("restored");
}

} // namespace paddock
