#pragma once

#include "ui/workbench/Frame.h"

#include <QMainWindow>

namespace paddock {

class CoreClient;
class Workbench;

class MainWindow : public QMainWindow, public Frame {
    Q_OBJECT

public:
    // Call it before the first window is made.
    static void prepareApplication();

    explicit MainWindow(CoreClient &core);
    ~MainWindow() override;

    Workbench &workbench() const;
    void resetLayout();

    QWidget *widget() override { return this; }
    void addDock(const DockSpec &spec, QWidget *pane) override;
    void showDock(const QString &id) override;
    void setDockEmpty(const QString &id, bool empty) override;
    void addTab(const TabSpec &spec, QWidget *page) override;
    QWidget *tab(const QString &id) const override;
    void showTab(const QString &id) override;
    void closeTab(const QString &id) override;
    QAction *addCommand(const ActionSpec &spec, std::function<void()> run) override;
    void addStatusItem(QWidget *item, int order) override;
    void addComposerWidget(QWidget *item, int order) override;
    void addSettingsPage(const SettingsPage &page) override;
    void setPathCompleter(PathCompleter completer) override;
    void showMessage(const QString &text) override;
    void showBanner(const Banner &banner) override;
    void hideBanner(const QString &id) override;

protected:
    void showEvent(QShowEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void closeEvent(QCloseEvent *event) override;

private:
    void buildMenus();
    void addSeparator(Menu menu);
    void buildCenter();
    void buildStatusBar();
    void addFileCommands();
    void addViewCommands();
    void openSettings(const QString &page);
    void updateTitle();
    void listServers();
    QString whatQuittingEnds() const;

    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
