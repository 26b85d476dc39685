#include "sandbox/drivers/Bundle.h"
#include "sandbox/drivers/Driver.h"
#include "sandbox/drivers/Instances.h"
#include "sandbox/layout/HostPaths.h"

#include <QSysInfo>

namespace paddock {

namespace {

struct CustomOptions {
    QString create;
    QString start;
    QString cleanup;
    QString home;
    bool limitsNetwork = false;
    int timeoutSeconds = 120;

    PADDOCK_FIELDS(create, start, cleanup, home, limitsNetwork, timeoutSeconds)
};

class CustomDriver : public Driver {
public:
    explicit CustomDriver(const SandboxSpec &spec)
        : Driver(spec),
          m_options(fromJson<CustomOptions>(spec.options)),
          m_info(describe(spec)),
          m_bundle(spec.database),
          m_instance(spec.database, spec.owner, spec.driver)
    {
    }

    Task<> release() override { return m_instance.remove(); }

    Error explain(const QString &cause) const override
    {
        if (cause.contains("exec format error", Qt::CaseInsensitive))
            return cannotStart(cause, "Paddock's guest runs only on the CPU architecture " +
                                          QSysInfo::buildCpuArchitecture() + '.');
        return cannotStart(
            cause, QString("Check drivers.%1.start: it must run paddock-guest with its standard input "
                           "and output passed through, and no terminal.")
                       .arg(m_spec.driver));
    }

private:
    // Values travel as variables, so no path is ever read as shell text.
    QStringList variables(const QString &bundle) const
    {
        // Its machine is unknown here, so no share of it can be the default.
        const qint64 memoryBytes = m_spec.limits.memoryBytes > 0 ? m_spec.limits.memoryBytes : 4LL << 30;
        return {"PADDOCK_BUNDLE=" + bundle,
                "PADDOCK_GUEST=" + bundle + "/paddock-guest",
                "PADDOCK_WORKSPACE=" + m_info.workspace,
                "PADDOCK_LOCAL_WORKSPACE=" + m_spec.workspace,
                "PADDOCK_NETWORK=" + nameOf(m_spec.network),
                QString("PADDOCK_MEMORY_BYTES=%1").arg(memoryBytes),
                QString("PADDOCK_CPUS=%1").arg(m_spec.limits.cpus)};
    }

    HostCommand shell(const QString &text, const QString &bundle, const QString &instance) const
    {
        if (text.isEmpty())
            return {};
        return {"/bin/sh", {"-c", text}, variables(bundle) << "PADDOCK_INSTANCE=" + instance};
    }

    Task<Result<GuestLaunch>> plan(Cancel cancel) override
    {
        if (m_options.start.isEmpty())
            co_return fail(QString("There is no driver \"%1\". Use bwrap, local, files, container, ssh or "
                                   "kubernetes, or set "
                                   "drivers.%1.start in the configuration.")
                               .arg(m_spec.driver),
                           Error::Kind::Usage);
        const Result<QString> bundle = co_await m_bundle.folder(cancel);
        if (!bundle)
            co_return fail(bundle.error());
        const std::chrono::seconds patience(m_options.timeoutSeconds);
        const Result<bool> reused = co_await m_instance.obtain(
            jsonText(m_spec.options) + variables(*bundle).join('\n'),
            [&](const QString &name) {
                return InstanceRecipe{.create = shell(m_options.create, *bundle, name),
                                      .remove = shell(m_options.cleanup, *bundle, name),
                                      .patience = patience};
            },
            cancel);
        if (!reused)
            co_return fail(
                cannotStart(reused.error().message, QString("Check drivers.%1.create.").arg(m_spec.driver)));

        GuestLaunch launch{.command = shell(m_options.start, *bundle, m_instance.name()),
                           .isolating = m_info.isolating,
                           .limitsNetwork = m_options.limitsNetwork,
                           .reusesInstance = *reused,
                           .patience = patience};
        // The guest takes whichever of these exist where it runs.
        const layout::Request wanted = layoutRequest();
        launch.hello.roots = {{m_info.workspace.toStdString(), m_info.workspace.toStdString(), true}};
        for (const layout::Grant &grant : wanted.grants)
            launch.hello.roots.push_back({grant.path, grant.path, grant.writable});
        for (const wire::Root &root : launch.hello.roots) {
            if (root.writable)
                launch.hello.areas.push_back(root.path);
        }
        const std::string local = layout::realPath(wanted.workspace);
        launch.appointment = {.areas = {local.empty() ? wanted.workspace : local}, .hidden = wanted.hidden};
        launch.hello.hidden = wanted.hidden;
        launch.hello.limitsMemory = m_info.isolating;
        launch.hello.home = m_options.home.toStdString();
        co_return launch;
    }

    const CustomOptions m_options;
    const SandboxInfo m_info;
    Bundle m_bundle;
    Instance m_instance;
};

} // namespace

std::shared_ptr<Driver> makeCustomDriver(const SandboxSpec &spec)
{
    return std::make_shared<CustomDriver>(spec);
}

} // namespace paddock
