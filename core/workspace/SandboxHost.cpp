#include "core/workspace/SandboxHost.h"

#include "core/agent/Engine.h"
#include "core/agent/HeldChanges.h"
#include "core/agent/Session.h"
#include "core/policy/Policy.h"
#include "core/tools/Toolbox.h"
#include "core/undo/Checkpoints.h"
#include "core/workspace/Credentials.h"
#include "core/workspace/NetworkGate.h"
#include "core/workspace/PrivateHome.h"
#include "core/workspace/RemoteCopy.h"
#include "core/workspace/Toolchains.h"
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

// Points the ssh driver at a private workspace's folder on its host, and gives the origin there.
Result<QString> locateCopy(SandboxSpec &spec, const Settings &settings, const Paths &paths)
{
    if (settings.origin.isEmpty() || !isPrivateWorkspace(paths, settings.workspace))
        return QString();
    const bool usesSsh = spec.driver == "ssh";
    const std::optional<RemoteCopy> copy = remoteCopyOf(settings.workspace);
    if (!copy && usesSsh && spec.options.contains("workspace"))
        return fail("This thread's private workspace is on this machine, where the ssh driver does not work. "
                    "Go back to the driver that made it.");
    if (!copy)
        return settings.origin;
    if (!usesSsh || spec.options.value("host") != copy->host.host)
        return fail(QString("This thread's private workspace is on %1. Use the ssh driver with that host.")
                        .arg(copy->host.host));
    spec.options["workspace"] = copy->folder;
    return copy->origin;
}

