#include "ui/window/MainWindow.h"

#include "core/engine/Session.h"
#include "core/text/Text.h"
#include "sandbox/client/Sandbox.h"
#include "ui/approval/ApprovalDialog.h"
#include "ui/composer/ChangedFiles.h"
#include "ui/composer/Composer.h"
#include "ui/conversation/ConversationPane.h"
#include "ui/inbox/Inbox.h"
#include "ui/palette/CommandPalette.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Confirm.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/theme/OrderedRow.h"
#include "ui/window/Appearance.h"
#include "ui/window/Banners.h"
#include "ui/window/CenterTabs.h"
#include "ui/window/Docks.h"
#include "ui/window/ReadingColumn.h"
#include "ui/window/SettingsDialog.h"
#include "ui/window/WebEngineSetup.h"
#include "ui/workbench/Panes.h"
#include "ui/workbench/Workbench.h"

#include <QApplication>
#include <QCloseEvent>
#include <QDockWidget>
#include <QFileDialog>
#include <QMenuBar>
#include <QScreen>
#include <QSettings>
#include <QStatusBar>
#include <QToolButton>

namespace paddock {

namespace {

constexpr int firstRightStatusOrder = 100;
constexpr std::chrono::seconds messageTime{6};

} // namespace

struct MainWindow::Private {
    QSettings state;
    Docks docks;
    Workbench *workbench = nullptr;
    CenterTabs *tabs = nullptr;
    Banners *banners = nullptr;
    Composer *composer = nullptr;
    ApprovalDialog *approval = nullptr;
    OrderedRow *statusRow = nullptr;
    QLabel *message = nullptr;
    QTimer messageTimer{nullptr};
    QList<QMenu *> menus; // in the order of Menu
    QMenu *panesMenu = nullptr;
    QList<SettingsPage> settingsPages;
    QPointer<SettingsDialog> settingsDialog;
    QString bannersThread;
    QStringList servers; // the commands of the background processes, in all threads
    QSize layoutSize;    // that the stored layout is for, until the window has it
    bool laidOut = false;
    bool mayQuit = false;
};

void MainWindow::prepareApplication()
{
    QApplication::setApplicationName("Paddock");
    QApplication::setApplicationDisplayName("Paddock");
    QApplication::setApplicationVersion(PADDOCK_VERSION);
    QApplication::setDesktopFileName("paddock");
    setUpWebEngine();
}

MainWindow::MainWindow(CoreClient &core)
    : d(new Private{QSettings(core.paths().config + "/window.ini", QSettings::IniFormat), Docks(*this)})
{
    restoreAppearance(d->state);
    setObjectName("mainWindow");
    QApplication::setWindowIcon(Theme::icon("paddock", Color::Accent));
    d->workbench = new Workbench(core, *this);
    connect(d->workbench, &Workbench::threadOpened, this, [this] {
        if (const QString &id = workbench().currentThread().id; std::exchange(d->bannersThread, id) != id) {
            d->banners->clear();
            d->docks.putEmptyAway();
        }
        updateTitle();
    });
    connect(d->workbench, &Workbench::threadChanged, this, &MainWindow::updateTitle);
    connect(core.notifier(), &Notifier::sandboxChanged, this, &MainWindow::listServers);
    connect(&workbench().requests(), &Requests::openSettings, this, &MainWindow::openSettings);

    buildMenus();
    buildStatusBar();
    addFileCommands();
    addSeparator(Menu::File);
    buildCenter();
    installThreads(workbench());
    addSeparator(Menu::File);
    installInbox(workbench(), d->state);
    installPanes(workbench());
    installDemo(workbench());
    addViewCommands();
    installAppearance(*this, d->state);
    updateTitle();

    if (!restoreGeometry(d->state.value("geometry").toByteArray())) {
        const QSize room = screen()->availableSize();
        resize((room * 0.85).expandedTo({1280, 720}).boundedTo(room));
        if (height() == room.height()) // which leaves none for the title bar
            setWindowState(Qt::WindowMaximized);
    }
    d->composer->setFocus();
}

MainWindow::~MainWindow()
{
    // The panes go first, while the frame and the workbench that they use are whole.
    d->workbench->disconnect();
    delete d->approval;
    const auto children = findChildren<QWidget *>(Qt::FindDirectChildrenOnly);
    for (const QPointer<QWidget> &child : QList<QPointer<QWidget>>(children.begin(), children.end())) {
        if (qobject_cast<QDialog *>(child) || qobject_cast<QDockWidget *>(child))
            delete child.data();
    }
    delete centralWidget();
    delete statusBar();
    d->workbench->setParent(this); // the last child is deleted last
}

Workbench &MainWindow::workbench() const
{
    return *d->workbench;
}

void MainWindow::buildMenus()
{
    for (const char *title : {"&File", "&Go", "&Run", "Hi&story", "Gi&t", "&View", "&Help"})
        d->menus.append(menuBar()->addMenu(title));
    d->panesMenu = d->menus[static_cast<int>(Menu::View)]->addMenu("Panes");
}

void MainWindow::addSeparator(Menu menu)
{
    d->menus[static_cast<int>(menu)]->addSeparator();
}

void MainWindow::buildCenter()
{
    d->banners = new Banners;
    d->tabs = new CenterTabs;
    d->composer = new Composer(workbench());
    d->approval = new ApprovalDialog(workbench(), d->composer);
    auto *conversation = new ConversationPane(workbench());
    connect(conversation, &ConversationPane::editRequested, d->composer, &Composer::editPrompt);
    connect(conversation, &ConversationPane::pageStarted, this, restoreEnvironment);
    connect(d->composer, &Composer::sent, conversation, &ConversationPane::followTail);
    addTab({"conversation", "Conversation", "chat", {}, false}, conversation);

    auto *center = new QWidget;
    auto *column = new QVBoxLayout(center);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(d->banners);
    column->addWidget(d->tabs, 1);
    column->addWidget(new ReadingColumn({new ChangedFiles(workbench()), d->approval, d->composer}));
    setCentralWidget(center);
}

void MainWindow::buildStatusBar()
{
    auto *items = new QWidget;
    d->statusRow = new OrderedRow;
    d->statusRow->setContentsMargins(4, 0, 4, 0);
    d->statusRow->setSpacing(10);
    items->setLayout(d->statusRow);
    d->message = new ElidedLabel;
    d->message->setObjectName("statusMessage");
    d->message->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    d->statusRow->addInOrder(d->message, firstRightStatusOrder - 1, 1);
    d->messageTimer.setSingleShot(true);
    d->messageTimer.callOnTimeout(d->message, &QLabel::clear);
    items->setMinimumHeight(24); // as with a button in it, so that the first one moves nothing
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addPermanentWidget(items, 1);
}

void MainWindow::addFileCommands()
{
    const auto newTask = [this](const QJsonObject &options) {
        if (workbench().folder().isEmpty())
            return findChild<QAction *>("openFolder")->trigger();
        workbench().newConversation(options);
        showTab("conversation");
        d->composer->setFocus();
    };
    addCommand({"newConversation", "New task in this folder", Menu::File, "Ctrl+N", "add"},
               [=] { newTask({}); });
    addCommand({"newConversationInCopy", "New task in a copy of its own", Menu::File, "Ctrl+Alt+N", "copy"},
               [=] { newTask({{"copy", true}}); });
    addCommand({"openFolder", "Open folder…", Menu::File, "Ctrl+O", "folder-open"}, [this] {
        auto *dialog = new QFileDialog(this, "Open a folder", workbench().folder());
        dialog->setObjectName("folderDialog");
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setFileMode(QFileDialog::Directory);
        dialog->setOption(QFileDialog::ShowDirsOnly);
        connect(dialog, &QFileDialog::fileSelected, d->workbench, &Workbench::openFolder);
        dialog->open();
    });
}

void MainWindow::addViewCommands()
{
    addSeparator(Menu::File);
    addCommand({"openSettings", "Settings…", Menu::File, "Ctrl+,", "settings"}, [this] { openSettings({}); });
    addCommand({"quit", "Quit", Menu::File, "Ctrl+Q"}, [this] { close(); });

    addSeparator(Menu::Go);
    addCommand({"nextTab", "Next tab", Menu::Go, "Ctrl+PgDown"}, [this] { d->tabs->step(1); });
    addCommand({"previousTab", "Previous tab", Menu::Go, "Ctrl+PgUp"}, [this] { d->tabs->step(-1); });
    addCommand({"closeTab", "Close tab", Menu::Go, "Ctrl+W"},
               [this] { d->tabs->closePage(d->tabs->currentWidget()); });

    addCommand({"showCommands", "Commands…", Menu::Help, "Ctrl+Shift+P", "keyboard"},
               [this] { (new CommandPalette(workbench(), actions()))->show(); });
    addCommand({"about", "About Paddock", Menu::Help, "Shift+F1", "info"}, [this] {
        showBanner({"about", "Paddock " PADDOCK_VERSION ", under the MIT licence. Its data is in " +
                                 workbench().paths().data});
    });

    addSeparator(Menu::View);
    const auto addToggle = [this](const ActionSpec &spec, Qt::DockWidgetArea area) {
        addCommand(spec, [this, area] { d->docks.toggleArea(area); });
    };
    addToggle({"toggleLeft", "Hide or show the left panes", Menu::View, "Ctrl+B"}, Qt::LeftDockWidgetArea);
    addToggle({"toggleRight", "Hide or show the right panes", Menu::View, "Ctrl+Alt+B"},
              Qt::RightDockWidgetArea);
    addToggle({"toggleBottom", "Hide or show the bottom panes", Menu::View, "Ctrl+J"},
              Qt::BottomDockWidgetArea);
    addCommand({"resetLayout", "Reset layout", Menu::View, "Ctrl+Alt+0", "layout"},
               [this] { resetLayout(); });
    addSeparator(Menu::View);
}

void MainWindow::resetLayout()
{
    d->docks.arrangeByDefault();
}

void MainWindow::showEvent(QShowEvent *event)
{
    QMainWindow::showEvent(event);
    if (std::exchange(d->laidOut, true))
        return;
    resetLayout();
    d->docks.restore(d->state);
    if (isMaximized() || isFullScreen())
        d->layoutSize = d->state.value("layoutSize").toSize();
}

// A window is maximised only after it has been shown, and by then its panes have been made to fit the smaller
// size.
void MainWindow::resizeEvent(QResizeEvent *event)
{
    QMainWindow::resizeEvent(event);
    if (size() != d->layoutSize || event->oldSize() == size())
        return;
    d->layoutSize = {};
    QMetaObject::invokeMethod(this, [this] { d->docks.restore(d->state); }, Qt::QueuedConnection);
}

void MainWindow::listServers()
{
    const auto list = [](Engine &engine) {
        QStringList commands;
        for (const auto &session : engine.openSessions()) {
            const auto sandbox = session->workspace.sandbox.running();
            for (const Daemon &daemon : sandbox ? sandbox->daemons() : QList<Daemon>()) {
                if (daemon.running)
                    commands.append(revealHidden(headOf(daemon.command.simplified(), 80)));
            }
        }
        return commands;
    };
    workbench().core().inEngine(list, this, [this](const Result<QStringList> &servers) {
        d->servers = servers.value_or(QStringList());
    });
}

QString MainWindow::whatQuittingEnds() const
{
    constexpr qsizetype serversNamed = 8;
    QStringList parts;
    if (const auto running =
            std::ranges::count(workbench().threads(), ThreadStatus::Running, &Thread::status))
        parts << countOf(running, "task") + (running == 1 ? " is" : " are") +
                     " still running. Quitting ends what this window runs; you can continue it later.";
    if (!d->servers.isEmpty())
        parts << "Quitting ends what runs in the background:\n" + d->servers.mid(0, serversNamed).join('\n');
    return parts.join("\n\n");
}

void MainWindow::closeEvent(QCloseEvent *event)
{
    if (const QString ended = whatQuittingEnds(); !ended.isEmpty() && !d->mayQuit) {
        confirm(this, {"Quit", ended, "Quit"}, [this] {
            d->mayQuit = true;
            close();
        });
        return event->ignore();
    }
    d->state.setValue("geometry", saveGeometry());
    d->state.setValue("layoutSize", size());
    d->docks.save(d->state);
    QMainWindow::closeEvent(event);
}

void MainWindow::updateTitle()
{
    const Thread &thread = workbench().currentThread();
    QStringList parts{headOf(thread.title, 60), QFileInfo(userFolder(thread)).fileName(), "Paddock"};
    parts.removeAll(QString());
    setWindowTitle(parts.join(" — ").replace("[*]", "[*][*]"));
}

void MainWindow::openSettings(const QString &page)
{
    if (!d->settingsDialog || !d->settingsDialog->isVisible())
        d->settingsDialog = new SettingsDialog(d->settingsPages, this);
    d->settingsDialog->showPage(page);
}

void MainWindow::addDock(const DockSpec &spec, QWidget *pane)
{
    d->panesMenu->addAction(d->docks.add(spec, pane)->toggleViewAction());
    addCommand({spec.id + "Show", "Show " + spec.title, Menu::None, spec.shortcut, spec.icon},
               [this, id = spec.id] { d->docks.showAndFocus(id); });
    if (spec.place != DockPlace::Bottom)
        return;
    QToolButton *button =
        textButton(spec.id + "Toggle", spec.icon, spec.title, "Show or hide (" + spec.shortcut + ')');
    button->setFocusPolicy(Qt::NoFocus);
    connect(button, &QToolButton::clicked, this, [this, id = spec.id] {
        d->docks.isInFront(id) ? d->docks.toggleArea(dockWidgetArea(findChild<QDockWidget *>(id + "Dock")))
                               : d->docks.show(id);
    });
    addStatusItem(button, 3 * firstRightStatusOrder + spec.order);
}

void MainWindow::showDock(const QString &id)
{
    d->docks.show(id);
}

void MainWindow::setDockEmpty(const QString &id, bool empty)
{
    d->docks.setEmpty(id, empty);
}

void MainWindow::addTab(const TabSpec &spec, QWidget *page)
{
    d->tabs->add(spec, page);
}

QWidget *MainWindow::tab(const QString &id) const
{
    return d->tabs->page(id);
}

void MainWindow::showTab(const QString &id)
{
    if (QWidget *page = tab(id))
        d->tabs->setCurrentWidget(page);
}

void MainWindow::closeTab(const QString &id)
{
    d->tabs->closePage(tab(id));
}

QAction *MainWindow::addCommand(const ActionSpec &spec, std::function<void()> run)
{
    auto *action = new QAction(Theme::icon(spec.icon), spec.text, this);
    action->setObjectName(spec.id);
    action->setShortcut(QKeySequence(spec.shortcut));
    connect(action, &QAction::triggered, this, std::move(run));
    addAction(action);
    if (spec.menu != Menu::None)
        d->menus[static_cast<int>(spec.menu)]->addAction(action);
    return action;
}

void MainWindow::addStatusItem(QWidget *item, int order)
{
    d->statusRow->addInOrder(item, order);
}

void MainWindow::addComposerWidget(QWidget *item, int order)
{
    d->composer->addControl(item, order);
}

void MainWindow::addSettingsPage(const SettingsPage &page)
{
    d->settingsPages.append(page);
}

void MainWindow::setPathCompleter(PathCompleter completer)
{
    d->composer->setPathCompleter(std::move(completer));
}

void MainWindow::showMessage(const QString &text)
{
    d->message->setText(text.simplified());
    d->messageTimer.start(messageTime);
}

void MainWindow::showBanner(const Banner &banner)
{
    d->banners->add(banner);
}

void MainWindow::hideBanner(const QString &id)
{
    d->banners->remove(id);
}

} // namespace paddock
