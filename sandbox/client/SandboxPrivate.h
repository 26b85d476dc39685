#pragma once

#include "base/TaskScope.h"
#include "sandbox/client/RunningProcess.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/drivers/Driver.h"

namespace paddock {

struct Sandbox::Private {
    using Connection = Result<std::shared_ptr<Link>>;
    // Makes the endpoint that gets the frames which follow a request's reply.
    using Attach = std::function<std::shared_ptr<LinkEndpoint>(const std::shared_ptr<Link> &, uint32_t id)>;

    class Offload;

    Private(Sandbox &owner, SandboxSpec given);
    ~Private();

    // The pod's, if there is one, or else this.
    Private &runner();
    // The same for a path: the pod's has /tmp.
    Private &holderOf(const QString &path);

    Task<Connection> connection(Cancel cancel = {});
    Task<Connection> startInTurn();
    Task<Connection> launch(Cancel cancel);
    Task<Result<wire::Welcome>> greet(GuestLaunch plan, Cancel cancel);
    void adopt(const GuestLaunch &plan, const wire::Welcome &welcome);
    bool takeEvent(const wire::Frame &frame);

    void appointWarden(const GuestLaunch &plan);
    // Hands the guest the warden's news.
    Task<Result<>> brief(std::shared_ptr<Link> guest, Cancel cancel);
    Task<> relay(wire::Frame question);

    // `accepts` decodes the reply, and is false when it is malformed.
    Task<Result<>> exchange(wire::Type type, std::string payload,
                            std::function<bool(std::string_view)> accepts, Attach attach, Cancel cancel);
    template <typename Request>
    Task<Result<typename Request::Reply>> call(Request request, Attach attach = {}, Cancel cancel = {})
    {
        std::optional<typename Request::Reply> reply;
        const auto accepts = [&](std::string_view bytes) {
            reply = wire::decode<typename Request::Reply>(bytes);
            return reply.has_value();
        };
        std::string payload = wire::encode(Request(std::move(request)));
        const Result<> done = co_await exchange(Request::type, std::move(payload), accepts, attach, cancel);
        co_return done.map([&] { return std::move(*reply); });
    }
    template <typename Request>
    Task<Result<std::shared_ptr<Channel>>> openChannel(Request request);

    Task<Result<std::shared_ptr<Process>>> spawn(wire::Spawn request, ProcessSpec command, OutputSink sink,
                                                 Cancel cancel);
    Task<Result<std::shared_ptr<Process>>> spawnHere(const ProcessSpec &command, OutputSink sink,
                                                     Cancel cancel);
    void listDaemon(const std::shared_ptr<RunningProcess> &process);
    Result<std::shared_ptr<RunningProcess>> findDaemon(const QString &id) const;

    Sandbox &q;
    const SandboxSpec spec;
    SandboxInfo info;
    const std::shared_ptr<Driver> driver;
    std::shared_ptr<Link> link;   // the latest, which may be starting or closed
    std::shared_ptr<Link> warden; // outlives its guest until the next start, for what it holds
    uint64_t briefing = 0;        // the serial of the last one that the guest was sent
    bool isUnsettled = false;
    bool seesAllWrites = false;
    // What has happened in this guest since takeWritten().
    struct Witness {
        bool wasAsked = false;
        bool mayHaveNews = false;
        bool hadCommands = false; // at the last mappedFiles()
        bool hadDaemons = false;
        bool wardenActed = false;
    } witness;
    wire::Strings frozen;
    QString runId;
    std::pair<quint64, quint64> workspaceIdentity;
    std::optional<Deferred<Connection>> starting;
    Deferred<bool> lastTurn; // starts and stops run one after another
    std::stop_source stopped;
    bool hasRun = false;
    TaskScope tasks; // joined by stop()

    std::vector<std::shared_ptr<RunningProcess>> daemons;
    QStringList watchedFolders;
    std::function<void(std::shared_ptr<Channel>)> proxyHandler;
    std::function<void(std::shared_ptr<Channel>)> servedHandler;
    int servedPort = 0;
    std::map<uint32_t, std::weak_ptr<Conduit>> proxied;
    std::unique_ptr<Offload> offload;
};

} // namespace paddock
