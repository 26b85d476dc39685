#include "app/gui/CarriedData.h"

#include "base/Carried.h"

#include <QFile>
#include <QFontDatabase>
#include <dlfcn.h>

namespace paddock {

constexpr const char *keyboardData = "/usr/share/X11/xkb";

CarriedData::CarriedData()
{
    offerCarriedFileTypes();
    offer("FONTCONFIG_FILE", "/etc/fonts/fonts.conf", "fonts.conf");
    offer("XKB_CONFIG_ROOT", keyboardData, "xkb");
    // These desktops leave a Wayland window's frame to Qt, which draws none without a GPU driver.
    const QString desktop = qEnvironmentVariable("XDG_CURRENT_DESKTOP");
    if (!carriedFile("plugins").isEmpty() && !qEnvironmentVariableIsEmpty("DISPLAY") &&
        (desktop.contains("GNOME") || desktop.contains("Pantheon")))
        lend("QT_QPA_PLATFORM", "xcb;wayland");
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
    if (!carried.isEmpty() && !QFile::exists(usualPlace))
        lend(variable, QFile::encodeName(carried));
}

void CarriedData::lend(const char *variable, const QByteArray &value)
{
    if (qEnvironmentVariableIsSet(variable))
        return;
    qputenv(variable, value);
    m_variables.append(variable);
}

} // namespace paddock

// Under X11, Chromium looks for the keyboard data only in the usual place, and aborts without it.
// This takes the place of xkbcommon's function, to add the archive's when that fails.
extern "C" [[gnu::visibility("default")]] int
xkb_context_include_path_append(void *context, const char *path) // NOLINT(readability-identifier-naming)
{
    static const auto append = reinterpret_cast<int (*)(void *, const char *)>(dlsym(RTLD_NEXT, __func__));
    if (append(context, path))
        return 1;
    const QString carried = qstrcmp(path, paddock::keyboardData) == 0 ? paddock::carriedFile("xkb") : "";
    return carried.isEmpty() ? 0 : append(context, QFile::encodeName(carried).constData());
}
