#include "ui/git/GitWatch.h"

#include "core/engine/Session.h"
#include "ui/workbench/Workbench.h"

#include <QGuiApplication>

namespace paddock {

using namespace std::chrono_literals;

namespace {

Task<Result<GitStatus>> statusFor(Session &session)
{
    const auto checkout = co_await Checkout::of(session, session.tasks.cancellation());
    co_return checkout ? co_await statusOf(*checkout) : fail(checkout.error());
}

} // namespace

GitWatch &GitWatch::of(Workbench &workbench)
{
    auto *const found = workbench.findChild<GitWatch *>(QString(), Qt::FindDirectChildrenOnly);
    return found ? *found : *new GitWatch(workbench);
}

GitWatch::GitWatch(Workbench &workbench) : QObject(&workbench), m_workbench(workbench)
{
    m_soon.setSingleShot(true);
    m_soon.callOnTimeout(this, &GitWatch::refresh);
    connect(&workbench, &Workbench::threadOpened, this, [this] {
        m_status.reset();
        m_whyNone.clear();
        emit changed();
        refresh();
    });
    connect(&workbench, &Workbench::filesChanged, this, &GitWatch::refreshSoon);
    connect(&workbench, &Workbench::threadChanged, this, &GitWatch::refreshSoon);
    connect(qGuiApp, &QGuiApplication::applicationStateChanged, this, [this](Qt::ApplicationState state) {
        if (state == Qt::ApplicationActive)
            refreshSoon();
    });
}

// In a large tree git takes long, and would slow the agent down.
void GitWatch::refreshSoon()
{
    if (!m_soon.isActive() || !m_workbench.isRunning())
        m_soon.start(m_workbench.isRunning() ? 3s : 100ms);
}

void GitWatch::refresh()
{
    const QString thread = m_workbench.currentThread().id;
    m_isStale = m_reading == thread;
    if (std::exchange(m_reading, thread) == thread || thread.isEmpty())
        return;
    m_workbench.inSession([](Session &session) { return statusFor(session); }, this,
                          [this](const Result<GitStatus> &status) {
                              m_reading.clear();
                              m_status = status ? std::optional(*status) : std::nullopt;
                              m_whyNone = status ? QString() : status.error().message;
                              if (m_isStale)
                                  refreshSoon();
                              emit changed();
                          });
}

} // namespace paddock
