#include "ui/window/WebEngineSetup.h"

#include "ui/preview/SealedView.h"

#include <QLoggingCategory>
#include <map>
#include <unistd.h>

namespace paddock {

namespace {

std::map<const char *, QByteArray> earlierValues; // null where there was none

void lend(const char *variable, const QByteArray &value)
{
    earlierValues.emplace(variable, qgetenv(variable));
    qputenv(variable, value);
}

} // namespace

void setUpWebEngine()
{
    // Chromium refuses to start as root with its sandbox on.
    if (geteuid() == 0)
        lend("QTWEBENGINE_DISABLE_SANDBOX", "1");
    lend("QTWEBENGINE_CHROMIUM_FLAGS",
         qgetenv("QTWEBENGINE_CHROMIUM_FLAGS") + ' ' + SealedView::chromiumFlags());
    // The pages are text. Drawing them in software spares the whole window a trip through OpenGL.
    if (!qEnvironmentVariableIsSet("QT_QUICK_BACKEND"))
        lend("QT_QUICK_BACKEND", "software");
    QLoggingCategory::setFilterRules("qt.webenginecontext.info=false");
}

void restoreEnvironment()
{
    for (const auto &[variable, value] : std::exchange(earlierValues, {}))
        value.isNull() ? qunsetenv(variable) : qputenv(variable, value);
}

} // namespace paddock
