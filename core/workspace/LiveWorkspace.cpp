#include "core/workspace/LiveWorkspace.h"

#include "base/Log.h"
#include "base/System.h"
#include "core/workspace/OtherThreads.h"
#include "core/workspace/PendingChange.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/snapshots/ChannelStream.h"
#include "sandbox/snapshots/scan/LocalSite.h"

#include <QDir>
#include <list>

namespace paddock::undo {

using namespace std::chrono_literals;

namespace {

constexpr qint64 progressIntervalMs = 150;
constexpr auto lockRetry = 10ms;
constexpr auto briefPatience = 5s;
constexpr auto quietWait = 300ms;

QString otherCallIn(const Paths &paths, const QString &thread, const QString &folder)
{
    const auto others = snapshots::attempt([&] {
        return threadsSharingFolder(*snapshots::orThrow(Journal::open(paths.database())),
                                    {.id = thread, .settings = {.workspace = folder}});
    });
    QStringList titles;
    for (const Thread &other : others.value_or(QList<Thread>())) {
        if (other.status == ThreadStatus::Running)
            titles.append("“" + other.title.simplified().left(60) + "”");
    }
    return titles.isEmpty() ? "another thread's call" : "a call of " + titles.join(" or ");
}

} // namespace

QString keyOf(const Place &place)
{
    return rootText(scan::hashOf((place.site->key() + '\n' + place.folder).toStdString())).left(24);
}

scan::Rules scanRulesOf(const Place &place, const Paths &paths)
{
    const auto &[folder, site, config] = place;
    scan::Rules rules;
    for (const QJsonValue name : config["keep"].toArray())
        rules.keptNames.push_back(name.toString().toStdString());
    for (const QJsonValue name : config["leaveOut"].toArray())
        rules.leftOutNames.push_back(name.toString().remove('/').toStdString());
    if (config.contains("maxFileMiB"))
        rules.maxFileBytes = config["maxFileMiB"].toInteger() << 20;
    // Also for a remote folder: an SSH host may be this very machine.
    const QString data = QFileInfo(paths.data).canonicalFilePath();
    if (const QString prefix = folder.endsWith('/') ? folder : folder + '/'; data.startsWith(prefix))
        rules.dataFolder = data.mid(prefix.size()).toStdString();
    if (data == folder)
        throw scan::Failure(
            "The workspace is Paddock's own data folder. Choose another one, or move PADDOCK_HOME.");
    return rules;
}

QString cacheFileOf(const Place &place, const Paths &paths)
{
    return paths.snapshots() + '/' + keyOf(place) + ".cache";
}

Access::Access(LiveWorkspace &owner, Cancel cancel, bool background)
    : m_owner(owner), m_cancel(std::move(cancel)), m_background(background)
{
}

Access::~Access()
{
    if (m_showedProgress)
        emit m_owner.m_notifier.activityChanged(m_owner.m_thread, {});
    m_ended.resolve(true);
}

Store &Access::store()
{
    if (!m_store)
        m_store.emplace(m_owner.m_paths.snapshots().toStdString());
    return *m_store;
}

snapshots::Workspace &Access::files()
{
    return *m_owner.m_files;
}

scan::Scanned Access::scan(bool full, std::vector<std::string> kept)
{
    m_lastProgress = now();
    const QString run = std::exchange(m_owner.m_connectedRun, {});
    const scan::Scanned scanned =
        files().scan(store(), {full, m_mapped, std::move(kept)}, [this](uint64_t visited) {
            if (m_cancel.stop_requested() || m_owner.m_closed)
                throw cancelled().value();
            showProgress(visited);
        });
    m_owner.m_connectedRun = run;
    m_unsaved = scanned.unsaved;
    return scanned;
}

scan::Scanned Access::scanAfter(const QString &previousRoot, bool byCall, bool full)
{
    scan::Scanned scanned = scan(full);
    while (scanned.leftOut > 0 && !previousRoot.isEmpty() && store().has(rootHash(previousRoot))) {
        const auto kept = snapshots::attempt([&] {
            return pathsToKeep(store(), rootHash(previousRoot), scanned.root, byCall,
                               files().rules().maxFileBytes);
        });
        const Hash without = scanned.root;
        if (kept && !kept->empty())
            scanned = scan(false, *kept);
        if (scanned.root == without)
            break;
    }
    return scanned;
}

void Access::showProgress(uint64_t visited)
{
    if (now() - m_lastProgress < progressIntervalMs || (m_background && m_owner.m_waiting == 0))
        return;
    m_lastProgress = now();
    m_showedProgress = true;
    const Activity activity{Activity::Kind::Snapshot, "Taking a snapshot", 0, static_cast<qint64>(visited)};
    QMetaObject::invokeMethod(&m_owner.m_notifier,
                              [&notifier = m_owner.m_notifier, activity, thread = m_owner.m_thread] {
                                  emit notifier.activityChanged(thread, activity);
                              });
}

LiveWorkspace::LiveWorkspace(Paths paths, Notifier &notifier, QString thread, Place place,
                             SandboxHost *sandbox)
    : m_paths(std::move(paths)),
      m_notifier(notifier),
      m_thread(std::move(thread)),
      m_place(std::move(place)),
      m_sandbox(sandbox)
{
}

// Its own folder's alone, and those of the folders above along with others.
LiveWorkspace::Lock LiveWorkspace::tryLock() const
{
    using snapshots::FileLock;
    const auto locks = std::make_shared<std::list<FileLock>>();
    for (QString folder = m_place.folder; locks->empty() || folder.count('/') > 1;
         folder = folder.section('/', 0, -2)) {
        FileLock &lock = locks->emplace_back(
            (m_paths.locks() + "/workspace-" + keyOf(m_place.beside(folder))).toStdString());
        if (!lock.tryLock(locks->size() == 1 ? FileLock::Mode::Exclusive : FileLock::Mode::Shared))
            return nullptr;
        if (isPrivateWorkspace(m_paths, folder))
            break;
    }
    return locks;
}

Task<Result<LiveWorkspace::Lock>> LiveWorkspace::lock(Patience patience, Cancel cancel)
{
    Result<Lock> taken;
    auto waited = 0ms;
    for (; taken && !*taken; waited += lockRetry) {
        taken = snapshots::attempt([&] { return m_lock.expired() ? tryLock() : m_lock.lock(); });
        if (!taken || *taken)
            break;
        if (waited == quietWait)
            emit m_notifier.activityChanged(
                m_thread,
                {Activity::Kind::Snapshot,
                 "Waiting for " + otherCallIn(m_paths, m_thread, m_place.folder) + " in this folder"});
        if (patience == Patience::Brief && waited >= briefPatience)
            taken = fail(QString("Another thread's call is running in %1. Wait for it, or stop it.")
                             .arg(m_place.shown()),
                         Error::Kind::Busy);
        else if (m_closed || !co_await sleepFor(lockRetry, cancel))
            taken = cancelled();
    }
    if (waited > quietWait)
        emit m_notifier.activityChanged(m_thread, {});
    if (!taken || !m_lock.expired())
        co_return taken;
    m_lock = *taken;
    if (const auto finished = co_await finishInterruptedChange(*this); !finished)
        co_return fail(finished.error());
    co_return taken;
}

Task<std::shared_ptr<Access>> LiveWorkspace::takeTurn(Cancel cancel, bool background)
{
    const auto turn = std::make_shared<Access>(*this, std::move(cancel), background);
    if (const auto earlier = std::exchange(m_lastTurn, turn->m_ended)) {
        ++m_waiting;
        co_await *earlier;
        --m_waiting;
    }
    co_return turn;
}

Task<Result<std::shared_ptr<Access>>> LiveWorkspace::access(Cancel cancel, bool background)
{
    const std::shared_ptr<Access> turn = co_await takeTurn(cancel, background);
    if (m_closed || cancel.stop_requested())
        co_return cancelled();
    if (m_place.folder.isEmpty())
        co_return fail("This thread has no workspace, so it has no files.", Error::Kind::NotFound);
    Result<> located = m_sandbox ? co_await m_sandbox->filled() : success();
    if (located && m_sandbox)
        located = m_sandbox->checkLocation();
    if (const auto connected = located ? co_await connect() : located; !connected)
        co_return fail(connected.error());
    if (const auto sandbox = m_sandbox ? m_sandbox->running() : nullptr) {
        const auto mapped = co_await sandbox->mappedFiles();
        for (const QByteArray &path : mapped.value_or(QByteArrayList()))
            turn->m_mapped.push_back(path.toStdString());
    }
    co_return turn;
}

Task<Result<std::shared_ptr<Sandbox>>> LiveWorkspace::remoteSandbox()
{
    std::optional<SandboxSpec> spec = m_place.site->scanner(m_place.folder);
    if (!spec)
        co_return m_sandbox ? co_await m_sandbox->browse() : cancelled();
    spec->database = m_paths.database();
    if (!m_scanner)
        m_scanner = Sandbox::create(*spec);
    co_return std::as_const(m_scanner);
}

Task<Result<>> LiveWorkspace::connect()
{
    const bool remote = !m_place.site->isLocal();
    if (m_files && !remote)
        co_return success();
    if (remote) {
        const auto sandbox = co_await remoteSandbox();
        if (!sandbox)
            co_return fail(sandbox.error());
        if (m_files && !m_connectedRun.isEmpty() && m_connectedRun == (*sandbox)->runId())
            co_return success();
        const auto channel = co_await (*sandbox)->openScanService();
        if (!channel)
            co_return fail(channel.error());
        m_channel = *channel;
        m_isNewlyConnected = true;
        m_connectedRun = (*sandbox)->runId();
    }
    co_return snapshots::attempt([&] {
        m_files = std::make_unique<snapshots::Workspace>(
            remote ? scan::remoteSite(snapshots::channelStream(m_channel))
                   : scan::localSite(m_place.folder.toStdString()),
            scanRulesOf(m_place, m_paths), cacheFileOf(m_place, m_paths).toStdString());
    });
}

Task<> LiveWorkspace::close()
{
    m_closed = true;
    if (m_scanner && m_scanner->runId().isEmpty()) // a login that hangs must not hold this up
        co_await m_scanner->stop();
    const std::shared_ptr<Access> turn = co_await takeTurn({}, true);
    if (m_files)
        logFailure(logEngine(),
                   co_await snapshots::attemptOnWorker([this] { std::exchange(m_files, {})->saveCache(); }));
    m_channel.reset();
    if (m_scanner)
        co_await m_scanner->stop();
}

Task<Result<Exclusive>> takeExclusive(LiveWorkspace &workspace)
{
    const auto lock = co_await workspace.lock();
    if (!lock)
        co_return fail(lock.error());
    const auto access = co_await workspace.access();
    co_return access.map([&](const std::shared_ptr<Access> &turn) { return Exclusive{*lock, turn}; });
}

} // namespace paddock::undo
