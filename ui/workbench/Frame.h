#pragma once

#include "core/journal/Events.h"
#include "ui/theme/Theme.h"

#include <QKeySequence>
#include <functional>

class QAction;
class QWidget;

namespace paddock {

// Docks of one place share it as tabs.
enum class DockPlace { LeftTop, LeftBottom, RightTop, RightBottom, Bottom };

// None: only in the command palette, and by its shortcut.
enum class Menu { File, Go, Run, History, Git, View, Help, None };

// Icons are named as in resources/ui/theme/icons.json, and shortcuts as QKeySequence reads them.
struct DockSpec {
    QString id;
    QString title;
    QString icon;
    DockPlace place = DockPlace::Bottom;
    QString shortcut; // shows and focuses it
    int order = 50;   // among the tabs of its place
};

struct TabSpec {
    QString id;
    QString title;
    QString icon;
    QString toolTip;
    bool closable = true; // closing deletes the widget
};

struct ActionSpec {
    QString id; // its object name
    QString text;
    Menu menu = Menu::None;
    QString shortcut;
    QString icon;
};

struct SettingsPage {
    QString id;
    QString title;
    QString icon;
    int order = 50;
    std::function<QWidget *()> create; // each time the dialog opens; a page saves its own changes
};

struct BannerButton {
    QString text;
    std::function<void()> run; // the banner then closes
};

// A note above the centre tabs. It replaces one with the same id, and goes when another thread opens.
struct Banner {
    QString id;
    QString text;
    Color tone = Color::Accent; // or Success, Warning, Danger
    QList<BannerButton> buttons;
};

// Calls back, on the GUI thread, with the workspace's paths that best match what was typed.
using PathCompleter = std::function<void(const QString &typed, std::function<void(QStringList)> found)>;

// The window, as the panes see it. It takes ownership of the widgets that it is given.
class Frame {
public:
    virtual ~Frame() = default;

    virtual QWidget *widget() = 0; // the parent for dialogs

    virtual void addDock(const DockSpec &spec, QWidget *pane) = 0;
    virtual void showDock(const QString &id) = 0;
    // The docks of one place take no room while all are empty, unless they are asked for.
    virtual void setDockEmpty(const QString &id, bool empty) = 0;

    // Adding neither shows the tab nor takes the focus. It replaces a tab with the same id.
    virtual void addTab(const TabSpec &spec, QWidget *page) = 0;
    virtual QWidget *tab(const QString &id) const = 0; // null when it is not open
    virtual void showTab(const QString &id) = 0;
    virtual void closeTab(const QString &id) = 0;

    // Also lists it in the command palette.
    virtual QAction *addCommand(const ActionSpec &spec, std::function<void()> run) = 0;

    // Lower orders come first. Status items from 100 on sit at the right.
    virtual void addStatusItem(QWidget *item, int order) = 0;
    virtual void addComposerWidget(QWidget *item, int order) = 0;
    virtual void addSettingsPage(const SettingsPage &page) = 0;
    virtual void setPathCompleter(PathCompleter completer) = 0;

    virtual void showMessage(const QString &text) = 0; // for a few seconds, in the status bar
    virtual void showBanner(const Banner &banner) = 0;
    virtual void hideBanner(const QString &id) = 0;
};

} // namespace paddock
