#pragma once

#include "base/Json.h"

#include <QColor>
#include <QFont>
#include <QIcon>
#include <QObject>

class QDBusVariant;

namespace paddock {

// Each Soft colour is a background for text in its strong one.
enum class Color {
    Window,
    Base,
    Raised,
    Border,
    Hover,
    Selection,
    Text,
    Muted,
    Faint,
    Accent,
    OnAccent,
    Success,
    Warning,
    Danger,
    Model,
    AccentSoft,
    SuccessSoft,
    WarningSoft,
    DangerSoft
};
constexpr auto enumNames(Color)
{
    return std::array{"window",      "base",         "raised",       "border",     "hover",
                      "selection",   "text",         "muted",        "faint",      "accent",
                      "on-accent",   "success",      "warning",      "danger",     "model",
                      "accent-soft", "success-soft", "warning-soft", "danger-soft"};
}

enum class ThemeChoice { System, Light, Dark };
constexpr auto enumNames(ThemeChoice)
{
    return std::array{"system", "light", "dark"};
}

// The application's look. Read colours when painting; whatever keeps one listens to changed().
class Theme : public QObject {
    Q_OBJECT

public:
    // The first use styles the application.
    static Theme &instance();

    static QColor color(Color name);
    // Named as in resources/ui/theme/icons.json. It follows the theme by itself.
    static QIcon icon(const QString &name, Color tint = Color::Muted);
    static const QJsonObject &iconPaths(); // SVG path data on a grid of 24, by name
    static QFont monoFont();
    static QFont smallFont();
    static bool isDark();

    void setChoice(ThemeChoice choice);
    void setTextScale(int percent);

signals:
    void changed();

private slots:
    void portalSettingChanged(const QString &group, const QString &key, const QDBusVariant &value);

private:
    Theme();
    void followSystem();
    void apply();

    ThemeChoice m_choice = ThemeChoice::System;
    bool m_systemDark = false;
    QFont m_systemFont;
};

} // namespace paddock
