#pragma once

#include "sandbox/drivers/Driver.h"

namespace paddock {

// Where the guest and what it brings along appear inside an isolated sandbox.
constexpr const char *bundleInside = "/run/paddock";

// The arguments that start the guest under bubblewrap 0.8 or later; a throw-away spec needs 0.10.
// A pure function. `brought` are the mounts that hold the guest and the private HOME.
QStringList bubblewrapArguments(const SandboxSpec &spec, const layout::Layout &layout,
                                const std::vector<layout::Place> &brought);
GuestLaunch bubblewrapLaunch(const SandboxSpec &spec, const layout::Layout &layout,
                             const std::vector<layout::Place> &brought);

enum class Machine { This, Remote };
// What to do about bubblewrap's complaint; empty when there is nothing to add.
QString bubblewrapAdvice(const QString &complaint, Machine machine);
QString userNamespaceAdvice(Machine machine);
// Of the kind Usage, upon which a trial works on a copy instead.
Error noOverlay(const QString &complaint);

} // namespace paddock
