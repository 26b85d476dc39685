#pragma once

#include "sandbox/SandboxSpec.h"
#include "sandbox/drivers/HostCommand.h"
#include "sandbox/layout/Layout.h"
#include "sandbox/protocol/Guarding.h"

namespace paddock {

// A command whose standard streams become the guest's, and the first message to send it.
struct GuestLaunch {
    HostCommand command;
    wire::Hello hello;
    HostCommand warden; // runs outside the sandbox, where the files are; on this machine unless set
    wire::Appoint appointment;
    std::vector<layout::Place> displaced;
    bool isolating = false;
    bool limitsNetwork = false;
    bool reusesInstance = false;
    std::chrono::seconds patience{60};
};

// A driver only says how to start the guest. Its calls never overlap, and its owner keeps it alive during
// them.
class Driver {
public:
    explicit Driver(SandboxSpec spec);
    virtual ~Driver() = default;

    // Called before each start of the guest.
    Task<Result<GuestLaunch>> prepare(Cancel cancel);
    // Removes whatever prepare() made. The guest has ended.
    virtual Task<> release() { co_return; }
    // After a start that failed.
    virtual Task<> giveUp() { return release(); }
    // What else is known of why the guest has ended; empty when nothing is.
    virtual Task<QString> explainLoss() { co_return QString(); }
    // Called from time to time while no guest runs, for what would otherwise end by itself.
    virtual Task<> keepAlive() { co_return; }
    // Turns the cause of a failed start into a message that says what to do.
    virtual Error explain(const QString &cause) const;

protected:
    virtual Task<Result<GuestLaunch>> plan(Cancel cancel) = 0;

    Error cannotStart(const QString &cause, const QString &advice = {}) const;
    layout::Request layoutRequest() const;
    // Surveys this machine, and makes the private HOME.
    Task<Result<layout::Layout>> surveyHere(bool mayDisplace = true) const;

    const SandboxSpec m_spec;
};

std::shared_ptr<Driver> makeDriver(const SandboxSpec &spec);
std::shared_ptr<Driver> makeLocalDriver(const SandboxSpec &spec); // files, local and bwrap
std::shared_ptr<Driver> makeContainerDriver(const SandboxSpec &spec);
// A `kubernetes` sandbox is a bubblewrap on this machine, whose commands go to a second sandbox with this
// driver.
constexpr const char *podDriver = "kubernetes pod";
std::shared_ptr<Driver> makePodDriver(const SandboxSpec &spec);
std::shared_ptr<Driver> makeSshDriver(const SandboxSpec &spec);
std::shared_ptr<Driver> makeCustomDriver(const SandboxSpec &spec);

// For a guest that sees the layout's places and nothing else of the host.
GuestLaunch isolatedLaunch(const layout::Layout &layout);
// For a guest that runs among the user's other programs.
GuestLaunch bareLaunch(const layout::Layout &layout);
// The warden sees a copy where its commands do.
QStringList wardenWords(const GuestLaunch &launch, const QString &bubblewrap, const QString &guest);

// Fails unless the guest can run on a CPU of this name, as `uname -m` or an image gives it.
Result<> checkArchitecture(const QString &subject, const QString &name);

} // namespace paddock
