#include "sandbox/drivers/Bubblewrap.h"
#include "sandbox/drivers/Bundle.h"
#include "sandbox/drivers/HostPrograms.h"
#include "sandbox/drivers/Instances.h"
#include "sandbox/layout/MachineMemory.h"

#include <unistd.h>

namespace paddock {

namespace {

struct ContainerOptions {
    QString engine;
    QString image;
    QStringList engineArguments;
    QStringList arguments;

    PADDOCK_FIELDS(engine, image, engineArguments, arguments)
};

// Both engines read --mount as a line of CSV.
QString mountField(const char *key, const std::string &path)
{
    const QString text = QString(key) + '=' + QString::fromStdString(path);
    return text.contains(',') || text.contains('"') ? '"' + QString(text).replace('"', "\"\"") + '"' : text;
}

QString mountOption(const layout::Place &place, bool forPodman = false)
{
    using Kind = layout::Place::Kind;
    const QString target = mountField("target", place.path);
    if (place.kind == Kind::HiddenFile)
        return "--mount=type=bind,source=/dev/null," + target;
    // Podman would fill the tmpfs with a copy of what it covers.
    if (place.kind == Kind::HiddenFolder)
        return "--mount=type=tmpfs," + target + (forPodman ? ",notmpcopyup" : "");
    const bool writable = place.kind == Kind::Writable || place.kind == Kind::Pinned;
    return "--mount=type=bind," + mountField("source", place.source.empty() ? place.path : place.source) +
           ',' + target + (writable ? "" : ",readonly");
}

class ContainerDriver : public Driver {
public:
    explicit ContainerDriver(const SandboxSpec &spec)
        : Driver(spec),
          m_options(fromJson<ContainerOptions>(spec.options)),
          m_bundle(spec.database),
          m_instance(spec.database, spec.owner, spec.driver)
    {
        if (m_options.engine.isEmpty())
            m_options.engine = findHostProgram("podman").isEmpty() ? "docker" : "podman";
    }

    Task<> release() override { return m_instance.remove(); }

private:
    HostCommand engine(const QStringList &arguments) const
    {
        return {m_options.engine, m_options.engineArguments + arguments};
    }

    Task<Result<GuestLaunch>> plan(Cancel cancel) override
    {
        if (m_options.image.isEmpty())
            co_return fail(
                cannotStart("no image is chosen", "Set drivers.container.image in the configuration.")
                    .message,
                Error::Kind::NotFound);
        if (findHostProgram(m_options.engine).isEmpty())
            co_return fail(cannotStart("the container engine " + m_options.engine + " is not installed",
                                       "Install Podman or Docker, or set drivers.container.engine."));
        // The warden of a copy at its origin's path needs bubblewrap, which may be why this driver was
        // chosen.
        const bool mayDisplace = !m_spec.origin.isEmpty() &&
                                 co_await runOnHost({"bwrap", {"--dev-bind", "/", "/", "true"}}, cancel);
        const Result<layout::Layout> layout = co_await surveyHere(mayDisplace);
        const Result<QString> bundle = layout ? co_await m_bundle.folder(cancel) : fail(layout.error());
        const Result<QString> image = bundle ? co_await imageId(cancel) : fail(bundle.error());
        if (!image)
            co_return fail(image.error());

        const QStringList settings = createArguments(*layout, *bundle, co_await userInside(cancel)) << *image;
        const Result<bool> reused = co_await m_instance.obtain(
            settings.join('\n'),
            [&](const QString &name) {
                return InstanceRecipe{.create = engine(QStringList{"create", "--name", name} + settings),
                                      .reset = engine({"stop", "--time=0", name}),
                                      .remove = engine({"rm", "--force", "--volumes", name})};
            },
            cancel);
        if (!reused)
            co_return fail(cannotStart(reused.error().message));

        GuestLaunch launch = isolatedLaunch(*layout);
        launch.command = engine({"start", "--attach", "--interactive", m_instance.name()});
        // The default keys would end the connection when a file holds those two bytes.
        if (isPodman())
            launch.command.arguments.insert(launch.command.arguments.size() - 1, "--detach-keys=");
        launch.reusesInstance = *reused;
        launch.hello.inheritsEnvironment = launch.hello.limitsMemory = true;
        launch.hello.home = m_spec.home.isEmpty() ? "" : layout::homeInside;
        co_return launch;
    }

    bool isPodman() const { return m_options.engine.section('/', -1).contains("podman"); }

    Task<Result<QString>> imageId(Cancel cancel)
    {
        const auto facts = co_await runOnHost(
            engine({"image", "inspect", "--format={{.Architecture}} {{.Id}}", "--", m_options.image}),
            cancel);
        if (!facts)
            co_return fail(cannotStart(facts.error().message,
                                       QString("Check that %1 works, and fetch the image with `%1 pull %2`.")
                                           .arg(m_options.engine, m_options.image)));
        const QString line = QString::fromUtf8(*facts).trimmed();
        co_return checkArchitecture("The image " + m_options.image, line.section(' ', 0, 0)).map([&] {
            return line.section(' ', 1);
        });
    }

    // A rootless engine maps the container's root to the user, and any other id to one that owns nothing.
    Task<QString> userInside(Cancel cancel)
    {
        const bool isMapped =
            isPodman() || (co_await runOnHost(engine({"info", "--format={{.SecurityOptions}}"}), cancel))
                              .value_or(QByteArray())
                              .contains("rootless");
        co_return isMapped ? QString("0:0") : QString("%1:%2").arg(getuid()).arg(getgid());
    }

    QStringList createArguments(const layout::Layout &layout, const QString &bundle,
                                const QString &user) const
    {
        using Kind = layout::Place::Kind;
        const Limits &limits = m_spec.limits;
        QStringList arguments{
            "--interactive", "--log-driver=none", "--label=paddock", "--cap-drop=ALL",
            "--security-opt=no-new-privileges", "--security-opt=label=disable", "--no-healthcheck",
            "--user=" + user, "--workdir=/", QString("--entrypoint=%1/paddock-guest").arg(bundleInside),
            QString("--memory=%1").arg(layout::memoryLimit(limits.memoryBytes)),
            QString("--memory-swap=%1").arg(layout::memoryLimit(limits.memoryBytes)),
            // This counts threads and all commands together; the guest holds each to its own limit.
            QString("--pids-limit=%1").arg(2 * limits.processes + 64), "--tmpfs=/tmp:rw,exec,mode=1777"};
        if (limits.cpus > 0)
            arguments << QString("--cpus=%1").arg(limits.cpus);
        if (m_spec.network != Network::On)
            arguments << "--network=none";
        if (isPodman())
            arguments << "--http-proxy=false" << "--stop-timeout=0";
        else // Docker's filter has pidfd_getfd, which the gate needs, only along with this.
            arguments << "--cap-add=SYS_PTRACE";

        arguments << mountOption({bundleInside, Kind::ReadOnly, bundle.toStdString()});
        if (!m_spec.home.isEmpty())
            arguments << mountOption({layout::homeInside, Kind::Writable, m_spec.home.toStdString()});
        for (const layout::Place &place : layout.places)
            arguments << mountOption(place, isPodman());
        return arguments + m_options.arguments;
    }

    ContainerOptions m_options;
    Bundle m_bundle;
    Instance m_instance;
};

} // namespace

std::shared_ptr<Driver> makeContainerDriver(const SandboxSpec &spec)
{
    return std::make_shared<ContainerDriver>(spec);
}

} // namespace paddock
