#include "ui/workbench/AgentWatch.h"

#include "core/config/ConfigFile.h"
#include "core/engine/Engine.h"
#include "core/engine/Session.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QPushButton>

namespace paddock {

namespace {

constexpr auto ownName = "agentWatch";

Result<> makeUsualIfNoneIs(const Paths &paths, const ModelChoice &choice)
{
    return readUserConfig(paths).and_then([&](const QJsonObject &config) {
        return config.contains("model")
                   ? success()
                   : changeUserConfig(paths, {{"model", QJsonObject{{"provider", choice.provider}}}});
    });
}

} // namespace

AgentWatch &AgentWatch::of(Workbench &workbench)
{
    auto *const found = workbench.findChild<QObject *>(ownName, Qt::FindDirectChildrenOnly);
    return found ? *static_cast<AgentWatch *>(found) : *new AgentWatch(workbench);
}

AgentWatch::AgentWatch(Workbench &workbench) : QObject(&workbench), m_workbench(workbench)
{
    setObjectName(ownName);
    connect(&workbench, &Workbench::threadOpened, this, &AgentWatch::follow);
    connect(&workbench, &Workbench::threadChanged, this, &AgentWatch::follow);
}

AgentOffer AgentWatch::offer() const
{
    return m_offers.value(m_workbench.currentThread().settings.model.provider);
}

void AgentWatch::follow()
{
    const Thread &thread = m_workbench.currentThread();
    const QString followed = thread.id + thread.settings.model.provider;
    if (std::exchange(m_followed, followed) == followed)
        return;
    m_workbench.frame().hideBanner(ownName);
    if (outsideAgentOf(thread.settings.model) && !thread.settings.workspace.isEmpty() && !offer().isSignedIn)
        ask();
}

void AgentWatch::ask()
{
    const ModelChoice choice = m_workbench.currentThread().settings.model;
    m_workbench.inSession(
        [](Session &session) {
            return askForOffer(session.state.paths(), session.state.settings(), session.tasks.cancellation());
        },
        this,
        [this, choice, followed = m_followed](const Result<AgentOffer> &offer) {
            if (offer)
                m_offers[choice.provider] = *offer;
            const auto ready = offer.and_then(std::bind_front(readinessOf, choice));
            if (!ready && followed == m_followed && ready.error().kind != Error::Kind::Cancelled)
                m_workbench.frame().showBanner(
                    {ownName, ready.error().message, Color::Warning, {{"Check again", [this] { ask(); }}}});
        });
}

void AgentWatch::use(const OutsideAgent &agent)
{
    const ModelChoice choice = agent.choice();
    if (m_workbench.hasThread())
        m_workbench.changeSettings({{"model", toJson(choice)}});
    m_workbench.core().inEngine(
        [choice](Engine &engine) { return makeUsualIfNoneIs(engine.paths(), choice); }, this,
        [this](const Result<> &saved) {
            if (!saved)
                m_workbench.showError(saved.error());
        });
}

QList<QPushButton *> AgentWatch::buttons(const QString &namePrefix)
{
    QList<QPushButton *> all;
    for (const OutsideAgent &agent : outsideAgents()) {
        if (agent.findProgram().isEmpty())
            continue;
        all.append(pushButton(namePrefix + agent.name, "Use " + agent.title, Role::Primary));
        connect(all.last(), &QPushButton::clicked, this, [this, &agent] { use(agent); });
    }
    return all;
}

} // namespace paddock
