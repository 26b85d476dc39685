#pragma once

#include "core/tools/Tool.h"

namespace paddock {

class SandboxHost;
class ThreadState;
class UserModules;

// Gathers a thread's tools and instructions: built-in, configured, from skills and from MCP servers.
class Toolbox {
public:
    Toolbox(ThreadState &thread, SandboxHost &sandbox, UserModules &modules);
    ~Toolbox();

    // Before a run: checks the tools that the thread names and the per-run context, and registers its
    // secrets.
    Result<> checkContext();
    Task<Result<ToolSet>> activeTools(Cancel cancel);
    Task<Result<QString>> systemPrompt(Cancel cancel);

    // These need a Hold. Each tells the model once: of the skills that its new prompts name as /skill, and of
    // the instructions in the folders that lead to a file.
    Result<> giveNamedSkills();
    Task<> giveInstructionsFor(CallFacts call);
    // The folders of skills that lie outside the workspace: the sandbox shows them read-only.
    QStringList skillFolders();

    QJsonObject contextFor(const Tool &tool) const;
    // A required key of the tool's context that this run was not given; empty when it has them all.
    QString missingContext(const Tool &tool) const;

    Task<> close();

    std::function<Task<ToolOutput>(Invocation)> runHelper; // for the tool Agent

private:
    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
