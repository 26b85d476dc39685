#include "base/Carried.h"
#include "base/System.h"
#include "sandbox/drivers/Bubblewrap.h"
#include "sandbox/drivers/HostPrograms.h"
#include "sandbox/layout/HostPaths.h"

#include <QFileInfo>

namespace paddock {

namespace {

class LocalDriver : public Driver {
public:
    using Driver::Driver;

    Error explain(const QString &cause) const override
    {
        return m_spec.throwAway ? noOverlay(cause)
                                : cannotStart(cause, bubblewrapAdvice(cause, Machine::This));
    }

private:
    Task<Result<GuestLaunch>> plan(Cancel) override
    {
        const QString guest = programPath("paddock-guest");
        if (!QFileInfo::exists(guest))
            co_return fail(cannotStart(guest + " is missing", "Install Paddock again."));
        Result<layout::Layout> layout = co_await surveyHere();
        if (!layout)
            co_return fail(layout.error());
        layout->bubblewrap = findHostProgram("bwrap").toStdString();
        if (m_spec.driver == "files")
            layout->searchPath = trustedSearchPath().toStdString();
        if (m_spec.driver == "bwrap" && layout->bubblewrap.empty())
            co_return fail(cannotStart("bubblewrap is not installed (no bwrap on PATH)",
                                       "Install it, for example with `sudo apt install bubblewrap`."));

        const std::string ripgrep = findHostProgram("rg").toStdString();
        GuestLaunch launch =
            m_spec.driver == "bwrap" ? isolated(*layout, guest, ripgrep) : bare(*layout, guest, ripgrep);
        launch.command.inheritsEnvironment = false;
        co_return launch;
    }

    GuestLaunch isolated(const layout::Layout &layout, const QString &guest, const std::string &ripgrep) const
    {
        using Kind = layout::Place::Kind;
        std::vector<layout::Place> brought{
            {layout::joined(bundleInside, "paddock-guest"), Kind::ReadOnly, guest.toStdString()}};
        if (!ripgrep.empty())
            brought.push_back({layout::joined(bundleInside, "rg"), Kind::ReadOnly, ripgrep});
        // The archive's ripgrep looks for its libraries beside itself.
        if (const QString libraries = carriedFile("lib"); !libraries.isEmpty())
            brought.push_back({layout::joined(bundleInside, "lib"), Kind::ReadOnly, libraries.toStdString()});
        if (!m_spec.home.isEmpty())
            brought.push_back({layout::homeInside, Kind::Writable, m_spec.home.toStdString()});
        GuestLaunch launch = bubblewrapLaunch(m_spec, layout, brought);
        launch.hello.home = m_spec.home.isEmpty() ? "" : layout::homeInside;
        return launch;
    }

    GuestLaunch bare(const layout::Layout &layout, const QString &guest, const std::string &ripgrep) const
    {
        GuestLaunch launch = bareLaunch(layout);
        launch.command = {guest};
        launch.hello.home = m_spec.home.toStdString();
        launch.hello.ripgrep = ripgrep;
        launch.hello.runsCommands = m_spec.driver == "local";
        launch.isolating = !launch.hello.runsCommands;
        return launch;
    }
};

} // namespace

std::shared_ptr<Driver> makeLocalDriver(const SandboxSpec &spec)
{
    return std::make_shared<LocalDriver>(spec);
}

} // namespace paddock