SandboxSpec specWithoutCredentials(Session &session)
{
    const Settings &settings = session.settings();
    const Paths &paths = session.engine().paths();
    SandboxSpec spec{.driver = settings.driver,
                     .workspace = settings.workspace,
                     .home = privateHome(paths, settings.workspace),
                     .mounts = settings.mounts,
                     .skillRoots = session.toolbox().skillFolders(),
                     .network = settings.network,
                     .database = paths.database(),
                     .owner = session.id()};
    configure(spec, session.config().section("drivers").toObject(),
              session.config().section("limits").toObject());
    for (Mount &mount : spec.mounts)
        mount.path = QDir::cleanPath(mount.path);
    spec.hidden = ownFolders(paths);
    if (!spec.mounts.isEmpty()) {
        const HostAccount account = HostAccount::current();
        spec.hidden += credentialFilesIn(spec.mounts, account);
        spec.environment = toolchainVariables(spec.mounts, account);
    }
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

struct SandboxHost::Private {
    // What is asked for. It is worked out again only when what it comes from has changed.
    struct Wanted {
        Settings settings;
        int configSerial = 0;
        SandboxSpec spec;
        SandboxInfo info;
        QString fingerprint;
        QStringList warnings;
        Result<QString> origin;
    };

    const Wanted &wanted();
    void create();
    Task<> stop();
    Task<Result<>> bringUp();

    Session &session;
    std::optional<Wanted> cached;
    std::shared_ptr<Sandbox> sandbox;
    std::shared_ptr<NetworkGate> gate;
    std::optional<Deferred<Result<>>> starting;
    std::shared_ptr<void> useToken = std::make_shared<bool>();
    bool closed = false;
};

const SandboxHost::Private::Wanted &SandboxHost::Private::wanted()
{
    const Settings &settings = session.settings();
    if (cached && cached->settings == settings && cached->configSerial == session.config().serial() &&
        cached->spec.skillRoots == session.toolbox().skillFolders())
        return *cached;

    Wanted next{settings, session.config().serial(), specWithoutCredentials(session)};
    next.origin = locateCopy(next.spec, settings, session.engine().paths());
    next.spec.origin = next.origin.value_or(QString());
    if (!settings.scope.isEmpty() && settings.driver == "ssh" && next.spec.options.contains("workspace"))
        next.warnings.append(
            "All threads work in drivers.ssh.workspace, so the scope does not keep them apart.");
    for (const QString &name : settings.credentials) {
        const auto credential = findCredential(session.config(), name);
        const auto value = credential.and_then(&Credential::value);
        if (!value) {
            next.warnings.append(value.error().message);
            continue;
        }
        constexpr int shortestSecret = 4;
        session.secrets().add(*value, shortestSecret);
        next.spec.environment[credential->variable] = *value;
    }
    next.info = describe(next.spec);
    next.spec.unreadable = unreadablePatterns(settings, session.config(), next.info);
    next.fingerprint = fingerprintOf(next.spec, settings.credentials);
    return cached.emplace(std::move(next));
}

void SandboxHost::Private::create()
{
    Engine &engine = session.engine();
    sandbox = Sandbox::create(wanted().spec);
    const auto announce = [&engine, id = session.id()] { emit engine.sandboxChanged(id); };
    QObject::connect(sandbox.get(), &Sandbox::runChanged, &engine, announce);
    QObject::connect(sandbox.get(), &Sandbox::daemonsChanged, &engine, announce);
    QObject::connect(sandbox.get(), &Sandbox::guardedChange, &engine, [weak = session.weak_from_this()] {
        if (const auto owner = weak.lock())
            owner->heldChanges().collectSoon();
    });
    if (sandbox->spec().network == Network::Ask) {
        gate = std::make_shared<NetworkGate>(session.weak_from_this());
        sandbox->setProxyHandler([proxy = gate->makeProxy()](std::shared_ptr<Channel> client) {
            proxy->serve(std::move(client));
        });
    }
    for (const QString &warning : QStringList(wanted().warnings))
        emit engine.warned(session.id(), warning);
}

Task<> SandboxHost::Private::stop()
{
    if (gate)
        std::exchange(gate, {})->close();
    if (const auto stopping = std::exchange(sandbox, {}))
        co_await stopping->stop();
}

Task<Result<>> SandboxHost::Private::bringUp()
{
    if (sandbox && sandbox->spec() != wanted().spec) {
        if (const auto lost = std::ranges::count(sandbox->daemons(), true, &Daemon::running))
            emit session.engine().warned(
                session.id(),
                QString(
                    "The sandbox restarts with its new settings, which ends its background processes (%1).")
                    .arg(lost));
        co_await stop();
    }
    if (closed)
        co_return cancelled();
    if (!sandbox)
        create();
    const auto current = sandbox;
    co_return co_await current->start();
}

SandboxHost::SandboxHost(Session &session) : d(std::make_unique<Private>(Private{session})) {}

SandboxHost::~SandboxHost() = default;

SandboxInfo SandboxHost::info() const
{
    return running() && !isOutdated() ? d->sandbox->info() : d->wanted().info;
}

QString SandboxHost::fingerprint() const
{
    return d->wanted().fingerprint;
}

QString SandboxHost::runId() const
{
    return d->sandbox ? d->sandbox->runId() : QString();
}

std::shared_ptr<Sandbox> SandboxHost::running() const
{
    return runId().isEmpty() ? nullptr : d->sandbox;
}

std::shared_ptr<Sandbox> SandboxHost::current() const
{
    return d->sandbox;
}

bool SandboxHost::isOutdated() const
{
    return running() && d->sandbox->spec() != spec();
}

bool SandboxHost::isInUse() const
{
    return d->useToken.use_count() > 1 ||
           (running() && std::ranges::any_of(d->sandbox->daemons(), &Daemon::running));
}

std::shared_ptr<void> SandboxHost::keepInUse() const
{
    return d->useToken;
}

Result<> SandboxHost::checkLocation() const
{
    return d->wanted().origin.map([](const QString &) {});
}

QString SandboxHost::origin() const
{
    return d->wanted().origin.value_or(QString());
}

void SandboxHost::reconsider()
{
    d->cached.reset();
}

const SandboxSpec &SandboxHost::spec() const
{
    return d->wanted().spec;
}

SandboxSpec SandboxHost::throwAwaySpec() const
{
    SandboxSpec spec = specWithoutCredentials(d->session);
    spec.options = d->wanted().spec.options;
    spec.origin = d->wanted().spec.origin;
    spec.unreadable = d->wanted().spec.unreadable;
    spec.options.remove("home");
    if (spec.driver == "ssh" && spec.options.value("bubblewrap") != "off")
        spec.options["bubblewrap"] = "required";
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
    const auto session = d->session.shared_from_this();
    if (session->settings().workspace.isEmpty())
        co_return fail("This thread has no workspace, so it has no sandbox.", Error::Kind::NotFound);
    const Result<> filled = co_await session->checkpoints().filled();
    if (const Result<> ready = filled.and_then([&] { return session->checkConfig(); }).and_then([this] {
            return checkLocation();
        });
        !ready)
        co_return fail(ready.error());
    // Settings can change again while a sandbox starts.
    while (!d->closed && (d->starting || !running() || isOutdated())) {
        const bool startsIt = !d->starting;
        const Deferred<Result<>> started = startsIt ? d->starting.emplace() : *d->starting;
        if (startsIt) {
            started.resolve(co_await d->bringUp());
            d->starting.reset();
        }
        if (const Result<> result = co_await started; !result && !d->closed)
            co_return fail(result.error());
        if (d->sandbox && d->sandbox->spec() == spec())
            break;
    }
    if (d->closed)
        co_return cancelled();
    co_return std::as_const(d->sandbox);
}

Task<Result<std::shared_ptr<Sandbox>>> SandboxHost::browse()
{
    if (const auto sandbox = running(); sandbox && !d->starting)
        co_return sandbox;
    co_return co_await acquire();
}

Task<> SandboxHost::close()
{
    d->closed = true;
    const auto starting = d->starting;
    co_await d->stop();
    if (starting)
        co_await *starting;
}

} // namespace paddock
