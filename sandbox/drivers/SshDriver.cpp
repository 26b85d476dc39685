#include "sandbox/drivers/Bubblewrap.h"
#include "sandbox/drivers/Bundle.h"
#include "sandbox/drivers/Ssh.h"
#include "sandbox/layout/HostPaths.h"

#include <QCryptographicHash>
#include <QDir>

namespace paddock {

namespace {

// Each is one line, for any login shell to pass on. $1 is Paddock's folder, $2 the bundle's name, $3 the
// home's. The first tells the system and where that folder is, then surveys if the bundle is there already.
const char *const inspectScript =
    R"(umask 077; mkdir -p "$1/homes/$3" && cd "$1" && printf '\npaddock-host %s %s\n' "`uname -sm`" "`pwd -P`" && )"
    R"(if [ -x "$2/paddock-guest" ]; then exec "$2/paddock-guest" --survey; else cat >/dev/null; fi)";
const char *const installScript =
    R"(cd "$1" && mkdir "$2.$$" && tar -xof - -C "$2.$$" && { [ -d "$2" ] || mv "$2.$$" "$2"; }; s=$?; )"
    R"(rm -rf "$2.$$"; exit $s)";

struct RemoteHost {
    std::string folder;
    std::optional<layout::Layout> layout;
};

// Empty for a home that ends with the sandbox.
QString homeNameOf(const SandboxSpec &spec)
{
    const QByteArray owner = (describe(spec).workspace + '\n' + spec.home).toUtf8();
    return spec.home.isEmpty() ? ""
                               : QCryptographicHash::hash(owner, QCryptographicHash::Sha256).toHex().left(16);
}

class SshDriver : public Driver {
public:
    explicit SshDriver(const SandboxSpec &spec)
        : Driver(spec),
          m_options(fromJson<SshHost>(spec.options)),
          m_bundle(spec.database),
          m_workspace(describe(spec).workspace),
          m_homeName(homeNameOf(spec))
    {
    }

    Error explain(const QString &cause) const override
    {
        if (m_spec.throwAway && cause.contains("bwrap:"))
            return noOverlay(cause);
        const QString advice =
            cause.contains("bwrap:")
                ? bubblewrapAdvice(cause, Machine::Remote)
                : QString("Check that `ssh %1` logs in without asking anything.").arg(m_options.host);
        return cannotStart(cause, advice);
    }

private:
    HostCommand script(const char *text, const QString &bundle) const
    {
        return m_options.command(
            {"sh", "-c", text, "sh", m_options.folder, QDir(bundle).dirName(), m_homeName});
    }

    Task<Result<RemoteHost>> inspect(QString bundle, Cancel cancel)
    {
        layout::Request request = layoutRequest();
        request.workspace = m_workspace.toStdString();
        request.accounts = m_homeName.isEmpty() ? "" : "passwd";
        const auto output = co_await runOnHost(script(inspectScript, bundle), cancel,
                                               QByteArray::fromStdString(wire::encode(request)));
        if (!output)
            co_return fail(explain(output.error().message));

        const QString facts = QString::fromUtf8(*output).section("\npaddock-host ", 1, 1).section('\n', 0, 0);
        if (const QString system = facts.section(' ', 0, 0); system != "Linux")
            co_return fail(cannotStart(
                QString("%1 runs \"%2\", and the guest needs Linux").arg(m_options.host, system)));
        if (const Result<> fits = checkArchitecture("The host " + m_options.host, facts.section(' ', 1, 1));
            !fits)
            co_return fail(fits.error());

        wire::FrameDecoder decoder(wire::FrameDecoder::Start::AtGreeting);
        decoder.feed(output->toStdString());
        const auto frame = decoder.next();
        co_return RemoteHost{facts.section(' ', 2).toStdString(),
                             frame ? wire::decode<layout::Layout>(frame->payload) : std::nullopt};
    }

    Task<Result<>> install(QString bundle, Cancel cancel)
    {
        const HostCommand unpack = script(installScript, bundle);
        const HostCommand copy{"sh",
                               QStringList{"-c", R"(tar -cf - -C "$0" . | "$@")", bundle, unpack.program} +
                                   unpack.arguments};
        const auto copied = co_await runOnHost(copy, cancel, {}, std::chrono::minutes(10));
        if (!copied)
            co_return fail(cannotStart("the guest could not be copied over: " + copied.error().message,
                                       "The host needs tar, and room in drivers.ssh.folder."));
        co_return success();
    }

    Task<Result<GuestLaunch>> plan(Cancel cancel) override
    {
        if (m_options.host.isEmpty())
            co_return fail(
                cannotStart("no host is chosen", "Set drivers.ssh.host in the configuration.").message,
                Error::Kind::NotFound);
        const Result<QString> bundle = co_await m_bundle.folder(cancel);
        Result<RemoteHost> host = bundle ? co_await inspect(*bundle, cancel) : fail(bundle.error());
        if (host && !host->layout) {
            const Result<> installed = co_await install(*bundle, cancel);
            host = installed ? co_await inspect(*bundle, cancel) : fail(installed.error());
        }
        if (!host)
            co_return fail(host.error());
        if (!host->layout)
            co_return fail(
                cannotStart("the guest does not run on " + m_options.host,
                            "Set drivers.ssh.folder to a folder there from which programs may run."));
        if (!host->layout->error.empty())
            co_return fail(
                QString("On %1: %2").arg(m_options.host, QString::fromStdString(host->layout->error)));
        if (host->layout->bubblewrap.empty() && m_options.bubblewrap == "required")
            co_return fail(
                cannotStart("bubblewrap is not installed on " + m_options.host, "Install it there."));
        co_return launchOn(*host, QDir(*bundle).dirName());
    }

    GuestLaunch launchOn(const RemoteHost &host, const QString &bundleName) const
    {
        using Kind = layout::Place::Kind;
        const std::string bundle = layout::joined(host.folder, bundleName.toStdString());
        const std::string home =
            m_homeName.isEmpty() ? "" : host.folder + "/homes/" + m_homeName.toStdString();
        const QString guest = QString::fromStdString(bundle + "/paddock-guest");
        GuestLaunch launch = bareLaunch(*host.layout);
        launch.command = {guest};
        launch.hello.home = home;
        if (!host.layout->bubblewrap.empty() && m_options.bubblewrap != "off") {
            std::vector<layout::Place> brought{{bundleInside, Kind::ReadOnly, bundle}};
            if (!home.empty())
                brought.push_back({layout::homeInside, Kind::Writable, home});
            launch = bubblewrapLaunch(m_spec, *host.layout, brought);
            launch.hello.home = home.empty() ? "" : layout::homeInside;
        }
        launch.command = m_options.command(QStringList(launch.command.program) + launch.command.arguments);
        launch.warden =
            m_options.command(wardenWords(launch, QString::fromStdString(host.layout->bubblewrap), guest));
        launch.appointment.home = home;
        return launch;
    }

    const SshHost m_options;
    Bundle m_bundle;
    const QString m_workspace;
    const QString m_homeName;
};

} // namespace

std::shared_ptr<Driver> makeSshDriver(const SandboxSpec &spec)
{
    return std::make_shared<SshDriver>(spec);
}

} // namespace paddock
