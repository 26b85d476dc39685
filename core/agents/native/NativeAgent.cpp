#include "core/agents/native/NativeAgent.h"

#include "core/agents/StopConditions.h"
#include "core/agents/native/ModelLink.h"

namespace paddock {

namespace {

class NativeAgent : public Agent {
public:
    explicit NativeAgent(const Parts &parts) : m_parts(parts), m_model(parts.thread) {}

    Capabilities capabilities() const override { return {.compacts = true}; }
    void observe(const Event &event) override { m_model.add(event); }
    void forget() override { m_model.clear(); }
    Task<Result<>> prepare(Cancel cancel) override { return m_model.learnKey(cancel); }
    Task<Result<>> compact(Cancel cancel) override { return m_model.compact(cancel); }

    Task<Result<event::End>> run(Cancel cancel) override
    {
        Steps steps(m_parts, cancel);
        const Result<event::End> end = co_await loop(steps, cancel);
        if (end)
            co_await steps.finish();
        co_return end;
    }

private:
    Task<Result<>> settleStep(Steps &steps, RepeatWatch &repeats)
    {
        const Timeline &timeline = m_parts.thread.timeline();
        const bool wasOpen = m_parts.ledger.hasOpenCalls();
        if (auto settled = co_await steps.settle(timeline.stepCalls()); !settled)
            co_return settled;
        const auto question =
            wasOpen && !m_parts.ledger.hasOpenCalls() ? repeats.observe(timeline) : std::nullopt;
        co_return question ? succeeded(m_parts.thread.interrupts().raise(*question)) : success();
    }

    Task<Result<event::End>> loop(Steps &steps, Cancel cancel)
    {
        RepeatWatch repeats;
        while (!cancel.stop_requested()) {
            if (const auto settled = co_await settleStep(steps, repeats); !settled)
                co_return fail(settled.error());
            if (const auto paused = steps.pause())
                co_return *paused;
            if (m_parts.ledger.hasOpenCalls())
                continue; // answered while they settled
            if (const auto delivered = co_await steps.deliverPrompts(); !delivered)
                co_return fail(delivered.error());
            if (!m_parts.thread.timeline().awaitsModel())
                co_return steps.done();
            if (const auto limit = co_await steps.limit(); !limit || *limit)
                co_return limit.map([](const auto &end) { return *end; });
            const auto plan = co_await steps.plan();
            if (const auto answered = plan ? co_await m_model.step(*plan, cancel) : fail(plan.error());
                !answered)
                co_return fail(answered.error());
        }
        co_return cancelled();
    }

    Parts m_parts;
    ModelLink m_model;
};

} // namespace

std::unique_ptr<Agent> makeNativeAgent(const Agent::Parts &parts)
{
    return std::make_unique<NativeAgent>(parts);
}

} // namespace paddock
