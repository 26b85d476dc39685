#include "ui/workbench/Panes.h"

#include "ui/settings/Pages.h"

namespace paddock {

void installSettings(Workbench &workbench)
{
    addSettingsPages(workbench);
    installConversationSettings(workbench);
    installProjectTrust(workbench);
    installMcpSignIn(workbench);
}

} // namespace paddock
