#include "ui/window/Panes.h"

#include "ui/calls/Install.h"
#include "ui/changes/Install.h"
#include "ui/compare/Install.h"
#include "ui/exchange/Install.h"
#include "ui/files/Install.h"
#include "ui/inspector/Install.h"
#include "ui/models/Install.h"
#include "ui/output/Install.h"
#include "ui/preview/Install.h"
#include "ui/sandbox/Install.h"
#include "ui/script/Install.h"
#include "ui/settings/Install.h"
#include "ui/snapshots/Install.h"
#include "ui/terminal/Install.h"

namespace paddock {

void installPanes(Workbench &workbench)
{
    installModels(workbench);
    installFiles(workbench);
    installCalls(workbench);
    installInspector(workbench);
    installChanges(workbench);
    installPreview(workbench);
    installOutput(workbench);
    installTerminal(workbench);
    installSandbox(workbench);
    installSnapshots(workbench);
    installCompare(workbench);
    installScript(workbench);
    installExchange(workbench);
    installSettings(workbench);
}

} // namespace paddock
