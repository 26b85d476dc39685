#include "base/System.h"
#include "sandbox/client/Offload.h"
#include "sandbox/client/SandboxPrivate.h"
#include "sandbox/drivers/WireText.h"
#include "sandbox/layout/HostPaths.h"

#include <QDir>
#include <sys/stat.h>

namespace paddock {

namespace {

constexpr size_t maxProxiedConnections = 256;
constexpr qsizetype maxFailureLength = 8000;
constexpr int maxRestartsForOneCall = 2;
const char *const stoppedText = "The sandbox was stopped.";

const char *const replacedText =
    "The sandbox was restarted because its workspace folder was removed or replaced.";

bool changesFiles(wire::Type type)
{
    return type == wire::Type::Spawn || type == wire::Type::Write || type == wire::Type::Inspect ||
           type == wire::Type::Release;
}

Error errorFrom(const wire::Failure &failure)
{
    return {QString::fromStdString(failure.message).left(maxFailureLength),
            failure.kind == wire::Failure::Kind::NotFound ? Error::Kind::NotFound : Error::Kind::Failed};
}

// The guest holds the folder open, so a new one cannot get the same inode.
std::pair<quint64, quint64> identityOfWorkspace(const SandboxInfo &info)
{
    struct stat status{};
    if (!info.remote)
        stat(qUtf8Printable(info.workspace), &status);
    return {status.st_dev, status.st_ino};
}

// The warden goes last, and so finds all that the guest's commands did.
Task<> windUp(std::shared_ptr<Link> link, std::shared_ptr<Link> warden, std::shared_ptr<Driver> driver,
              bool failedToStart = false)
{
    for (const std::shared_ptr<Link> &next : std::array{link, warden}) {
        if (next) {
            next->close(stoppedText);
            co_await next->exited();
        }
    }
    co_await (failedToStart ? driver->giveUp() : driver->release());
}

} // namespace

Sandbox::Private::Private(Sandbox &owner, SandboxSpec given)
    : q(owner), spec(std::move(given)), info(describe(spec)), driver(makeDriver(spec))
{
    lastTurn.resolve(true);
    if (spec.driver == "kubernetes")
        offload = std::make_unique<Offload>(*this);
}

Sandbox::Private::~Private() = default;

Sandbox::Private &Sandbox::Private::runner()
{
    return offload ? *offload->pod().d : *this;
}

Sandbox::Private &Sandbox::Private::holderOf(const QString &path)
{
    if (!offload)
        return *this;
    const auto holdsIt = [name = QDir::cleanPath(path).toStdString()](const QString &folder) {
        return !folder.isEmpty() && layout::isWithin(name, folder.toStdString());
    };
    QStringList here = spec.skillRoots + QStringList{spec.workspace, spec.origin, spec.alias};
    for (const Mount &mount : spec.mounts)
        here.append(mount.path);
    return holdsIt("/tmp") && std::ranges::none_of(here, holdsIt) ? runner() : *this;
}

Task<Sandbox::Private::Connection> Sandbox::Private::connection(Cancel cancel)
{
    if (!runId.isEmpty() && workspaceIdentity != identityOfWorkspace(info))
        link->close(replacedText);
    if (!runId.isEmpty())
        co_return std::as_const(link);
    if (stopped.stop_requested())
        co_return fail(stoppedText);
    if (!starting || starting->isResolved())
        starting = tasks.spawn(startInTurn());
    // One caller's cancel must not end a start that others wait for.
    const auto started = [](Deferred<Connection> start) -> Task<Connection> { co_return co_await start; };
    co_return co_await tasks.unlessCancelled(started(*starting), cancel);
}

Task<Sandbox::Private::Connection> Sandbox::Private::startInTurn()
{
    const auto self = q.shared_from_this();
    const Cancel cancel = stopped.get_token();
    const Deferred<bool> turn;
    co_await std::exchange(lastTurn, turn);
    if (link)
        co_await link->exited();
    const Connection result = co_await launch(cancel);
    turn.resolve(true);
    co_return result;
}

Task<Sandbox::Private::Connection> Sandbox::Private::launch(Cancel cancel)
{
    while (!cancel.stop_requested()) {
        const Result<GuestLaunch> plan = co_await driver->prepare(cancel);
        Result<wire::Welcome> welcome = plan.map([](const GuestLaunch &) { return wire::Welcome(); });
        if (plan && info.isolating && !plan->isolating)
            welcome = fail("The sandbox has lost its isolation, and Paddock will not go on without it. "
                           "Install bubblewrap again.");
        if (welcome)
            welcome = co_await greet(*plan, cancel);
        if (welcome && link->isOpen()) {
            adopt(*plan, *welcome);
            co_return std::as_const(link);
        }
        co_await windUp(link, warden, driver, true);
        // An instance from before may have vanished; a new one gets one try.
        if (!cancel.stop_requested() && !(plan && plan->reusesInstance))
            co_return fail(welcome ? Error{link->whyClosed()} : welcome.error());
    }
    co_return fail(stoppedText, Error::Kind::Cancelled);
}

Task<Result<wire::Welcome>> Sandbox::Private::greet(GuestLaunch plan, Cancel cancel)
{
    appointWarden(plan);
    link = Link::open(plan.command);
    link->onEvent = [this](const wire::Frame &frame) { return takeEvent(frame); };
    QTimer patience;
    patience.setSingleShot(true);
    patience.callOnTimeout(
        [&] { link->close(QString("no answer came within %1 s.").arg(plan.patience.count())); });
    patience.start(plan.patience);
    const std::stop_callback onStop(cancel, [this] { link->close(stoppedText); });

    const Link::Answer answer =
        co_await link->request(wire::Type::Hello, link->nextId(), wire::encode(plan.hello));
    const auto welcome = answer ? wire::decode<wire::Welcome>(*answer) : std::nullopt;
    if (welcome)
        co_return *welcome;
    const QString cause = answer ? "its guest sent a malformed reply." : errorFrom(answer.error()).message;
    co_return fail(driver->explain(cause));
}

void Sandbox::Private::adopt(const GuestLaunch &plan, const wire::Welcome &welcome)
{
    runId = randomId();
    seesAllWrites = plan.hello.seesAllWrites();
    witness = {};
    if (!frozen.empty())
        link->send(wire::Type::Freeze, 0, wire::encode(frozen));
    workspaceIdentity = identityOfWorkspace(info);
    info.isolating = plan.isolating;
    info.origin = plan.displaced.empty() ? QString() : spec.origin;
    if (!offload)
        info.network = plan.limitsNetwork ? spec.network : describe(spec).network;
    info.shell = welcome.shell.ends_with("/bash") ? "bash" : "sh";
    proxied.clear();
    servedPort = 0;
    link->onClosed = [this] {
        runId.clear();
        emit q.runChanged();
    };
    if (!watchedFolders.isEmpty())
        link->send(wire::Type::Watch, 0, wire::encode(toWire(watchedFolders)));
    emit q.runChanged();
    if (std::exchange(hasRun, true) && !watchedFolders.isEmpty())
        emit q.foldersChanged(watchedFolders);
}

bool Sandbox::Private::takeEvent(const wire::Frame &frame)
{
    if (frame.type == wire::Type::Changed) {
        const auto named = wire::decode<wire::Strings>(frame.payload);
        QStringList folders = fromWire(named.value_or(wire::Strings()));
        folders.removeIf([this](const QString &folder) { return !watchedFolders.contains(folder); });
        if (!folders.isEmpty())
            emit q.foldersChanged(folders);
        return named.has_value();
    }
    if (frame.type != wire::Type::Accepted) {
        tasks.spawn(relay(frame));
        return true;
    }
    std::erase_if(proxied, [](const auto &entry) { return entry.second.expired(); });
    if ((frame.id & wire::guestIdBit) == 0 || proxied.contains(frame.id))
        return false;
    const auto handler = wire::decode<int32_t>(frame.payload) == servedPort ? servedHandler
                         : spec.network == Network::Ask                     ? proxyHandler
                                                                            : nullptr;
    if (!handler || proxied.size() >= maxProxiedConnections) {
        link->send(wire::Type::Close, frame.id);
        return true;
    }
    const auto conduit = std::make_shared<Conduit>(link, frame.id);
    link->attach(frame.id, conduit);
    proxied[frame.id] = conduit;
    handler(conduit->channel());
    return true;
}

Task<Result<>> Sandbox::Private::exchange(wire::Type type, std::string payload,
                                          std::function<bool(std::string_view)> accepts, Attach attach,
                                          Cancel cancel)
{
    const auto self = q.shared_from_this();
    if (payload.size() > wire::maxPayloadBytes)
        co_return fail("The request is too large: at most 64 MiB can go into the sandbox at once.");
    for (int restarts = 0;; ++restarts) {
        const Connection connected = co_await connection(cancel);
        if (!connected || cancel.stop_requested())
            co_return connected ? cancelled() : fail(connected.error());
        const std::shared_ptr<Link> &guest = *connected;
        if (const Result<> briefed = changesFiles(type) ? co_await brief(guest, cancel) : success(); !briefed)
            co_return briefed;
        witness.mayHaveNews |= changesFiles(type);
        const uint32_t id = guest->nextId();
        const std::shared_ptr<LinkEndpoint> endpoint = attach ? attach(guest, id) : nullptr;
        const Link::Answer answer = co_await guest->request(type, id, payload);
        if (answer && accepts(*answer))
            co_return success();
        guest->detach(id, endpoint.get());
        if (answer) {
            guest->closeForRubbish("it sent a malformed reply");
            co_return fail("The sandbox's guest sent a malformed reply, and was ended.");
        }
        if (answer.error().kind != wire::Failure::Kind::Stale || restarts == maxRestartsForOneCall)
            co_return fail(errorFrom(answer.error()));
        guest->close(replacedText);
    }
}

template <typename Request>
Task<Result<std::shared_ptr<Channel>>> Sandbox::Private::openChannel(Request request)
{
    std::shared_ptr<Conduit> conduit;
    const auto opened = co_await call(request, [&](const std::shared_ptr<Link> &guest, uint32_t id) {
        conduit = std::make_shared<Conduit>(guest, id);
        guest->attach(id, conduit);
        return conduit;
    });
    co_return opened.map([&](wire::Nothing) { return conduit->channel(); });
}

Sandbox::Sandbox(SandboxSpec spec) : d(std::make_unique<Private>(*this, std::move(spec))) {}

std::shared_ptr<Sandbox> Sandbox::create(SandboxSpec spec)
{
    return std::shared_ptr<Sandbox>(new Sandbox(std::move(spec)));
}

Sandbox::~Sandbox()
{
    blockSignals(true);
    // Closing the link is the first thing this does, and a closed link calls back no more.
    // After stop() it has nothing to wait for.
    d->tasks.spawn(windUp(d->link, d->warden, d->driver));
}

const SandboxSpec &Sandbox::spec() const
{
    return d->spec;
}

SandboxInfo Sandbox::info() const
{
    SandboxInfo info = d->info;
    if (d->offload && d->runner().hasRun) {
        info.shell = d->runner().info.shell;
        info.network = d->runner().info.network;
    }
    return info;
}

QString Sandbox::runId() const
{
    return d->runId.isEmpty() ? QString() : d->runner().runId;
}

Task<Result<>> Sandbox::start()
{
    if (d->stopped.stop_requested())
        d->stopped = {};
    const auto self = shared_from_this();
    const Result<> started = succeeded(co_await d->connection());
    co_return started && d->offload && !d->stopped.stop_requested() ? co_await d->offload->pod().start()
                                                                    : started;
}

Task<> Sandbox::stop()
{
    const auto self = shared_from_this();
    d->starting.reset();
    d->stopped.request_stop();
    if (d->offload)
        co_await d->offload->stop();
    if (d->link)
        d->link->close(stoppedText);
    const Deferred<bool> turn;
    co_await std::exchange(d->lastTurn, turn);
    co_await windUp(d->link, d->warden, d->driver);
    turn.resolve(true);
    co_await d->tasks.join();
}

void Sandbox::watchFolders(const QStringList &folders)
{
    d->watchedFolders = folders;
    if (!d->runId.isEmpty())
        d->link->send(wire::Type::Watch, 0, wire::encode(toWire(folders)));
}

Task<Result<std::shared_ptr<Channel>>> Sandbox::connectToPort(int port)
{
    if (port < 1 || port > UINT16_MAX)
        co_return fail(QString("%1 is not a port: use 1 to 65535.").arg(port), Error::Kind::Usage);
    co_return co_await d->runner().openChannel(wire::Connect{port});
}

Task<Result<int>> Sandbox::listen(std::function<void(std::shared_ptr<Channel>)> handler)
{
    Private &runner = d->runner();
    runner.servedHandler = std::move(handler);
    const Result<int> port = co_await runner.call(wire::Listen());
    runner.servedPort = port.value_or(0);
    co_return port;
}

Task<Result<std::shared_ptr<Channel>>> Sandbox::openScanService()
{
    return d->openChannel(wire::Scan());
}

void Sandbox::setProxyHandler(std::function<void(std::shared_ptr<Channel>)> handler)
{
    d->runner().proxyHandler = std::move(handler);
}

} // namespace paddock
