#include "core/agents/ChosenAgent.h"

#include "core/agents/inside/InsideAgent.h"
#include "core/agents/native/NativeAgent.h"
#include "core/agents/outside/HostedAgent.h"
#include "core/config/InsideAgents.h"

namespace paddock {

namespace {

class ChosenAgent : public Agent {
public:
    explicit ChosenAgent(const Parts &parts) : m_parts(parts) { make(); }

    Capabilities capabilities() const override { return m_agent->capabilities(); }
    void observe(const Event &event) override { m_agent->observe(event); }
    void forget() override { m_agent->forget(); }
    Task<> close() override { return m_agent->close(); }

    Task<Result<>> prepare(Cancel cancel) override
    {
        const Result<> followed = co_await followChoice();
        co_return followed ? co_await m_agent->prepare(cancel) : followed;
    }

    Task<Result<>> compact(Cancel cancel) override
    {
        const Result<> followed = co_await followChoice();
        co_return followed ? co_await m_agent->compact(cancel) : followed;
    }

    // An agent fails at the first step that is another's to take.
    Task<Result<event::End>> run(Cancel cancel) override
    {
        Result<event::End> end;
        do {
            const Result<> ready = chosen() == m_kind ? success() : co_await prepare(cancel);
            if (!ready)
                co_return fail(ready.error());
            end = co_await m_agent->run(cancel);
        } while (!end && !cancel.stop_requested() && chosen() != m_kind);
        co_return end;
    }

private:
    struct Kind {
        bool isInside = false;
        const OutsideAgent *outside = nullptr;

        bool operator==(const Kind &) const = default;
    };

    Kind chosen() const
    {
        const Settings &settings = m_parts.thread.thread().settings;
        return runsInside(m_parts.thread.config(), settings) ? Kind{true}
                                                             : Kind{false, outsideAgentOf(settings.model)};
    }

    void make()
    {
        m_kind = chosen();
        m_agent = m_kind.isInside  ? makeInsideAgent(m_parts)
                  : m_kind.outside ? makeHostedAgent(m_parts, *m_kind.outside)
                                   : makeNativeAgent(m_parts);
    }

    Task<Result<>> followChoice()
    {
        if (chosen() == m_kind)
            co_return success();
        co_await m_agent->close();
        // Only the agent that made a subagent's calls can go on with them.
        const Timeline &timeline = m_parts.thread.timeline();
        if (std::ranges::any_of(timeline.calls(), [](const Call &call) {
                return !call.result && (call.request.does || call.isSubagents());
            })) {
            if (auto closed = co_await m_parts.ledger.abandon("The user chose another agent."); !closed)
                co_return closed;
        }
        make();
        co_return succeeded(m_parts.thread.journal().walk(m_parts.thread.thread().head, 0,
                                                          Journal::Detail::Whole,
                                                          [this](const Event &event) { observe(event); }));
    }

    Parts m_parts;
    Kind m_kind;
    std::unique_ptr<Agent> m_agent;
};

} // namespace

std::unique_ptr<Agent> makeChosenAgent(const Agent::Parts &parts)
{
    return std::make_unique<ChosenAgent>(parts);
}

} // namespace paddock
