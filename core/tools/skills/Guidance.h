#pragma once

#include "core/tools/skills/Instructions.h"
#include "core/tools/skills/Skills.h"

namespace paddock {

// What a run is told beside the conversation. It is read once for each run, so that the prompt stays the
// same from step to step and providers can cache it.
struct Guidance {
    QString opening; // Paddock's prompt, the surroundings, the user's instructions and the agent's
    QString project; // AGENTS.md and its like
    SkillSet skills;
    std::shared_ptr<Instructions> instructions; // for those further down
    QStringList warnings;

    QString systemPrompt(bool listsSkills) const;
};

Task<Result<Guidance>> loadGuidance(Config config, Settings settings, SandboxInfo sandbox, SkillSet personal,
                                    WorkspaceReader reader);

// How the repository's own words are put to the model.
QString projectPrompt(const QList<InstructionFile> &files);

} // namespace paddock
