#include "core/agents/outside/HostedAgent.h"

#include "core/agents/History.h"
#include "core/agents/Steps.h"
#include "core/agents/StopConditions.h"
#include "core/agents/outside/AgentLink.h"
#include "core/agents/outside/Subagents.h"
#include "core/agents/outside/ToolWords.h"
#include "core/config/Passwords.h"
#include "core/policy/Policy.h"
#include "core/providers/Keys.h"

namespace paddock {

namespace {

constexpr qsizetype excerptDetailLimit = 400;
constexpr qsizetype excerptLimit = 100'000;

// The journal is the conversation. A process of the program lives only while it has followed that in step;
// whenever it may not have, it is ended, and the next one starts from the journal.
class HostedAgent : public Agent, Agent::Parts {
public:
    HostedAgent(const Parts &parts, const OutsideAgent &agent) : Parts(parts), m_agent(agent), m_words(agent)
    {
    }

    Capabilities capabilities() const override { return {.compacts = true}; }

    void observe(const Event &event) override
    {
        m_history.add(event);
        m_subagents.add(event, thread.timeline());
        if (!m_process)
            return;
        const bool changesConversation = event.is<event::Assistant>() || event.is<event::ToolResult>() ||
                                         event.is<event::Compaction>() ||
                                         (event.is<event::End>() && event.data["reason"] == "cancelled");
        if (changesConversation && !m_isRunning) {
            dropProcess();
        } else if (event.is<event::ToolResult>()) {
            const auto call = std::ranges::find(m_process->calls, event.data["key"].toString(), &Open::key);
            if (call != m_process->calls.end())
                call->result = event.as<event::ToolResult>();
        } else if (const auto message = messageIn(event); message && !event.data.contains("subagent")) {
            m_process->unsent.append(*message);
        }
    }

    void forget() override
    {
        dropProcess();
        m_history = {};
        m_subagents = {};
    }

    Task<Result<>> prepare(Cancel) override
    {
        thread.secrets().add(keyFromEnvironment(endpoint().value_or(Endpoint())));
        co_return success();
    }

    Task<Result<event::End>> run(Cancel cancel) override
    {
        Steps steps(*this, cancel);
        beginWork();
        Result<event::End> end = co_await loop(steps, cancel);
        if (end)
            co_await steps.finish();
        co_await endWork(end && (end->reason == EndReason::Paused || end->reason == EndReason::Finished));
        co_return end;
    }

    Task<Result<>> compact(Cancel cancel) override
    {
        m_history.settle();
        if (m_history.turns().size() < 2 || !m_history.turns().last().response ||
            thread.timeline().awaitsModel())
            co_return fail("There is nothing to compact until the agent has answered.");
        Steps steps(*this, cancel);
        beginWork();
        const auto setup = co_await nextSetup(steps);
        Result<> done = setup ? co_await ensureProcess(*setup, cancel) : fail(setup.error());
        if (done) {
            m_process->isIdle = false;
            done = co_await m_process->link->compact(cancel);
        }
        while (done && !m_process->isIdle)
            done = co_await readReports(cancel);
        co_await steps.finish();
        co_await endWork(done.has_value());
        co_return done;
    }

    Task<> close() override
    {
        dropProcess();
        return m_closing.join();
    }

private:
    // A call that the process has made, and whose result it has not passed to its model.
    struct Open {
        QString id;
        QString key;
        QString lane;
        bool isItsOwn = false;
        bool isRequested = false;
        bool isAnswered = false;
        std::optional<event::ToolResult> result;
    };

    struct Process {
        std::shared_ptr<AgentLink> link;
        QList<Open> calls;
        QHash<QString, QString> keyOfLane;
        QList<Turn> unsent;
        bool isIdle = true;
        bool hasPreparedStep = false;
    };

    Task<Result<event::End>> loop(Steps &steps, Cancel cancel)
    {
        while (!cancel.stop_requested()) {
            if (const auto settled = co_await (m_process ? runRequested(steps) : settleLeftovers(steps));
                !settled)
                co_return fail(settled.error());
            if (const auto paused = steps.pause())
                co_return *paused;
            if (!m_process && ledger.hasOpenCalls())
                continue; // answered while they settled
            const auto end =
                co_await (m_process && !m_process->isIdle ? goOn(steps, cancel) : beginTurn(steps, cancel));
            if (!end || *end)
                co_return end.map([](const auto &reached) { return *reached; });
        }
        co_return cancelled();
    }

    using Next = Result<std::optional<event::End>>;

