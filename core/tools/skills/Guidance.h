#pragma once

#include "core/tools/skills/Skills.h"

namespace paddock {

// What a run is told beside the conversation. It is read once for each run, so that the prompt stays the
// same from step to step and providers can cache it.
struct Guidance {
    QString opening; // Paddock's prompt, the user's instructions and the agent's
    QString project; // AGENTS.md
    SkillSet skills;
    QStringList warnings;

    QString systemPrompt(bool listsSkills) const;
};

Task<Result<Guidance>> loadGuidance(Config config, Settings settings, SkillSet personal,
                                    WorkspaceReader reader);

} // namespace paddock
