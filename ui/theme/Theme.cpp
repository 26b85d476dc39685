#include "ui/theme/Theme.h"

#include "base/System.h"

#include <QApplication>
#include <QDBusConnection>
#include <QDBusPendingCallWatcher>
#include <QDBusPendingReply>
#include <QFontDatabase>
#include <QPalette>

namespace paddock {

namespace {

struct Shades {
    QRgb light;
    QRgb dark;
};

// In the order of Color.
constexpr std::array<Shades, enumNames(Color{}).size()> shades{{
    {0xf5f5f3, 0x17191d}, // Window
    {0xffffff, 0x1e2126}, // Base
    {0xf4f5f6, 0x272b31}, // Raised
    {0xdddee0, 0x353a42}, // Border
    {0xebecec, 0x2d3139}, // Hover
    {0xdce8fa, 0x293c58}, // Selection
    {0x1f2328, 0xe2e5e9}, // Text
    {0x5d6570, 0x9da5b1}, // Muted
    {0x8e959e, 0x6d7581}, // Faint
    {0x2563c9, 0x6ea8fa}, // Accent
    {0xffffff, 0x0e1724}, // OnAccent
    {0x1a7a3c, 0x62c584}, // Success
    {0x955f00, 0xe5b454}, // Warning
    {0xc62f35, 0xf4837d}, // Danger
    {0x7a4fd1, 0xb79cf5}, // Model
    {0xeaf1fc, 0x212e42}, // AccentSoft
    {0xe4f6e9, 0x1e3328}, // SuccessSoft
    {0xfdf3d9, 0x382f1c}, // WarningSoft
    {0xfdebeb, 0x3d2528}, // DangerSoft
}};

bool darkTheme = false;

const QString portalService = "org.freedesktop.portal.Desktop";
const QString portalPath = "/org/freedesktop/portal/desktop";
const QString portalInterface = "org.freedesktop.portal.Settings";
const QString appearanceGroup = "org.freedesktop.appearance";
const QString schemeKey = "color-scheme";

QPalette themedPalette()
{
    QPalette palette(Theme::color(Color::Raised), Theme::color(Color::Window));
    const auto set = [&](Color color, std::initializer_list<QPalette::ColorRole> roles) {
        for (const QPalette::ColorRole role : roles)
            palette.setColor(role, Theme::color(color));
    };
    set(Color::Base, {QPalette::Base, QPalette::ToolTipBase});
    set(Color::Raised, {QPalette::AlternateBase});
    set(Color::Border, {QPalette::Mid, QPalette::Dark});
    set(Color::Selection, {QPalette::Highlight});
    set(Color::Accent, {QPalette::Link, QPalette::LinkVisited});
    set(Color::Faint, {QPalette::PlaceholderText});
    for (const auto role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText, QPalette::ToolTipText,
                            QPalette::HighlightedText}) {
        palette.setColor(role, Theme::color(Color::Text));
        palette.setColor(QPalette::Disabled, role, Theme::color(Color::Faint));
    }
    return palette;
}

// The sheet writes a colour as @name;.
QString themedStyleSheet()
{
    QString sheet = QString::fromUtf8(loadFile(":/theme/widgets.qss").value_or(QByteArray()));
    for (size_t index = 0; index < shades.size(); ++index) {
        const auto color = static_cast<Color>(index);
        sheet.replace('@' + nameOf(color) + ';', Theme::color(color).name() + ';');
    }
    return sheet.replace("@title-size", QString("%1pt").arg(qRound(QApplication::font().pointSizeF() * 1.4)));
}

QFont scaledFont(QFont font, double factor)
{
    font.setPointSizeF(QApplication::font().pointSizeF() * factor);
    return font;
}

} // namespace

Theme &Theme::instance()
{
    static auto *const theme = new Theme;
    return *theme;
}

Theme::Theme() : QObject(qApp), m_systemFont(QApplication::font())
{
    m_systemDark = QApplication::palette().window().color().lightness() < 128;
    QApplication::setStyle("Fusion");
    apply();
    followSystem();
}

// Qt 6.4 does not know the desktop's colour scheme, so the portal is asked.
void Theme::followSystem()
{
    qRegisterMetaType<QDBusVariant>(); // the slot below is found by the names of its types
    QDBusConnection bus = QDBusConnection::sessionBus();
    bus.connect({}, portalPath, portalInterface, "SettingChanged", this,
                SLOT(portalSettingChanged(QString, QString, QDBusVariant)));
    QDBusMessage read = QDBusMessage::createMethodCall(portalService, portalPath, portalInterface, "Read");
    read << appearanceGroup << schemeKey;
    auto *watcher = new QDBusPendingCallWatcher(bus.asyncCall(read), this);
    connect(watcher, &QDBusPendingCallWatcher::finished, this, [this, watcher] {
        // Read wraps the value in a second variant.
        if (const QDBusPendingReply<QDBusVariant> reply = *watcher; reply.isValid())
            portalSettingChanged(appearanceGroup, schemeKey, reply.value().variant().value<QDBusVariant>());
        watcher->deleteLater();
    });
}

void Theme::portalSettingChanged(const QString &group, const QString &key, const QDBusVariant &value)
{
    constexpr uint prefersDark = 1;
    if (group != appearanceGroup || key != schemeKey)
        return;
    m_systemDark = value.variant().toUInt() == prefersDark;
    if (m_choice == ThemeChoice::System && m_systemDark != darkTheme)
        apply();
}

void Theme::setChoice(ThemeChoice choice)
{
    if (std::exchange(m_choice, choice) != choice)
        apply();
}

void Theme::setTextScale(int percent)
{
    QFont font = m_systemFont;
    font.setPointSizeF(font.pointSizeF() * percent / 100);
    if (font.pointSizeF() == QApplication::font().pointSizeF())
        return;
    QApplication::setFont(font);
    apply();
}

void Theme::apply()
{
    darkTheme = m_choice == ThemeChoice::System ? m_systemDark : m_choice == ThemeChoice::Dark;
    QApplication::setPalette(themedPalette());
    qApp->setStyleSheet(themedStyleSheet());
    emit changed();
}

QColor Theme::color(Color name)
{
    const Shades &pair = shades.at(static_cast<size_t>(name));
    return QColor::fromRgb(darkTheme ? pair.dark : pair.light);
}

bool Theme::isDark()
{
    return darkTheme;
}

QFont Theme::monoFont()
{
    return scaledFont(QFontDatabase::systemFont(QFontDatabase::FixedFont), 1);
}

QFont Theme::smallFont()
{
    return scaledFont(QApplication::font(), 0.9);
}

} // namespace paddock
