#include "sandbox/drivers/Driver.h"

namespace paddock {

void configure(SandboxSpec &spec, const QJsonObject &drivers, const QJsonObject &limits)
{
    spec.options = drivers.value(spec.driver).toObject();
    spec.limits = fromJson<Limits>(limits);
}

QStringList driverNames(const QJsonObject &drivers)
{
    QStringList names =
        QStringList{"bwrap", "local", "files", "container", "ssh", "kubernetes"} + drivers.keys();
    names.removeDuplicates();
    return names;
}

SandboxInfo describe(const SandboxSpec &spec)
{
    SandboxInfo info{.driver = spec.driver,
                     .workspace = spec.workspace,
                     .network = spec.network,
                     .mounts = spec.mounts,
                     .commandTimeoutMs = spec.limits.commandTimeoutMs};
    bool limitsNetwork = true;
    if (spec.driver == "bwrap" || spec.driver == "container") {
        info.isolating = true;
    } else if (spec.driver == "kubernetes") {
        info.isolating = true;
        limitsNetwork = spec.options.value("offline").toBool(); // or else once a probe has shown it
    } else if (spec.driver == "local") {
        limitsNetwork = false;
    } else if (spec.driver == "files") {
        // Nothing runs, and the kernel keeps file operations inside their roots.
        info.isolating = true;
        info.runsCommands = false;
        info.network = Network::Off;
    } else {
        const bool isSsh = spec.driver == "ssh";
        info.workspace = spec.options.value("workspace").toString(spec.workspace);
        info.remote = isSsh || spec.options.value("remote").toBool(spec.options.contains("workspace"));
        info.isolating =
            isSsh ? spec.options.value("bubblewrap") == "required" : spec.options.value("isolating").toBool();
        limitsNetwork = isSsh ? info.isolating : spec.options.value("limitsNetwork").toBool();
    }
    if (spec.driver == "bwrap" || spec.driver == "container" || spec.driver == "kubernetes" ||
        (spec.driver == "ssh" && spec.options.value("bubblewrap") != "off"))
        info.origin = spec.origin;
    info.toolchains = spec.toolchains && QStringList{"bwrap", "local", "ssh"}.contains(spec.driver);
    if (!limitsNetwork)
        info.network = Network::On;
    return info;
}

std::shared_ptr<Driver> makeDriver(const SandboxSpec &spec)
{
    if (spec.driver == "bwrap" || spec.driver == "local" || spec.driver == "files")
        return makeLocalDriver(spec);
    if (spec.driver == "container")
        return makeContainerDriver(spec);
    if (spec.driver == podDriver)
        return makePodDriver(spec);
    if (spec.driver == "kubernetes") {
        SandboxSpec here = spec;
        here.driver = "bwrap";
        here.network = Network::Off;
        here.toolchains = false;
        here.environment.clear();
        return makeLocalDriver(here);
    }
    return spec.driver == "ssh" ? makeSshDriver(spec) : makeCustomDriver(spec);
}

} // namespace paddock
