#pragma once

namespace paddock {

class Workbench;

// The composer's button for the conversation's agent, and the dialog for its tools, rules and context.
void installConversationSettings(Workbench &workbench);

} // namespace paddock
