#include "core/agents/native/ModelCaller.h"

#include "base/System.h"
#include "core/config/OutsideAgents.h"
#include "core/config/Passwords.h"
#include "core/providers/Keys.h"
#include "core/providers/ServerFacts.h"
#include "core/thread/ThreadState.h"

#include <QRandomGenerator>
#include <QScopeGuard>

namespace paddock {

using namespace std::chrono_literals;

namespace {

constexpr auto firstDelay = 500ms;
constexpr int maxDoublings = 4;
constexpr auto longestRequestedDelay = 10min;
// A server that has never answered is more likely mistyped or stopped than briefly away.
constexpr int retriesOfSilentServer = 2;

} // namespace

Result<> ModelCaller::followSettings()
{
    const ModelChoice &choice = m_thread.settings().model;
    if (m_configSerial == m_thread.config().serial() && choice == m_chosen.model)
        return success();
    if (outsideAgentOf(choice))
        return fail("A hook cannot hand a step to another maker's agent.");
    const Config &config = m_thread.config();
    const auto endpoint =
        checkModelChoice(choice, config).and_then([&] { return endpointFor(config, choice); });
    if (!endpoint)
        return fail(endpoint.error());
    m_configSerial = config.serial();
    if (std::exchange(m_chosen, *endpoint) != *endpoint) {
        m_endpoint = m_chosen;
        m_hasAnswered = m_hasAskedServer = false;
    }
    m_hasLookedUp = false; // saving the model's settings may have brought another key
    useKey(keyFromEnvironment(m_endpoint));
    return success();
}

Task<Result<>> ModelCaller::beginRun(Cancel cancel)
{
    m_hasAskedServer = false; // it may have been started anew, with a larger context
    co_return followSettings() && !co_await prepareKey(cancel) ? cancelled() : success();
}

Task<Result<>> ModelCaller::refresh(Cancel cancel)
{
    if (const Result<> followed = followSettings(); !followed || m_hasAskedServer)
        co_return followed;
    const auto idle = qScopeGuard([this] { show({}); });
    show({Activity::Kind::Model}); // a local server may have to load it
    co_await prepareKey(cancel);
    const QString before = m_endpoint.model.effort;
    m_endpoint = co_await withServersFacts(m_endpoint, m_key, cancel);
    if (const QString &effort = m_endpoint.model.effort; effort != before)
        m_thread.warn(
            QString("%1 does not take the effort \"%2\", so it runs with %3.")
                .arg(m_endpoint.model.name, before, effort.isEmpty() ? "its default" : '"' + effort + '"'));
    m_hasAskedServer = !cancel.stop_requested();
    co_return m_hasAskedServer ? success() : cancelled();
}

Task<Result<QString>> ModelCaller::key(Cancel cancel)
{
    if (const Result<> ready = co_await refresh(cancel); !ready)
        co_return fail(ready.error());
    if (co_await prepareKey(cancel) && m_key.isEmpty() && m_endpoint.needsKey) {
        m_hasLookedUp = false;
        co_return fail(explain(Failure::missingKey(m_endpoint)));
    }
    co_return std::as_const(m_key);
}

bool ModelCaller::switchToResponses()
{
    Protocol &protocol = m_endpoint.provider.protocol;
    return protocol == Protocol::ChatCompletions && (protocol = Protocol::OpenAiResponses, true);
}

void ModelCaller::useKey(const QString &key)
{
    m_key = key;
    m_thread.secrets().add(key);
}

// True when it found a key other than the one in use.
Task<bool> ModelCaller::lookUpKey(Cancel cancel)
{
    const QString key = co_await findKey(m_endpoint, cancel);
    if (key.isEmpty() || key == m_key)
        co_return false;
    useKey(key);
    co_return true;
}

Task<bool> ModelCaller::prepareKey(Cancel cancel)
{
    if (!m_key.isEmpty() || m_hasLookedUp || !expectsKey(m_endpoint))
        co_return true;
    co_await lookUpKey(cancel);
    m_hasLookedUp = !cancel.stop_requested();
    co_return !cancel.stop_requested();
}

Task<Lane::Slot> ModelCaller::waitForTurn(Lane &lane, Activity then, Cancel cancel) const
{
    const bool waits = !lane.hasRoom();
    if (waits)
        show({Activity::Kind::Queue, "Waiting for its turn under the server's rate limit"});
    Lane::Slot slot = co_await lane.enter(cancel);
    if (waits)
        show(then);
    co_return slot;
}

Task<Attempt> ModelCaller::call(Request request, Cancel cancel)
{
    const auto idle = qScopeGuard([this] { show({}); });
    show(request.activity);
    if (co_await prepareKey(cancel) && m_key.isEmpty() && m_endpoint.needsKey) {
        m_hasLookedUp = false;
        co_return Attempt{.reply = {.failure = Failure::missingKey(m_endpoint)}};
    }

    // All threads slow down together for a server's rate limit.
    const std::shared_ptr<Lane> lane =
        m_thread.scheduler().lane(m_endpoint.url().toString() + m_endpoint.model.name);
    bool hasLookedAgain = false;
    for (int retry = 1;; ++retry) {
        Lane::Slot slot = co_await waitForTurn(*lane, request.activity, cancel);
        if (!slot)
            co_return Attempt{.reply = {.failure = Failure::fromTransport(cancelled().value())}};
        const auto onCall = [this, before = qsizetype()](const QString &tool, const QString &input) mutable {
            if (const auto activity = Activity::ofCall(tool, input, std::exchange(before, input.size())))
                show(*activity);
        };
        Attempt attempt =
            co_await requestReply(m_endpoint, m_key, request.body, request.onText, cancel, onCall);
        m_thread.secrets().add(knownPassword(m_endpoint.url())); // a server may quote it
        std::optional<Failure> &failure = attempt.reply.failure;
        m_hasAnswered |= attempt.beganStreaming;
        if (attempt.beganStreaming && request.onAttempt) {
            if (const Result<> seen = request.onAttempt(attempt); !seen)
                failure = Failure{Failure::Kind::Other, seen.error().message};
        }
        if (!failure) {
            lane->widen();
            co_return attempt;
        }
        const bool blamesKey = failure->kind == Failure::Kind::Key || failure->kind == Failure::Kind::Quota;
        if (blamesKey && !std::exchange(hasLookedAgain, true) && co_await lookUpKey(cancel))
            continue;

        const auto delay = delayBefore(retry, *failure);
        if (!delay) {
            if (failure->retryAfter > longestRequestedDelay)
                failure->cause += QString(" It asks to wait %1 minutes.").arg(*failure->retryAfter / 1min);
            co_return attempt;
        }
        if (failure->isRateLimit && lane->narrow(*delay))
            --retry;
        slot.reset();
        show({.kind = Activity::Kind::Retry, .text = failure->cause, .until = now() + delay->count()});
        if (!co_await sleepFor(*delay, cancel)) {
            failure = Failure::fromTransport(cancelled().value());
            co_return attempt;
        }
        show(request.activity);
    }
}

std::optional<std::chrono::milliseconds> ModelCaller::delayBefore(int retry, const Failure &failure) const
{
    int allowed = m_endpoint.provider.retries;
    if (failure.kind == Failure::Kind::Unreachable && !m_hasAnswered)
        allowed = std::min(allowed, retriesOfSilentServer);
    const bool mayPass =
        failure.kind == Failure::Kind::Transient || failure.kind == Failure::Kind::Unreachable;
    if (!mayPass || retry > allowed || failure.retryAfter > longestRequestedDelay)
        return std::nullopt;
    const auto backOff = firstDelay * (1 << std::min(retry - 1, maxDoublings));
    return failure.retryAfter.value_or(backOff * QRandomGenerator::global()->bounded(75, 101) / 100);
}

Error ModelCaller::explain(const Failure &failure) const
{
    Error error = failure.explain(m_endpoint, !m_key.isEmpty());
    error.message = m_thread.secrets().scrub(error.message);
    return error;
}

void ModelCaller::show(const Activity &activity) const
{
    m_thread.show(activity);
}

} // namespace paddock
