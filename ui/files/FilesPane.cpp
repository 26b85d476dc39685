#include "ui/files/FilesPane.h"

#include "ui/changes/ChangeListModel.h"
#include "ui/changes/ChangesPane.h"
#include "ui/code/PaneColumn.h"
#include "ui/files/FileCommands.h"
#include "ui/files/FileSource.h"
#include "ui/files/FileTab.h"
#include "ui/files/FileTreeModel.h"
#include "ui/files/MomentBar.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QStackedWidget>
#include <QToolButton>
#include <QTreeView>

namespace paddock {
namespace {

Task<FileMarks> marksBetween(Paths paths, RootPair roots)
{
    if (!roots.differs())
        co_return FileMarks();
    const auto changes = co_await snapshotChanges(paths, roots.from, roots.to);
    co_return co_await onWorker([&] { return FileMarks::of(changes.value_or(QList<SnapshotChange>())); });
}

QString pathAt(const QModelIndex &index)
{
    return index.data(FileTreeModel::PathRole).toString();
}

} // namespace

FilesPane::FilesPane(FileSource &source)
    : m_source(source),
      m_workbench(source.workbench()),
      m_model(new FileTreeModel(this)),
      m_tree(named(new QTreeView, "fileTree", tr("Files"))),
      m_title(named(new ElidedLabel(Role::Muted, Qt::ElideMiddle), "workspaceName", tr("Workspace"))),
      m_pages(new QStackedWidget),
      m_empty(new EmptyState("folder", {}, {})),
      m_relist(this, 0, [this] { listStale(); }),
      m_remark(this, 60, [this] { loadMarks(); })
{
    setObjectName("filesPane");
    buildLayout();
    setUpTree();
    connect(&source, &FileSource::reopened, this, &FilesPane::reopen);
    connect(&source, &FileSource::foldersChanged, this, &FilesPane::markStale);
    connect(&source, &FileSource::momentChanged, this, [this] {
        m_listings.restart();
        markStale(m_open.values());
        m_remark.request();
    });
    connect(&m_workbench, &Workbench::threadChanged, this, [this] {
        // A change of settings may be what a sandbox that failed to start was missing.
        if (m_pages->currentWidget() == m_empty)
            markStale({QString()});
    });
    connect(&m_workbench, &Workbench::eventAdded, this, [this](const Event &event) {
        if (event.is<event::Snapshot>())
            m_remark.request();
    });
    reopen();
}

void FilesPane::buildLayout()
{
    QToolButton *quickOpen = iconButton("quickOpenButton", "file-text", tr("Go to file (Ctrl+P)"));
    QToolButton *search = iconButton("searchFilesButton", "search", tr("Search in files (Ctrl+Shift+G)"));
    connect(quickOpen, &QToolButton::clicked, this, &FilesPane::quickOpenWanted);
    connect(search, &QToolButton::clicked, this, &FilesPane::searchWanted);
    QHBoxLayout *tools = toolRow();
    tools->setContentsMargins(10, 2, 4, 2);
    tools->addWidget(m_title, 1);
    tools->addWidget(quickOpen);
    tools->addWidget(search);

    m_pages->addWidget(m_empty);
    m_pages->addWidget(m_tree);
    paneColumn(this, tools, m_pages)->insertWidget(1, new MomentBar(m_source));
    setFocusProxy(m_tree);
}

void FilesPane::setUpTree()
{
    m_tree->setModel(m_model);
    m_tree->setItemDelegate(new MarkDelegate(m_tree));
    m_tree->setHeaderHidden(true);
    m_tree->setUniformRowHeights(true);
    m_tree->setIndentation(14);
    m_tree->setTextElideMode(Qt::ElideMiddle);
    m_tree->setExpandsOnDoubleClick(false);
    m_tree->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(m_tree, &QTreeView::expanded, this,
            [this](const QModelIndex &index) { setOpen(pathAt(index), true); });
    connect(m_tree, &QTreeView::collapsed, this,
            [this](const QModelIndex &index) { setOpen(pathAt(index), false); });
    connect(m_tree, &QTreeView::clicked, this, &FilesPane::open);
    connect(m_tree, &QTreeView::activated, this, [this](const QModelIndex &index) {
        if (!m_model->hasChildren(index))
            open(index);
        m_glanced.clear();
    });
    connect(m_tree, &QWidget::customContextMenuRequested, this, &FilesPane::showMenu);
}

void FilesPane::reopen()
{
    for (Latest *work : {&m_listings, &m_marks, &m_leftOut})
        work->restart();
    m_model->clear();
    m_open.clear();
    m_stale.clear();
    m_glanced.clear();
    m_markedRoots = {};
    m_leftOutCount = 0;
    const Settings &settings = m_workbench.currentThread().settings;
    m_title->setText(settings.origin.isEmpty() ? settings.workspace.section('/', -1)
                                               : tr("Copy of %1").arg(settings.origin.section('/', -1)));
    if (m_source.hasWorkspace()) {
        m_pages->setCurrentWidget(m_tree);
        setOpen({}, true);
        m_remark.request();
    } else if (m_workbench.hasThread()) {
        showEmpty(tr("No files"), tr("An imported conversation comes without its workspace."));
    } else {
        showEmpty(tr("No folder is open"), tr("The files that the agent can see appear here."));
    }
}

void FilesPane::showEmpty(const QString &title, const QString &text)
{
    m_empty->setText(title, text);
    m_pages->setCurrentWidget(m_empty);
}

void FilesPane::setOpen(const QString &folder, bool open)
{
    if (open)
        m_open.insert(folder);
    else
        m_open.remove(folder);
    m_source.watch(this, m_open.values());
    markStale({folder});
}

void FilesPane::markStale(const QStringList &folders)
{
    m_stale |= QSet(folders.begin(), folders.end()) & m_open;
    m_relist.request();
}

void FilesPane::listStale()
{
    for (const QString &folder : std::exchange(m_stale, {}))
        m_listings.then(m_source.list(folder),
                        [this, folder](const Result<Listing> &listing) { receive(folder, listing); });
}

void FilesPane::receive(const QString &folder, const Result<Listing> &listing)
{
    if (!listing && folder.isEmpty())
        return showEmpty(tr("The files cannot be listed"), listing.error().message);
    if (!listing && listing.error().kind != Error::Kind::NotFound)
        m_workbench.frame().showMessage(listing.error().message);
    m_model->setListing(folder, listing.value_or(Listing()));
    if (folder.isEmpty() && m_model->rowCount() == 0)
        showEmpty(tr("This folder is empty"), tr("Files appear here as they are made."));
    else if (folder.isEmpty())
        m_pages->setCurrentWidget(m_tree);

    // A folder that was open, went away and came back, as when stepping through time, opens again.
    for (const QString &inner : m_open.values()) {
        if (!inner.isEmpty() && folderOf(inner) == folder)
            m_tree->expand(m_model->indexOf(inner));
    }
}

void FilesPane::loadMarks()
{
    RootPair roots = rootsOfThread(m_workbench.timeline());
    if (!m_source.pastRoot().isEmpty())
        roots.to = m_source.pastRoot();
    if (std::exchange(m_markedRoots, roots) == roots)
        return;
    m_marks.restart();
    m_marks.then(marksBetween(m_workbench.paths(), roots), [this](FileMarks marks) {
        m_model->setMarks(std::move(marks));
        if (m_model->rowCount() > 0)
            m_pages->setCurrentWidget(m_tree);
    });
    loadLeftOut(roots.to);
}

void FilesPane::loadLeftOut(const QString &root)
{
    const QList<event::Snapshot> &snapshots = m_workbench.timeline().snapshots();
    const auto snapshot = std::ranges::find(snapshots, root, &event::Snapshot::root);
    // Listing them walks the tree, so it is done only when their number changes.
    if (snapshot == snapshots.end() || std::exchange(m_leftOutCount, snapshot->leftOut) == snapshot->leftOut)
        return;
    m_leftOut.restart();
    m_leftOut.then(leftOutOfSnapshot(m_workbench.paths(), root),
                   [this](const Result<QList<SnapshotEntry>> &entries) {
                       QHash<QString, QString> reasons;
                       for (const SnapshotEntry &entry : entries.value_or(QList<SnapshotEntry>()))
                           reasons.insert(entry.path, entry.reason);
                       m_model->setLeftOut(reasons);
                   });
}

void FilesPane::open(const QModelIndex &index)
{
    if (m_model->hasChildren(index)) {
        m_tree->setExpanded(index, !m_tree->isExpanded(index));
    } else if (index.data(FileTreeModel::IsDeletedRole).toBool()) {
        emit m_workbench.requests().showChanges({}, {});
        static_cast<ChangesPane *>(m_workbench.frame().tab("changes"))->showFile(pathAt(index));
    } else {
        glanceAt(pathAt(index));
    }
}

void FilesPane::glanceAt(const QString &path)
{
    Frame &frame = m_workbench.frame();
    const bool wasOpen = frame.tab(FileTab::idOf(path));
    openFileTab(m_source, path, 0);
    m_tree->setFocus();
    if (!wasOpen && m_glanced != path)
        frame.closeTab(FileTab::idOf(std::exchange(m_glanced, path)));
}

void FilesPane::showMenu(const QPoint &position)
{
    const QModelIndex index = m_tree->indexAt(position);
    if (!index.isValid())
        return;
    const QString path = pathAt(index);
    auto *menu = named(new QMenu(this), "fileMenu", tr("File"));
    menu->setAttribute(Qt::WA_DeleteOnClose);
    if (!m_model->hasChildren(index) && !index.data(FileTreeModel::IsDeletedRole).toBool()) {
        menu->addAction(Theme::icon("file-text"), tr("Open"), this,
                        [this, path] { openFileTab(m_source, path, 0); });
        if (isWebPage(path))
            menu->addAction(Theme::icon("globe"), tr("Preview"), this,
                            [this, path] { emit m_workbench.requests().preview(path); });
        menu->addAction(Theme::icon("export"), tr("Save a copy…"), this,
                        [this, path] { saveFileAs(m_source, path); });
    }
    fillWithHistory(menu->addMenu(Theme::icon("clock"), tr("Changed by")), m_workbench, path);
    menu->addSeparator();
    menu->addAction(Theme::icon("chat"), tr("Mention in the prompt"), this,
                    [this, path] { emit m_workbench.requests().compose('@' + path + ' '); });
    menu->addAction(Theme::icon("copy"), tr("Copy path"), this,
                    [path] { QApplication::clipboard()->setText(path); });
    menu->popup(m_tree->viewport()->mapToGlobal(position));
}

} // namespace paddock
