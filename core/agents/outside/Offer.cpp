#include "core/agents/outside/Offer.h"

#include "core/agents/outside/AgentLink.h"

namespace paddock {

Task<Result<AgentOffer>> askForOffer(Paths paths, Settings settings, Cancel cancel)
{
    const Result<Endpoint> endpoint = endpointFor({}, settings.model);
    if (!endpoint)
        co_return fail(endpoint.error());
    const auto link =
        makeLink(*outsideAgentOf(settings.model), {Blindfold::over(paths, settings), *endpoint});
    const Result<AgentOffer> offer = co_await link->start({}, cancel);
    co_await link->close();
    co_return offer;
}

Result<QString> readinessOf(const ModelChoice &choice, const AgentOffer &offer)
{
    const OutsideAgent &agent = *outsideAgentOf(choice);
    const QString name = agent.title + ' ' + offer.version;
    if (!offer.isSignedIn)
        return fail(QString("%1 is not signed in. Run `%2` in a terminal.").arg(name, agent.signIn));
    return name + " is ready.";
}

} // namespace paddock
