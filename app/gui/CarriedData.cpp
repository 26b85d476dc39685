#include "app/gui/CarriedData.h"

#include "base/Carried.h"

#include <QFile>
#include <QFontDatabase>

namespace paddock {

CarriedData::CarriedData()
{
    offer("FONTCONFIG_FILE", "/etc/fonts/fonts.conf", "fonts.conf");
    offer("XKB_CONFIG_ROOT", "/usr/share/X11/xkb", "xkb");
}

void CarriedData::finishLoading()
{
    if (m_variables.contains("FONTCONFIG_FILE"))
        QFontDatabase::families(); // fontconfig reads its configuration on first use
    for (const QByteArray &variable : std::exchange(m_variables, {}))
        qunsetenv(variable.constData());
}

void CarriedData::offer(const char *variable, const QString &usualPlace, const QString &name)
{
    const QString carried = carriedFile(name);
    if (carried.isEmpty() || qEnvironmentVariableIsSet(variable) || QFile::exists(usualPlace))
        return;
    qputenv(variable, QFile::encodeName(carried));
    m_variables.append(variable);
}

} // namespace paddock
