#pragma once

#include <initializer_list>

namespace paddock {

class Workbench;

// Each is in the Install.cpp of its folder, and adds its docks, tabs and commands to the frame.
void installAttempts(Workbench &workbench);
void installCalls(Workbench &workbench);
void installChanges(Workbench &workbench);
void installChecks(Workbench &workbench);
void installCompare(Workbench &workbench);
void installEditor(Workbench &workbench);
void installExchange(Workbench &workbench);
void installFiles(Workbench &workbench);
void installGit(Workbench &workbench);
void installInspector(Workbench &workbench);
void installModels(Workbench &workbench);
void installOutput(Workbench &workbench);
void installPreview(Workbench &workbench);
void installSandbox(Workbench &workbench);
void installScript(Workbench &workbench);
void installSettings(Workbench &workbench);
void installSnapshots(Workbench &workbench);
void installTerminal(Workbench &workbench);

// The composer's button for the conversation's agent, and the dialog for its tools, rules and context.
void installConversationSettings(Workbench &workbench);
// The banner about a project configuration that is not trusted, and the dialog that shows its content.
void installProjectTrust(Workbench &workbench);
// The banner for an MCP server that wants the user to sign in.
void installMcpSignIn(Workbench &workbench);
// Starts a folder's first snapshot when it is opened, and frees unused storage while no agent works.
void installHousekeeping(Workbench &workbench);
// The list of conversations, with search, rename and delete.
void installThreads(Workbench &workbench);
// Opens the demo on request, and says what is recorded whenever one of its threads is shown.
void installDemo(Workbench &workbench);

inline void installPanes(Workbench &workbench)
{
    for (const auto install :
         {installModels, installFiles, installCalls, installInspector, installChanges, installGit,
          installEditor, installPreview, installOutput, installTerminal, installSandbox, installSnapshots,
          installCompare, installChecks, installAttempts, installScript, installExchange, installSettings})
        install(workbench);
}

} // namespace paddock
