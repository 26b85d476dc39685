#include "ui/window/Appearance.h"

#include "ui/theme/Widgets.h"
#include "ui/workbench/Frame.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QSettings>
#include <QSpinBox>

namespace paddock {

namespace {

constexpr int smallestTextScale = 70;
constexpr int largestTextScale = 200;
constexpr int textScaleStep = 10;

ThemeChoice storedChoice(const QSettings &state)
{
    return enumFromName<ThemeChoice>(state.value("theme").toString()).value_or(ThemeChoice::System);
}

int storedTextScale(const QSettings &state)
{
    return std::clamp(state.value("textScale", 100).toInt(), smallestTextScale, largestTextScale);
}

void changeAppearance(QSettings &state, const QString &key, const QVariant &value)
{
    state.setValue(key, value);
    restoreAppearance(state);
}

QWidget *appearancePage(QSettings &state)
{
    auto *theme = named(new QComboBox, "themeChoice", "Theme");
    theme->addItems({"Follow the system", "Light", "Dark"});
    theme->setCurrentIndex(static_cast<int>(storedChoice(state)));
    QObject::connect(theme, &QComboBox::currentIndexChanged, theme, [&state](int index) {
        changeAppearance(state, "theme", nameOf(static_cast<ThemeChoice>(index)));
    });

    auto *scale = named(new QSpinBox, "textScale", "Text size");
    scale->setRange(smallestTextScale, largestTextScale);
    scale->setSingleStep(textScaleStep);
    scale->setSuffix(" %");
    scale->setKeyboardTracking(false);
    scale->setValue(storedTextScale(state));
    QObject::connect(scale, &QSpinBox::valueChanged, scale,
                     [&state](int percent) { changeAppearance(state, "textScale", percent); });

    auto *notify = named(new QCheckBox("Tell me on the desktop when a run ends or waits for me"), "notify",
                         "Desktop notifications");
    notify->setChecked(state.value("notify", true).toBool());
    QObject::connect(notify, &QCheckBox::toggled, notify,
                     [&state](bool on) { state.setValue("notify", on); });

    auto *page = new QWidget;
    auto *form = new QFormLayout(page);
    form->setFieldGrowthPolicy(QFormLayout::FieldsStayAtSizeHint);
    form->setSpacing(12);
    form->addRow("Theme", theme);
    form->addRow("Text size", scale);
    form->addRow("Notifications", notify);
    return page;
}

} // namespace

void restoreAppearance(const QSettings &state)
{
    Theme::instance().setChoice(storedChoice(state));
    Theme::instance().setTextScale(storedTextScale(state));
}

void installAppearance(Frame &frame, QSettings &state)
{
    frame.addSettingsPage(
        {"appearance", "Appearance", "theme", 90, [&state] { return appearancePage(state); }});
    frame.addCommand({"switchTheme", "Switch between light and dark", Menu::View, "Ctrl+Alt+D", "theme"},
                     [&state] {
                         changeAppearance(state, "theme",
                                          nameOf(Theme::isDark() ? ThemeChoice::Light : ThemeChoice::Dark));
                     });
    frame.addCommand({"largerText", "Larger text", Menu::View, "Ctrl+="}, [&state] {
        changeAppearance(state, "textScale", storedTextScale(state) + textScaleStep);
    });
    frame.addCommand({"smallerText", "Smaller text", Menu::View, "Ctrl+-"}, [&state] {
        changeAppearance(state, "textScale", storedTextScale(state) - textScaleStep);
    });
}

} // namespace paddock
