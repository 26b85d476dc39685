#include "ui/files/FileSource.h"

#include "core/workspace/SnapshotFiles.h"
#include "ui/changes/Moments.h"
#include "ui/files/InSandbox.h"

#include <QDir>

namespace paddock {
namespace {

// The sandbox calls the workspace itself ".".
QString sandboxFolder(const QString &folder)
{
    return folder.isEmpty() ? QString(".") : folder;
}

Task<Result<Listing>> listPast(Paths paths, QString root, QString folder)
{
    const auto entries = co_await listSnapshotFolder(paths, root, folder);
    if (!entries)
        co_return fail(entries.error());
    constexpr std::array types{FileType::File, FileType::Folder, FileType::Symlink, FileType::Other};
    Listing listing{.truncated = entries->size() > ListOptions().maxEntries};
    for (const SnapshotEntry &entry : entries->mid(0, ListOptions().maxEntries))
        listing.entries.append({entry.name(), types.at(size_t(entry.kind)), entry.size, entry.mode});
    co_return listing;
}

Task<Result<FileBytes>> readPast(Paths paths, QString root, QString path, qint64 offset, qint64 length)
{
    const auto siblings = co_await listSnapshotFolder(paths, root, folderOf(path));
    if (!siblings)
        co_return fail(siblings.error());
    const auto entry = std::ranges::find(*siblings, path, &SnapshotEntry::path);
    if (entry != siblings->end() && entry->kind == SnapshotEntry::Kind::LeftOut)
        co_return fail(QObject::tr("It was left out of the snapshot: %1").arg(entry->reason));
    const auto bytes = co_await readSnapshotFile(paths, root, path, offset + length);
    if (!bytes)
        co_return fail(bytes.error());
    co_return FileBytes{bytes->mid(offset),
                        std::max<qint64>(bytes->size(), entry == siblings->end() ? 0 : entry->size)};
}

} // namespace

QString folderOf(const QString &path)
{
    return path.left(std::max<qsizetype>(0, path.lastIndexOf('/')));
}

FileSource::FileSource(Workbench &workbench) : QObject(&workbench), m_workbench(workbench)
{
    m_watchTimer.setSingleShot(true);
    m_changeTimer.setSingleShot(true);
    m_changeTimer.setInterval(120);
    connect(&m_watchTimer, &QTimer::timeout, this, &FileSource::sendWatches);
    connect(&m_changeTimer, &QTimer::timeout, this, [this] {
        const QStringList folders = std::exchange(m_changed, {}).values();
        if (m_pastRoot.isEmpty())
            emit foldersChanged(folders);
    });

    connect(&workbench, &Workbench::threadOpened, this, &FileSource::reopen);
    connect(&workbench, &Workbench::selectionChanged, this, &FileSource::followSelection);
    // New settings bring a new sandbox, which watches nothing yet: at once, or with the next call.
    connect(&workbench, &Workbench::threadChanged, &m_watchTimer, qOverload<>(&QTimer::start));
    connect(&workbench, &Workbench::filesChanged, this, [this] {
        noteChanges(watchedFolders());
        if (m_watching.expired())
            m_watchTimer.start();
    });
    connect(&workbench, &Workbench::eventAdded, this, [this](const Event &event) {
        const bool restored =
            event.is<event::Snapshot>() && event.as<event::Snapshot>().cause == SnapshotCause::Restore;
        if ((restored || event.is<event::Prompt>()) && !m_pastRoot.isEmpty())
            m_workbench.select({});
    });
}

bool FileSource::hasWorkspace() const
{
    return !m_workbench.currentThread().settings.workspace.isEmpty();
}

QString FileSource::normalized(const QString &path) const
{
    const QString clean = QDir::cleanPath(path);
    const QString prefix = m_workbench.currentThread().settings.workspace + '/';
    return clean == "." || clean + '/' == prefix ? QString()
           : clean.startsWith(prefix)            ? clean.mid(prefix.size())
                                                 : clean;
}

void FileSource::reopen()
{
    m_pastRoot.clear();
    if (m_thread == m_workbench.currentThread().id) {
        emit momentChanged();
        return;
    }
    m_thread = m_workbench.currentThread().id;
    m_changed.clear();
    m_watchTimer.start();
    const auto unwatch = [watching = std::exchange(m_watching, {})](Engine &) {
        if (const auto sandbox = watching.lock())
            sandbox->watchFolders({});
    };
    m_workbench.core().inEngine(unwatch, this, [](const Result<> &) {});
    emit reopened();
}

void FileSource::followSelection()
{
    const QString root = hasWorkspace() ? rootAt(m_workbench, m_workbench.selection()) : QString();
    if (std::exchange(m_pastRoot, root) != root)
        emit momentChanged();
}

Task<Result<Listing>> FileSource::list(QString folder)
{
    if (!m_pastRoot.isEmpty())
        return listPast(m_workbench.paths(), m_pastRoot, folder);
    return inSandbox(m_workbench, [folder](Sandbox &sandbox) { return sandbox.list(sandboxFolder(folder)); });
}

Task<Result<FileBytes>> FileSource::read(QString path, qint64 offset, qint64 length, QString root)
{
    if (!root.isEmpty() && !path.startsWith('/'))
        return readPast(m_workbench.paths(), root, path, offset, length);
    return inSandbox(m_workbench,
                     [=](Sandbox &sandbox) { return sandbox.read(sandboxFolder(path), offset, length); });
}

void FileSource::watch(QObject *owner, const QStringList &folders)
{
    if (m_watched.value(owner) == folders)
        return;
    if (!m_watched.contains(owner))
        connect(owner, &QObject::destroyed, this, [this, owner] {
            m_watched.remove(owner);
            m_watchTimer.start();
        });
    m_watched.insert(owner, folders);
    m_watchTimer.start();
}

QStringList FileSource::watchedFolders() const
{
    QStringList folders;
    for (const QStringList &some : m_watched)
        folders += some;
    folders.removeDuplicates();
    return folders;
}

void FileSource::sendWatches()
{
    if (!hasWorkspace())
        return;
    QStringList folders = watchedFolders();
    std::ranges::transform(folders, folders.begin(), sandboxFolder);
    const auto changed =
        CoreClient::callback(this, [this](const QStringList &folders) { noteChanges(folders); });
    const auto start = [folders, changed](Sandbox &sandbox) -> Result<std::weak_ptr<Sandbox>> {
        QObject::disconnect(&sandbox, &Sandbox::foldersChanged, nullptr, nullptr);
        QObject::connect(&sandbox, &Sandbox::foldersChanged, &sandbox,
                         [changed](const QStringList &folders) { changed(folders); });
        sandbox.watchFolders(folders);
        return sandbox.weak_from_this();
    };
    QCoro::connect(inSandbox(m_workbench, start), this,
                   [this](const Result<std::weak_ptr<Sandbox>> &sandbox) {
                       m_watching = sandbox.value_or(std::weak_ptr<Sandbox>());
                   });
}

void FileSource::noteChanges(const QStringList &folders)
{
    for (const QString &folder : folders)
        m_changed.insert(normalized(folder));
    if (!m_changeTimer.isActive())
        m_changeTimer.start();
}

} // namespace paddock
