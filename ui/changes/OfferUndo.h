#pragma once

#include "core/engine/Session.h"
#include "core/undo/Undo.h"
#include "ui/theme/CallSummary.h"
#include "ui/workbench/Workbench.h"

namespace paddock {

inline QString conflictPrompt(const QString &cause, const QList<FileConflict> &conflicts)
{
    QString prompt = cause +
                     " left conflicts. Resolve them so that what each side meant is kept, and leave no "
                     "conflict marker or spare copy behind.\n";
    for (const FileConflict &conflict : conflicts)
        prompt += "\n- " + conflict.path + ": " + conflict.resolution;
    return prompt;
}

// Says what an undo, restore, rewind or revert did. Only the newest can be taken back this way.
inline void offerUndo(Workbench &workbench, const QString &text, const Restored &restored,
                      const QString &verb = "Undo")
{
    const auto undo = [&workbench, restored] {
        workbench.inSession([restored](Session &session) { return undoRestore(session, restored); });
    };
    QList<BannerButton> buttons{{verb, undo}};
    if (!restored.conflicts.isEmpty())
        buttons.append({"Resolve with the agent", [&workbench, restored] {
                            workbench.sendPrompt(
                                {conflictPrompt("Taking back earlier changes", restored.conflicts)});
                        }});
    workbench.frame().showBanner({"restored", revealHidden(text),
                                  restored.conflicts.isEmpty() ? Color::Success : Color::Warning, buttons});
}

inline void withdrawUndo(Workbench &workbench)
{
    workbench.frame().hideBanner("restored");
}

} // namespace paddock
