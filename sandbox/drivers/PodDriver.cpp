#include "base/Log.h"
#include "base/System.h"
#include "sandbox/drivers/Bubblewrap.h"
#include "sandbox/drivers/Driver.h"
#include "sandbox/drivers/HostPrograms.h"
#include "sandbox/drivers/Instances.h"
#include "sandbox/drivers/Pod.h"
#include "sandbox/layout/HostPaths.h"

#include <QDeadlineTimer>

namespace paddock {

using namespace std::chrono_literals;

namespace {

using Phase = pod::Status::Phase;

constexpr auto longestStart = 10min; // an image may have to be pulled
constexpr int secondsForPolicy = 3;

class PodDriver : public Driver {
public:
    explicit PodDriver(const SandboxSpec &spec)
        : Driver(spec),
          m_workspace(describe(spec).workspace),
          m_instance(spec.database, spec.owner, spec.driver)
    {
    }

    Task<> release() override
    {
        m_isReady = false;
        return m_instance.remove();
    }

    // A connection that failed says nothing against the pod.
    Task<> giveUp() override
    {
        if (!m_isReady)
            co_await release();
    }

    Task<> keepAlive() override
    {
        if (m_isReady)
            std::ignore = co_await runOnHost(inPod({"touch", pod::heartbeatFile}, false), {}, {}, 5s);
    }

    Task<QString> explainLoss() override
    {
        const auto found = m_isReady ? co_await fetch({}) : cancelled();
        if (!found)
            co_return found.error().kind == Error::Kind::Cancelled
                ? QString()
                : "The cluster cannot be asked: " + found.error().message;
        const pod::Status status = pod::statusOf(*found);
        co_return status.phase == Phase::Running ? QString() : "The pod has ended. " + status.words + '.';
    }

private:
    QString option(const char *name) const { return m_spec.options.value(name).toString(); }
    static QString guest() { return QString(bundleInside) + "/paddock-guest"; }

    HostCommand kubectl(const QStringList &arguments) const
    {
        HostCommand command{"kubectl", m_place};
        if (arguments.first() != "exec")
            command.arguments << "--request-timeout=15s";
        command.arguments << arguments;
        return command;
    }

    // Once, since the user may turn kubectl to another cluster at any time.
    Task<Result<>> choosePlace(Cancel cancel)
    {
        HostCommand view{"kubectl", {"config", "view", "--minify", "--output=json"}};
        if (!option("context").isEmpty())
            view.arguments << "--context=" + option("context");
        const auto text = co_await runOnHost(view, cancel, {}, 15s);
        // Inside a cluster, kubectl needs no context.
        const QJsonValue current = text.and_then(parseJson).value_or(QJsonValue())["contexts"][0];
        const auto pin = [&](const char *name, const QString &found) {
            if (const QString value = option(name).isEmpty() ? found : option(name); !value.isEmpty())
                m_place << QString("--%1=%2").arg(name, value);
        };
        if (cancel.stop_requested())
            co_return cancelled();
        pin("context", current["name"].toString());
        pin("namespace",
            current.isObject() ? current["context"]["namespace"].toString("default") : QString());
        co_return success();
    }

    HostCommand inPod(const QStringList &words, bool takesInput) const
    {
        const QString input = takesInput ? "--stdin" : "--stdin=false";
        return kubectl(QStringList{"exec", input, "--container", pod::container, m_instance.name(), "--"} +
                       words);
    }

    // For what may run twice. It must not wait for the end of its input, which a cluster can fail to pass on.
    Task<Result<QByteArray>> runScript(QStringList scriptAndArguments, Cancel cancel,
                                       QByteArray input = {}) const
    {
        const HostCommand command =
            inPod(QStringList{"/bin/sh", "-c"} + scriptAndArguments, !input.isEmpty());
        const auto first = co_await runOnHost(command, cancel, input, 15s);
        co_return first || cancel.stop_requested() ? first : co_await runOnHost(command, cancel, input);
    }

    // Null when it does not exist.
    Task<Result<QJsonValue>> fetch(Cancel cancel) const
    {
        const auto text = co_await runOnHost(
            kubectl({"get", "pod", m_instance.name(), "--ignore-not-found", "--output=json"}), cancel, {},
            30s);
        co_return text && text->trimmed().isEmpty() ? QJsonValue() : text.and_then(parseJson);
    }

    Task<Result<GuestLaunch>> plan(Cancel cancel) override
    {
        if (option("image").isEmpty())
            co_return fail(
                cannotStart("no image is chosen", "Set drivers.kubernetes.image in the configuration.")
                    .message,
                Error::Kind::NotFound);
        if (findHostProgram("kubectl").isEmpty())
            co_return fail(cannotStart("kubectl is not installed", "Put it on your PATH."));
        if (m_place.isEmpty() && !co_await choosePlace(cancel))
            co_return cancelled();
        const auto earlier = m_isReady ? co_await fetch(cancel) : Result<QJsonValue>();
        Result<> ready = succeeded(earlier);
        // Ends what the last guest left. A pod that has just died may still be listed as running.
        const bool answers = ready && pod::statusOf(*earlier).phase == Phase::Running &&
                             co_await runScript({"kill -9 -1; exit 0"}, cancel);
        if (ready && !answers)
            ready = co_await replaceIfLost(cancel);
        if (!ready)
            co_return fail(cannotStart(ready.error().message).message, ready.error().kind);

        const bool goesOffline = !m_isSealed && m_spec.options.value("offline").toBool();
        GuestLaunch launch{
            .command = inPod(goesOffline ? QStringList{guest(), "--offline"} : QStringList{guest()}, true),
            .isolating = true,
            .limitsNetwork = m_isSealed || goesOffline};
        const std::string workspace = m_workspace.toStdString();
        launch.hello = {.roots = {{workspace, workspace, true}},
                        .areas = {workspace},
                        .inheritsEnvironment = true,
                        .home = layout::homeInside,
                        .privateTmp = true,
                        .limitsMemory = true};
        launch.appointment = {.areas = {layout::realPath(m_spec.workspace.toStdString())}};
        co_return launch;
    }

