#include "core/workspace/SandboxHost.h"

#include "base/Log.h"
#include "core/config/InsideAgents.h"
#include "core/workspace/Credentials.h"
#include "core/workspace/HostAccount.h"
#include "core/workspace/NetworkGate.h"
#include "core/workspace/PrivateCopy.h"
#include "core/workspace/PrivateHome.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/network/Proxy.h"

#include <QCryptographicHash>
#include <QDir>

namespace paddock {

namespace {

// Paddock's own folders hold every thread's history and the rules that bind this one.
QStringList ownFolders(const Paths &paths)
{
    QStringList folders{QFileInfo(paths.data).canonicalFilePath(),
                        QFileInfo(paths.config).canonicalFilePath()};
    folders.removeDuplicates();
    folders.removeAll(QString());
    return folders;
}

SandboxSpec specWithoutCredentials(const ThreadState &thread, const QStringList &skillFolders)
{
    const Settings &settings = thread.settings();
    const Paths &paths = thread.paths();
    SandboxSpec spec{.driver = settings.driver,
                     .workspace = settings.workspace,
                     .alias = settings.alias,
                     .home = privateHome(paths, settings.workspace),
                     .mounts = settings.mounts,
                     .skillRoots = skillFolders,
                     .network = settings.network,
                     .toolchains = thread.config().section("toolchains").toBool(true),
                     .database = paths.database(),
                     .owner = thread.id()};
    configure(spec, thread.config().section("drivers").toObject(),
              thread.config().section("limits").toObject());
    // Such an agent keeps its conversation in its home, and may write without asking.
    if (const auto inside = InsideAgentSpec::of(thread.config(), settings)) {
        spec.home = privateHome(paths, thread.id());
        spec.mounts += inside->mounts;
        spec.readOnly = settings.mode == Mode::ReadOnly;
    }
    for (Mount &mount : spec.mounts)
        mount.path = QDir::cleanPath(mount.path);
    spec.hidden = ownFolders(paths);
    if (!spec.mounts.isEmpty())
        spec.hidden += credentialFilesIn(spec.mounts, HostAccount::current());
    return spec;
}

QString fingerprintOf(const SandboxSpec &spec, const QStringList &credentials)
{
    const QJsonArray grants{spec.workspace, spec.options, nameOf(spec.network), toJsonValue(spec.mounts),
                            toJsonValue(credentials)};
    return spec.driver + ':' +
           QCryptographicHash::hash(jsonText(grants), QCryptographicHash::Sha256).left(12).toHex();
}

} // namespace

const SandboxHost::Wanted &SandboxHost::wanted() const
{
    const Settings &settings = m_thread.settings();
    if (m_wanted && m_wanted->settings == settings && m_wanted->configSerial == m_thread.config().serial() &&
        m_wanted->spec.skillRoots == m_skillFolders())
        return *m_wanted;

    Wanted next{settings, m_thread.config().serial(), specWithoutCredentials(m_thread, m_skillFolders())};
    next.origin = locateCopy(next.spec, settings, m_thread.paths());
    next.spec.origin = next.origin.value_or(QString());
    if (!settings.scope.isEmpty() && settings.driver == "ssh" && next.spec.options.contains("workspace"))
        next.warnings.append(
            "All threads work in drivers.ssh.workspace, so the scope does not keep them apart.");
    if (settings.driver == "kubernetes" && !settings.mounts.isEmpty())
        next.warnings.append(
            "Only file tools reach the mounts: commands run in a pod, which has just the workspace.");
    for (const QString &name : settings.credentials) {
        const auto credential = findCredential(m_thread.config(), name);
        const auto value = credential.and_then(&Credential::value);
        if (!value) {
            next.warnings.append(value.error().message);
            continue;
        }
        constexpr int shortestSecret = 4;
        m_thread.secrets().add(*value, shortestSecret);
        next.spec.environment[credential->variable] = *value;
    }
    next.info = describe(next.spec);
    next.spec.unreadable = unreadablePatterns(m_thread.rules(), next.info);
    next.fingerprint = fingerprintOf(next.spec, settings.credentials);
    return m_wanted.emplace(std::move(next));
}

void SandboxHost::create()
{
    m_sandbox = Sandbox::create(wanted().spec);
    const auto announce = [this] { emit m_thread.notifier().sandboxChanged(m_thread.id()); };
    QObject::connect(m_sandbox.get(), &Sandbox::runChanged, &m_thread, announce);
    QObject::connect(m_sandbox.get(), &Sandbox::daemonsChanged, &m_thread, announce);
    QObject::connect(m_sandbox.get(), &Sandbox::guardedChange, &m_thread, onGuardedChange);
    if (m_sandbox->spec().network == Network::Ask) {
        m_gate = std::make_shared<NetworkGate>(m_thread);
        m_sandbox->setProxyHandler(
            [this, proxy = NetworkGate::proxyOf(m_gate)](std::shared_ptr<Channel> client) {
                m_thread.tasks().spawn(Proxy::serve(proxy, std::move(client)));
            });
    }
    for (const QString &warning : QStringList(wanted().warnings))
        m_thread.warn(warning);
}

Task<> SandboxHost::stop()
{
    if (m_gate)
        std::exchange(m_gate, {})->close();
    if (const auto stopping = std::exchange(m_sandbox, {}))
        co_await stopping->stop();
}

Task<Result<>> SandboxHost::bringUp()
{
    if (m_sandbox && m_sandbox->spec() != wanted().spec) {
        if (const auto lost = std::ranges::count(m_sandbox->daemons(), true, &Daemon::running))
            m_thread.warn(
                QString(
                    "The sandbox restarts with its new settings, which ends its background processes (%1).")
                    .arg(lost));
        co_await haltDaemons();
        co_await stop();
    }
    if (m_closed)
        co_return cancelled();
    if (!m_sandbox)
        create();
    const auto current = m_sandbox;
    const Result<> started = co_await current->start();
    qCInfo(logSandbox).noquote() << m_thread.id() << current->spec().driver
                                 << (started ? "started" : started.error().message);
    if (started && current->spec().driver == "kubernetes" && current->spec().network != Network::On &&
        current->info().network == Network::On)
        m_thread.warn(
            "The network is not off: no probe could show that this cluster enforces the pod's NetworkPolicy. "
            "So commands ask first, as they do when it is on.");
    co_return started;
}

SandboxInfo SandboxHost::info() const
{
    return running() && !isOutdated() ? m_sandbox->info() : wanted().info;
}

Place SandboxHost::place() const
{
    Place place = Place::of(spec(), info());
    place.config = m_thread.config().section("snapshots").toObject();
    return place;
}

QString SandboxHost::runId() const
{
    return m_sandbox ? m_sandbox->runId() : QString();
}

std::shared_ptr<Sandbox> SandboxHost::running() const
{
    return runId().isEmpty() ? nullptr : m_sandbox;
}

bool SandboxHost::isOutdated() const
{
    return running() && m_sandbox->spec() != spec();
}

bool SandboxHost::isInUse() const
{
    return m_useToken.use_count() > 1 ||
           (running() && std::ranges::any_of(m_sandbox->daemons(), &Daemon::running));
}

Task<Result<>> SandboxHost::copyOrigin()
{
    const Settings settings = m_thread.settings();
    Result<> begun = undo::markUnfilled(m_thread.paths(), settings.workspace);
    if (begun && !info().remote && QFileInfo(settings.origin).isDir())
        m_thread.tasks().spawn(filled());
    else if (begun)
        begun = co_await filled();
    if (!begun)
        std::ignore =
            co_await undo::discardCopy(m_thread.paths(), settings.workspace); // what stays is left to gc
    co_return begun;
}

bool SandboxHost::isFilling()
{
    m_isWhole = m_isWhole || !undo::isUnfilled(m_thread.paths(), m_thread.settings().workspace);
    return !m_isWhole;
}

Task<Result<>> SandboxHost::filled()
{
    if (m_filling)
        co_return co_await Deferred(*m_filling);
    if (!isFilling())
        co_return success();
    m_filling.emplace();
    const Result<> result = co_await undo::fillFromOrigin(m_thread, place());
    m_wanted.reset(); // the copy may be on another machine
    std::exchange(m_filling, {})->resolve(result);
    co_return result;
}

SandboxSpec SandboxHost::throwAwaySpec() const
{
    SandboxSpec spec = specWithoutCredentials(m_thread, m_skillFolders());
    spec.options = wanted().spec.options;
    spec.origin = wanted().spec.origin;
    spec.unreadable = wanted().spec.unreadable;
    spec.options.remove("home");
    if (spec.driver == "ssh" && spec.options.value("bubblewrap") != "off")
        spec.options["bubblewrap"] = "required";
    if (spec.driver == "kubernetes")
        spec.options["offline"] = true;
    spec.throwAway = true;
    spec.network = Network::Off;
    spec.home.clear();
    spec.owner += "-trial";
    for (Mount &mount : spec.mounts)
        mount.writable = false;
    return spec;
}

Task<Result<std::shared_ptr<Sandbox>>> SandboxHost::acquire()
{
    if (m_thread.settings().workspace.isEmpty())
        co_return fail("This thread has no workspace, so it has no sandbox.", Error::Kind::NotFound);
    const Result<> whole = co_await filled();
    if (const Result<> ready = whole.and_then([&] { return m_thread.checkConfig(); }).and_then([this] {
            return checkLocation();
        });
        !ready)
        co_return fail(ready.error());
    // Settings can change again while a sandbox starts.
    while (!m_closed && (m_starting || !running() || isOutdated())) {
        const bool startsIt = !m_starting;
        const Deferred<Result<>> started = startsIt ? m_starting.emplace() : *m_starting;
        if (startsIt) {
            started.resolve(co_await bringUp());
            m_starting.reset();
        }
        if (const Result<> result = co_await started; !result && !m_closed)
            co_return fail(result.error());
        if (m_sandbox && m_sandbox->spec() == spec())
            break;
    }
    if (m_closed)
        co_return cancelled();
    co_return std::as_const(m_sandbox);
}

Task<Result<std::shared_ptr<Sandbox>>> SandboxHost::browse()
{
    if (const auto sandbox = running(); sandbox && !m_starting)
        co_return sandbox;
    co_return co_await acquire();
}

Task<wire::Written::Reply> SandboxHost::takeWritten()
{
    wire::Written::Reply written;
    if (const auto sandbox = running(); sandbox && sandbox->spec().workspace == spec().workspace)
        written = co_await sandbox->takeWritten();
    std::ranges::move(std::exchange(m_lastWritten, {}), std::back_inserter(written.files));
    co_return written;
}

bool SandboxHost::mayHaveBackgroundWrites() const
{
    return !m_lastWritten.empty() || (m_sandbox && m_sandbox->mayHaveBackgroundWrites());
}

Task<> SandboxHost::haltDaemons()
{
    if (const auto sandbox = running();
        sandbox && sandbox->mayHaveBackgroundWrites() && sandbox->spec().workspace == spec().workspace)
        std::ranges::move((co_await sandbox->takeWritten(true)).files, std::back_inserter(m_lastWritten));
}

Task<> SandboxHost::close()
{
    m_closed = true;
    const auto starting = m_starting;
    co_await stop();
    if (starting)
        std::ignore = co_await *starting;
}

} // namespace paddock