    Task<Next> beginTurn(Steps &steps, Cancel cancel)
    {
        if (const auto delivered = co_await steps.deliverPrompts(); !delivered)
            co_return fail(delivered.error());
        // A command of the program's may have no reply.
        if (!thread.timeline().awaitsModel() || (m_hasTakenTurn && m_process && m_process->unsent.isEmpty()))
            co_return steps.done();
        if (Next limit = co_await steps.limit(); !limit || *limit)
            co_return limit;
        const auto setup = co_await nextSetup(steps);
        // A command has to be a message of its own.
        if (m_process && m_process->unsent.size() > 1 && m_process->unsent.last().text.startsWith('/'))
            dropProcess();
        if (const Result<> ready = setup ? co_await ensureProcess(*setup, cancel) : fail(setup.error());
            !ready)
            co_return fail(ready.error());
        m_process->isIdle = false;
        m_process->hasPreparedStep = m_hasTakenTurn = true;
        const Result<> begun = co_await m_process->link->begin(std::exchange(m_process->unsent, {}), cancel);
        co_return begun.map([] { return std::optional<event::End>(); });
    }

    // Until it has the last result of a step, the program cannot ask its model again.
    Task<Next> goOn(Steps &steps, Cancel cancel)
    {
        const auto waits = [](const Open &call) {
            return call.isRequested && !call.isAnswered && call.result;
        };
        const auto isBlocked = [&](const Open &call) { return call.lane.isEmpty() && waits(call); };
        const auto isUnfinished = [](const Open &call) { return call.lane.isEmpty() && !call.result; };
        const bool endsStep = !m_process->hasPreparedStep &&
                              std::ranges::none_of(m_process->calls, isUnfinished) &&
                              thread.timeline().awaitsModel();
        if (endsStep || std::ranges::any_of(m_process->calls, [&](const Open &call) {
                return !call.lane.isEmpty() && waits(call);
            })) {
            if (thread.settings().maxCost)
                co_await recordBill();
            if (Next limit = co_await steps.limit(); !limit || *limit)
                co_return limit;
        }
        if (endsStep && std::ranges::any_of(m_process->calls, isBlocked)) {
            const Result<> prepared = co_await prepareStep(steps, cancel);
            if (!prepared || !m_process)
                co_return prepared.map([] { return std::optional<event::End>(); });
        }
        for (Open &call : m_process->calls) {
            if (!waits(call))
                continue;
            call.isAnswered = true;
            m_process->link->answer(call.id, *call.result);
        }
        if (std::ranges::any_of(m_process->calls,
                                [](const Open &call) { return call.isRequested && !call.result; }))
            co_return std::nullopt; // answered while they settled
        co_return (co_await readReports(cancel)).map([] { return std::optional<event::End>(); });
    }

    Task<Result<>> prepareStep(Steps &steps, Cancel cancel)
    {
        m_process->hasPreparedStep = true;
        const Result<> delivered = co_await steps.deliverPrompts();
        const auto setup = delivered ? co_await nextSetup(steps) : fail(delivered.error());
        if (!setup)
            co_return fail(setup.error());
        if (*setup != m_process->link->setup() && !m_subagents.areAtWork()) {
            co_await recordBill();
            dropProcess();
        }
        if (!m_process || m_process->unsent.isEmpty())
            co_return success();
        co_return co_await m_process->link->steer(std::exchange(m_process->unsent, {}), cancel);
    }

    Result<Endpoint> endpoint() const
    {
        if (outsideAgentOf(thread.settings().model) != &m_agent)
            return fail("A hook cannot hand a step of " + m_agent.title + " to another agent.");
        return endpointFor(thread.config(), thread.settings().model);
    }

    Task<Result<AgentLink::Setup>> nextSetup(Steps &steps)
    {
        auto plan = co_await steps.plan();
        const auto chosen = plan.and_then([this](const StepPlan &) { return endpoint(); });
        if (!chosen)
            co_return fail(chosen.error());
        m_overrides = plan->overrides;
        const SandboxInfo sandbox = workspace.sandbox.info();
        // Its own subagents take the place of Paddock's helpers.
        bool hasSubagents = false;
        plan->tools.removeIf([&](const Tool &tool) {
            const bool isHelper = tool.name == "Agent" && !tool.does;
            hasSubagents |=
                isHelper && decide(thread.rules(), sandbox, tool.factsOf({})).action != Verdict::Action::Deny;
            return isHelper;
        });
        co_return AgentLink::Setup{Blindfold::over(thread.paths(), thread.settings(), sandbox), *chosen,
                                   plan->systemPrompt, m_words.offer(plan->tools), hasSubagents};
    }

