#include "sandbox/drivers/Bubblewrap.h"

#include "base/System.h"

namespace paddock {

namespace {

QStringList mountArguments(const layout::Place &place, bool throwAway)
{
    using Kind = layout::Place::Kind;
    const QString path = QString::fromStdString(place.path);
    const QString source = place.source.empty() ? path : QString::fromStdString(place.source);
    switch (place.kind) {
    case Kind::Writable:
        return throwAway ? QStringList{"--overlay-src", source, "--tmp-overlay", path}
                         : QStringList{"--bind", source, path};
    case Kind::Pinned:
        // Bubblewrap binds from the host's tree, which would let writes past the overlay.
        return throwAway ? QStringList() : QStringList{"--bind", source, path};
    case Kind::HiddenFile:
        return {"--dev-bind", "/dev/null", path};
    case Kind::HiddenFolder:
        return {"--tmpfs", path};
    case Kind::Link:
        return {"--symlink", source, path};
    default:
        return {"--ro-bind", source, path};
    }
}

} // namespace

QStringList bubblewrapArguments(const SandboxSpec &spec, const layout::Layout &layout,
                                const std::vector<layout::Place> &brought)
{
    QStringList arguments{"--unshare-all", "--die-with-parent", "--as-pid-1", "--new-session", "--cap-drop",
                          "ALL",           "--clearenv",        "--proc",     "/proc",         "--dev",
                          "/dev"};
    // Without a size, each can take half of the memory of the machine that it is on.
    for (const char *folder : {"/tmp", "/dev/shm"}) {
        arguments << "--perms" << "1777";
        if (spec.limits.memoryBytes > 0)
            arguments << "--size" << QString::number(spec.limits.memoryBytes);
        arguments << "--tmpfs" << folder;
    }
    if (spec.network == Network::On) {
        arguments << "--share-net";
        if (!layout.resolverFile.empty())
            arguments += mountArguments({layout.resolverFile}, false);
    }
    // A hidden folder becomes read-only last, since a later mount may need a place in it.
    QStringList sealed{"--remount-ro", "/", "--remount-ro", "/dev"};
    for (const auto *places : {&brought, &layout.system, &layout.places}) {
        for (const layout::Place &place : *places) {
            arguments += mountArguments(place, spec.throwAway);
            if (place.kind == layout::Place::Kind::HiddenFolder)
                sealed << "--remount-ro" << QString::fromStdString(place.path);
        }
    }
    return arguments << sealed << "--chdir" << "/" << "--" << QString(bundleInside) + "/paddock-guest";
}

GuestLaunch bubblewrapLaunch(const SandboxSpec &spec, const layout::Layout &layout,
                             const std::vector<layout::Place> &brought)
{
    GuestLaunch launch = isolatedLaunch(layout);
    launch.command = {QString::fromStdString(layout.bubblewrap), bubblewrapArguments(spec, layout, brought)};
    launch.hello.environment.push_back("PATH=" + layout.visibleSearchPath);
    return launch;
}

Error noOverlay(const QString &complaint)
{
    return {"A throw-away overlay needs bubblewrap 0.11 and Linux 5.11 or later: " + complaint,
            Error::Kind::Usage};
}

QString userNamespaceAdvice(Machine machine)
{
    // Over ssh it is sshd that starts bubblewrap, so a profile for Paddock would not apply.
    const QString remedy =
        machine == Machine::Remote
            ? "as root on that host, save `abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) "
              "{ userns, }` as /etc/apparmor.d/bwrap and run `apparmor_parser -r /etc/apparmor.d/bwrap`"
            : "run `sudo '" + programPath("paddock-apparmor").replace('\'', "'\\''") +
                  "' add`, which allows them to this Paddock alone, and start Paddock again";
    return "Ubuntu 24.04 and later restrict them with AppArmor: " + remedy +
           ". Elsewhere, check the sysctls kernel.unprivileged_userns_clone and user.max_user_namespaces.";
}

QString bubblewrapAdvice(const QString &complaint, Machine machine)
{
    const QStringList signs{"uid map", "RTM_NEWADDR", "new namespace", "namespace failed"};
    if (std::ranges::any_of(signs, [&](const QString &sign) { return complaint.contains(sign); }))
        return "This system does not let bubblewrap use user namespaces. " + userNamespaceAdvice(machine) +
               " Or choose the container driver.";
    if (complaint.contains("Unknown option"))
        return "Install bubblewrap 0.8 or later.";
    if (complaint.contains("mount proc"))
        return "Paddock seems to run in a container that masks parts of /proc. Start that container with "
               "--security-opt systempaths=unconfined (Docker) or unmask=ALL (Podman).";
    return {};
}

} // namespace paddock
