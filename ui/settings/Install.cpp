#include "ui/settings/Install.h"

#include "ui/settings/ConversationSettings.h"
#include "ui/settings/Pages.h"
#include "ui/settings/ProjectTrust.h"

namespace paddock {

void installSettings(Workbench &workbench)
{
    addSettingsPages(workbench);
    installConversationSettings(workbench);
    installProjectTrust(workbench);
}

} // namespace paddock