    Task<Result<>> ensureProcess(AgentLink::Setup setup, Cancel cancel)
    {
        if (m_process && setup == m_process->link->setup())
            co_return success();
        dropProcess();
        const std::shared_ptr<AgentLink> link = makeLink(m_agent, setup);
        link->onActivity = [this](const Activity &activity) { thread.show(activity); };
        link->onText = [this](const QString &text, const QString &reasoning) {
            emit thread.notifier().textStreamed(thread.id(), text, reasoning);
        };
        m_process = {link};
        m_history.settle();
        thread.show({Activity::Kind::Model});
        co_return succeeded(co_await link->start(m_words.inItsWords(m_history.turns()), cancel));
    }

    void dropProcess()
    {
        if (const auto process = std::exchange(m_process, {}))
            m_closing.spawn(closeLink(process->link));
    }

    static Task<> closeLink(std::shared_ptr<AgentLink> link) { co_await link->close(); }

    void beginWork()
    {
        m_isRunning = true;
        m_hasTakenTurn = false;
        if (m_process && m_process->link->isLost())
            dropProcess();
        if (m_process)
            m_process->link->setFrozen(false);
    }

    Task<> endWork(bool isInStep)
    {
        if (m_process && !m_process->isIdle)
            co_await recordBill();
        if (m_process && !isInStep) {
            if (const auto unfinished = m_process->link->takeUnfinished())
                thread.note(*unfinished);
            dropProcess();
            co_await endItsOwnCalls(false);
        }
        // While a subagent waits for a person, the others would go on asking their models.
        if (m_process &&
            (m_subagents.areAtWork() ||
             std::ranges::any_of(m_process->calls, [](const Open &call) { return !call.lane.isEmpty(); })))
            m_process->link->setFrozen(true);
        thread.show({});
        m_isRunning = false;
    }

    Task<> recordBill()
    {
        if (const auto spending = co_await m_process->link->bill())
            thread.note(*spending);
    }

    // Those of a process that has ended. Paddock's own are run from the journal, as the built-in agent's are.
    Task<Result<>> settleLeftovers(Steps &steps)
    {
        QStringList keys;
        QStringList later;
        for (const Call &call : thread.timeline().calls()) {
            // The calls that follow the start of a subagent may rely on its work.
            if (!call.result && !call.request.does && !call.isScripts())
                (call.isSubagents() ? keys : later).append(call.request.key);
        }
        keys += later;
        if (auto settled = co_await steps.settle(keys); !settled || steps.pause())
            co_return settled;
        co_await endItsOwnCalls(true);
        Result<> told;
        for (const event::Notice &notice :
             ledger.hasOpenCalls() ? QList<event::Notice>() : m_subagents.noticesOfLoss())
            told = told.and_then([&] { return thread.record(notice); });
        co_return told;
    }

    Task<> endItsOwnCalls(bool goesOn)
    {
        const QList<Call> calls = thread.timeline().calls();
        for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
            if (call->result || !call->request.does)
                continue;
            const bool isPlan = goesOn && call->request.does->kind == CallKind::Plan;
            co_await ledger.finish(
                call->request.key,
                isPlan ? ToolOutput{.text = "The plan is noted."}
                       : ToolOutput{Outcome::Cancelled,
                                    m_agent.title + " was stopped before this call finished."});
        }
    }

    // A program may ask for the calls of one reply in any order, and they run in the model's.
    Task<Result<>> runRequested(Steps &steps)
    {
        QStringList keys;
        QStringList later;
        QSet<QString> lanes;
        for (auto call = m_process->calls.crbegin(); call != m_process->calls.crend(); ++call) {
            if (call->result || call->isItsOwn)
                continue;
            if (call->isRequested)
                lanes.insert(call->lane);
            (lanes.contains(call->lane) ? keys : later).prepend(call->key);
        }
        if (!keys.isEmpty())
            thread.show({});
        const Result<> settled = co_await steps.settle(keys);
        if (settled && steps.pause())
            co_await steps.askAhead(later);
        co_return settled;
    }

    Task<Result<>> readReports(Cancel cancel)
    {
        if (std::ranges::all_of(m_process->calls, [](const Open &call) { return call.result.has_value(); }))
            thread.show({Activity::Kind::Model});
        co_await m_process->link->waitForReport(cancel);
        Result<> read;
        while (auto report =
                   read && !cancel.stop_requested() ? m_process->link->takeReport() : std::nullopt) {
            if (const auto *result = std::get_if<report::Result>(&*report))
                read = co_await takeResult(*result);
            else
                read = std::visit([this](auto &one) { return this->take(one); }, *report);
        }
        co_return cancel.stop_requested() ? cancelled() : read;
    }