    Task<Result<>> replaceIfLost(Cancel cancel)
    {
        constexpr int looks = 6;
        for (int look = 0; m_isReady; ++look) {
            const auto found = co_await fetch(cancel);
            if (found && pod::statusOf(*found).phase != Phase::Running)
                break;
            if (!found || look == looks || !co_await sleepFor(500ms, cancel))
                co_return found ? fail("its pod runs, but cannot be reached. Try again.")
                                : fail(found.error());
        }
        co_return co_await makePod(cancel);
    }

    Task<Result<>> makePod(Cancel cancel)
    {
        co_await release();
        // That of a Paddock which has died is never taken over: its files may be ahead of what came home.
        Result<> done = succeeded(co_await m_instance.obtain(
            randomId(),
            [this](const QString &name) {
                return InstanceRecipe{.remove = kubectl({"delete", "pod", name, "--ignore-not-found",
                                                         "--wait=false", "--force", "--grace-period=0"})};
            },
            cancel));
        const auto manifest = done ? co_await wantedPod(cancel) : fail(done.error());
        done = manifest ? co_await create(*manifest) : fail(manifest.error());
        const auto running = done ? co_await waitUntilRunning(cancel) : fail(done.error());
        done = running ? co_await copyGuest(cancel) : fail(running.error());
        if (done)
            m_isSealed = m_spec.network != Network::On && co_await seal(*running, cancel);
        m_isReady = done && !cancel.stop_requested();
        co_return done;
    }

    // Never cancelled, or the object might come into being after its deletion.
    Task<Result<>> create(QJsonObject object) const
    {
        co_return succeeded(co_await runOnHost(kubectl({"create", "--validate=false", "--filename=-"}), {},
                                               jsonText(object), 30s));
    }

    Task<Result<QJsonObject>> wantedPod(Cancel cancel) const
    {
        Result<QJsonValue> merged = pod::manifest(m_instance.name(), m_workspace, m_spec.limits);
        if (const QString file = option("podTemplate"); !file.isEmpty())
            merged = (co_await runOnHost(kubectl({"patch", "--local", "--filename=-", "--patch-file=" + file,
                                                  "--output=json"}),
                                         cancel, jsonText(*merged)))
                         .and_then(parseJson)
                         .map_error([&](const Error &error) {
                             return Error{"The pod template " + file + " cannot be used: " + error.message,
                                          error.kind};
                         });
        co_return merged.map([this](const QJsonValue &object) {
            return pod::withEssentials(object.toObject(), m_instance.name(), option("image"),
                                       m_spec.options.value("graceSeconds").toInt(pod::usualGraceSeconds));
        });
    }

    Task<Result<QJsonValue>> waitUntilRunning(Cancel cancel) const
    {
        const QDeadlineTimer forNode(std::chrono::seconds(m_spec.options.value("scheduleSeconds").toInt(10)));
        const QDeadlineTimer forStart(longestStart);
        for (auto pause = 400ms; co_await sleepFor(pause, cancel); pause = std::min(pause + 100ms, 2000ms)) {
            const auto found = co_await fetch(cancel);
            const pod::Status status = pod::statusOf(found.value_or(QJsonValue()));
            if (!found || status.phase == Phase::Running)
                co_return found;
            if (status.phase == Phase::Lost || forStart.hasExpired())
                co_return fail(status.words);
            if (status.phase == Phase::Unscheduled && forNode.hasExpired())
                co_return fail(
                    status.words +
                    " If the cluster adds nodes by itself, raise drivers.kubernetes.scheduleSeconds.");
        }
        co_return cancelled();
    }

    Task<Result<>> copyGuest(Cancel cancel) const
    {
        const Result<QByteArray> program =
            co_await onWorker([] { return loadFile(programPath("paddock-guest")); });
        const auto machine = program
                                 ? co_await runScript({R"(head -c "$1" > "$0" && chmod +x "$0" && uname -m)",
                                                       guest(), QString::number(program->size())},
                                                      cancel, *program)
                                 : program;
        co_return machine.and_then(
            [](const QByteArray &name) { return checkArchitecture("The pod", name.trimmed()); });
    }

    // No command has run yet, so the probes can be trusted.
    Task<bool> seal(QJsonValue running, Cancel cancel) const
    {
        const QString node = running["status"]["hostIP"].toString();
        const QStringList probe{R"(echo "$1 $2" | "$0" --probe)", guest(), node};
        const auto before = co_await runScript(probe + QStringList("0"), cancel);
        const Result<> made = co_await create(pod::policyFor(running));
        const auto after =
            co_await runScript(probe + QStringList(QString::number(made ? secondsForPolicy : 0)), cancel);
        logFailure(logSandbox(), made);
        co_return !node.isEmpty() && before && after &&
            pod::provesIsolation(made ? *before : QByteArray(), *after);
    }

    const QString m_workspace;
    QStringList m_place; // the options that name the cluster and namespace
    Instance m_instance;
    bool m_isReady = false;
    bool m_isSealed = false;
};

} // namespace

std::shared_ptr<Driver> makePodDriver(const SandboxSpec &spec)
{
    return std::make_shared<PodDriver>(spec);
}

} // namespace paddock