    Result<> take(report::Reply &reply)
    {
        event::Assistant &response = reply.response;
        const QString parent = m_process->keyOfLane.value(reply.lane);
        // The calls of a subagent that no call started stand alone, once they are requested.
        if (!reply.lane.isEmpty() && parent.isEmpty())
            return {};
        for (ToolCall &call : response.toolCalls) {
            m_words.adopt(call);
            m_process->calls.append({call.id, call.key, reply.lane, call.does.has_value()});
            if (call.does && call.does->kind == CallKind::Agent)
                m_process->keyOfLane[call.id] = call.key;
        }
        Result<> stored;
        if (reply.lane.isEmpty()) {
            m_process->hasPreparedStep = false;
            response.overrides = holdPasswords(m_overrides, PasswordSource::Given).toObject();
            const Exchange exchange = m_process->link->takeExchange();
            stored = thread.record(response, &exchange);
        }
        for (const ToolCall &call : std::as_const(response.toolCalls)) {
            if (stored && !parent.isEmpty())
                stored = thread.record(
                    event::NestedCall{call.key, parent, call.name, call.input, call.id, call.does});
            if (stored && call.does)
                stored = thread.record(event::CallStarted{.key = call.key});
        }
        return stored;
    }

    Result<> take(report::Request &request)
    {
        const auto find = [&] { return std::ranges::find(m_process->calls, request.call.id, &Open::id); };
        if (find() == m_process->calls.end()) {
            report::Reply alone{{},
                                {.toolCalls = {request.call},
                                 .finish = Finish::ToolCalls,
                                 .cost = 0,
                                 .provider = m_agent.provider()}};
            if (auto stored = take(alone); !stored)
                return stored;
        }
        find()->isRequested = true;
        return {};
    }

    Task<Result<>> takeResult(report::Result result)
    {
        const auto found = std::ranges::find(m_process->calls, result.id, &Open::id);
        if (found == m_process->calls.end())
            co_return success();
        const Open call = m_process->calls.takeAt(found - m_process->calls.begin());
        if (call.isRequested && !call.isAnswered)
            co_return fail(m_agent.title + " gave up waiting for a call. Continue, and it gets the result.");
        // It refused a call of Paddock's tools by itself.
        const Outcome outcome = !call.isItsOwn ? Outcome::Invalid
                                : result.ok    ? Outcome::Done
                                               : Outcome::Failed;
        if (!call.result)
            co_await ledger.finish(call.key, {outcome, result.text});
        co_return success();
    }

    Result<> take(report::SubagentEnd &end)
    {
        return thread.record(
            event::Notice{.text = "A subagent has ended. Its answer, as data:\n\n" + end.answer,
                          .forModel = true,
                          .subagent = m_process->keyOfLane.value(end.lane),
                          .plain = "A subagent has answered: " + end.answer});
    }

    Result<> take(event::Compaction &compaction)
    {
        // Its provider's summary is encrypted, so a later process gets an excerpt.
        m_history.settle();
        if (compaction.summary.isEmpty())
            compaction.summary =
                withoutMiddle(transcriptOf(m_history.turns(), excerptDetailLimit), excerptLimit);
        if (compaction.tokensAfter == 0)
            compaction.tokensAfter = estimateTokens(compaction.summary);
        return thread.record(compaction);
    }

    Result<> take(report::Idle &)
    {
        m_process->isIdle = true;
        // It has left calls without a result, so only the journal knows how they end.
        if (ledger.hasOpenCalls())
            return fail(m_agent.title + " ended its turn in the middle of a step. Continue to go on.");
        return {};
    }

    Result<> take(event::Spending &spending) { return thread.record(spending); }
    static Result<> take(report::Result &) { return {}; }
    static Result<> take(Error &error) { return fail(error); }

    const OutsideAgent &m_agent;
    ToolWords m_words;
    History m_history;
    Subagents m_subagents;
    std::optional<Process> m_process;
    QJsonObject m_overrides;
    bool m_isRunning = false;
    bool m_hasTakenTurn = false; // in this run
    TaskScope m_closing;
};

} // namespace

std::unique_ptr<Agent> makeHostedAgent(const Agent::Parts &parts, const OutsideAgent &agent)
{
    return std::make_unique<HostedAgent>(parts, agent);
}

} // namespace paddock
