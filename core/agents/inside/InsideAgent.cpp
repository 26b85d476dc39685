#include "core/agents/inside/InsideAgent.h"

#include "base/Log.h"
#include "core/agents/Steps.h"
#include "core/agents/StopConditions.h"
#include "core/agents/inside/AcpLink.h"
#include "core/agents/inside/AcpSteps.h"
#include "core/agents/inside/Handover.h"
#include "core/agents/native/ModelCaller.h"
#include "core/config/OutsideAgents.h"
#include "core/thread/Folders.h"
#include "core/tools/builtin/Executors.h"
#include "sandbox/client/Sandbox.h"

#include <QDeadlineTimer>

namespace paddock {

using namespace std::chrono_literals;

namespace {

// How long its reports may lag behind what it does.
constexpr auto reportLag = 200ms;
constexpr auto timeToCancel = 3s;
constexpr int stallsForCall = 12;

constexpr QStringView promises = u"%1 runs inside the sandbox, so it is contained, its changes can be undone "
                                 u"step by step, and its model requests "
                                 "are visible. It decides what it asks you about, and Paddock cannot promise "
                                 "that it runs a call at most once. "
                                 "After a rewind or in a fork, it goes on from a transcript.";

// The agent runs its own loop. Paddock can hold it at two points only: a request for permission, and a
// request to its model.
class InsideAgent : public Agent, Agent::Parts {
public:
    explicit InsideAgent(const Parts &parts) : Parts(parts), m_model(thread), m_handover(thread) {}

    void observe(const Event &event) override
    {
        m_handover.observe(event);
        m_hasSaidPromises |=
            event.is<event::Notice>() && event.data["text"] == promises.arg(thread.settings().agent);
        if (event.is<event::Snapshot>() ||
            (event.is<event::CallStarted>() && event.data["changesFiles"].toBool()))
            m_unsaved = event.is<event::Snapshot>() ? QString() : event.data["key"].toString();
        if (!m_isRunning && (event.is<event::Assistant>() || event.is<event::ToolResult>()))
            drop();
    }

    void forget() override
    {
        drop();
        m_handover.forget();
        m_hasSaidPromises = false;
    }

    Task<Result<>> prepare(Cancel cancel) override { return m_model.beginRun(cancel); }

    Task<Result<event::End>> run(Cancel cancel) override
    {
        m_isRunning = true;
        const Result<> ready = co_await beginRun(cancel);
        Result<event::End> end = ready ? co_await loop(cancel) : fail(ready.error());
        if (m_live && m_live->link.isInTurn() && !(end && end->reason == EndReason::Paused)) {
            const Result<> stopped = co_await stopTurn();
            end = stopped || !end ? end : fail(stopped.error());
        }
        m_waiting = m_live && m_live->link.isInTurn() ? workspace.sandbox.keepInUse() : nullptr;
        thread.show({});
        m_isRunning = false;
        co_return end.map_error([this](const Error &error) {
            return Error{thread.screen().secrets().scrub(error.message), error.kind};
        });
    }

    Task<> close() override
    {
        const std::shared_ptr<Live> live = std::exchange(m_live, {});
        m_waiting.reset();
        if (live)
            co_await live->link.close();
        // While the sandbox can still tell their changes from those that the user makes later.
        if (const auto held = live && live->steps.hasRunningCalls() ? thread.hold() : cancelled())
            logFailure(logEngine(), co_await live->steps.giveUpRunningCalls());
        co_await m_closing.join();
    }

private:
    struct Setup {
        InsideAgentSpec spec;
        Gateway::Upstream upstream;
    };
    struct Live {
        Live(const Parts &parts, const Setup &setup)
            : link(parts.thread, setup.spec, setup.upstream), steps(parts)
        {
        }

        AcpLink link;
        AcpSteps steps;
        QList<AcpLink::Permission> permissions;
        QList<AcpLink::ModelRequest> requests;
        std::optional<Result<QString>> turnEnd;
        QByteArray replay;
        int requestsInTurn = 0;
        bool offersTools = false;
        bool isQuiet = false;
    };
    using Next = Result<std::optional<event::End>>;

    static Next goOn(const Result<> &done)
    {
        return done.map([] { return std::optional<event::End>(); });
    }

    Task<Result<>> beginRun(Cancel cancel)
    {
        if (auto present = checkWorkspace(thread.settings()); !present)
            co_return present;
        if (const SandboxInfo info = workspace.sandbox.info(); !info.isolating || !info.runsCommands)
            co_return fail(
                QString("The agent %1 can act without asking, so it runs only in a sandbox that isolates "
                        "commands, such as bwrap. The %2 driver does not.")
                    .arg(thread.settings().agent, info.driver),
                Error::Kind::Usage);
        if (m_live && (m_live->link.process.isLost() || workspace.sandbox.isOutdated()))
            co_await close();
        co_await m_closing.join();
        if (const auto sandbox = co_await workspace.sandbox.acquire(cancel); !sandbox)
            co_return fail(sandbox.error());
        if (m_live && m_live->steps.hasRunningCalls())
            co_return co_await m_live->steps.snapshot(cancel);
        for (const Call &call : QList(thread.timeline().calls())) {
            if (!m_live && Admission::isCutOff(call))
                co_await ledger.abandonCall(call.request.key, {});
        }
        if (!m_unsaved.isEmpty())                                            // Paddock was killed
            std::ignore = co_await workspace.checkpoints.recover(m_unsaved); // a failure shows below
        const Result<> saved = co_await workspace.checkpoints.betweenSteps({}, cancel);
        co_return saved ? succeeded(co_await workspace.finder.update({}, cancel)) : saved;
    }

    Task<Result<event::End>> loop(Cancel cancel)
    {
        Steps steps(*this, cancel);
        while (!cancel.stop_requested()) {
            co_await workspace.heldChanges.release();
            const Next next = co_await (m_live && m_live->link.isInTurn() ? followTurn(steps, cancel)
                                                                          : beginTurn(steps, cancel));
            if (!next || *next)
                co_return next.map([](const auto &end) { return *end; });
        }
        co_return cancelled();
    }

    Task<Result<Setup>> wantedSetup(Cancel cancel)
    {
        const auto spec = InsideAgentSpec::of(thread.config(), thread.settings());
        if (!spec)
            co_return fail("The thread has another agent now.");
        if (!spec->usesGateway())
            co_return Setup{*spec};
        if (const ModelChoice &model = thread.settings().model;
            outsideAgentOf(model) || model.provider == nameOf(Protocol::Recorded))
            co_return fail(QString("The agent %1 needs a model server, and %2 is none. Choose another model.")
                               .arg(spec->name, titleOf(model)),
                           Error::Kind::Usage);
        co_return (co_await m_model.key(cancel)).map([&](const QString &key) {
            return Setup{*spec, {m_model.endpoint(), key}};
        });
    }

    bool serves(const Setup &setup) const
    {
        return m_live && !m_live->link.process.isLost() && !workspace.sandbox.isOutdated() &&
               m_live->link.process.spec() == setup.spec && m_live->link.gateway.upstream() == setup.upstream;
    }

    Task<Next> beginTurn(Steps &steps, Cancel cancel)
    {
        const QStringList leftOver = co_await weighLeftovers(cancel);
        if (const auto paused = steps.pause())
            co_return paused;
        if (const Result<> delivered = leftOver.isEmpty() ? co_await steps.deliverPrompts() : success();
            !delivered)
            co_return goOn(delivered);
        if (const bool owes = std::exchange(m_owesUsersWords, false);
            !thread.timeline().awaitsModel() && leftOver.isEmpty() && !(owes && m_handover.hasNews()))
            co_return steps.done();
        // What the user has approved runs, as under any agent.
        const QByteArray replay = leftOver.isEmpty() ? QByteArray() : m_handover.replay();
        if (Next limit = replay.isEmpty() ? co_await steps.limit() : Next(); !limit || *limit)
            co_return limit;
        const Result<Setup> setup = co_await wantedSetup(cancel);
        if (const Result<> started = setup ? co_await ensureProcess(*setup, cancel) : fail(setup.error());
            !started)
            co_return goOn(started);
        if (!std::exchange(m_hasSaidPromises, true))
            thread.note(event::Notice{promises.arg(setup->spec.name)});
        m_live->replay = replay;
        m_live->requestsInTurn = 0;
        m_live->steps.expectAgain(leftOver, !replay.isEmpty());
        m_live->link.prompt(m_handover.takeNews(!replay.isEmpty()));
        co_return std::nullopt;
    }

    // A request for permission dies with its process, but its answer does not. Gives the calls that are to be
    // made again.
    Task<QStringList> weighLeftovers(Cancel cancel)
    {
        const auto isApproved = [](const Call &call) {
            return !call.result && call.answer && call.answer->decision == Decision::Approve;
        };
        const bool replays =
            std::ranges::any_of(thread.timeline().calls(), isApproved) && !m_handover.replay().isEmpty();
        QStringList keys;
        for (const Call &call : QList(thread.timeline().calls())) {
            const QString key = call.request.key;
            if (call.result)
                continue;
            if (!call.request.does || call.started) {
                co_await ledger.abandonCall(key, "The agent was ended before this call finished.");
                continue;
            }
            const bool isWeighedLater = !call.interrupt || (call.answer && replays);
            const auto ruling =
                isWeighedLater ? Admission::Ruling() : co_await rule(key, toolOf(call.request), cancel);
            if (ruling || ruling.error().paused)
                keys.append(key);
            else
                co_await ledger.finish(key, ruling.error());
        }
        co_return keys;
    }

    Task<Result<>> ensureProcess(Setup setup, Cancel cancel)
    {
        if (serves(setup))
            co_return success();
        drop();
        co_await m_closing.join();
        thread.show({Activity::Kind::Model});
        const auto sandbox = co_await workspace.sandbox.acquire(cancel);
        if (!sandbox)
            co_return fail(sandbox.error());
        m_live = std::make_shared<Live>(static_cast<const Parts &>(*this), setup);
        const Result<> started = co_await m_live->link.start(*sandbox, m_handover.session(), cancel);
        if (started)
            m_handover.begin(m_live->link.process.session());
        else
            drop();
        co_return started;
    }

    void drop()
    {
        m_waiting.reset();
        if (const auto live = std::exchange(m_live, {})) {
            thread.runningCalls.clear();
            m_closing.spawn(closeLink(live));
        }
    }

    static Task<> closeLink(std::shared_ptr<Live> live) { co_await live->link.close(); }

    Task<Result<>> readNews(Cancel cancel)
    {
        Live &live = *m_live;
        Result<> read;
        while (auto news = read && !cancel.stop_requested() ? live.link.takeNews() : std::nullopt) {
            live.isQuiet = false;
            if (const auto *update = std::get_if<AcpLink::Update>(&*news)) {
                read = co_await live.steps.take(update->update);
            } else if (const auto *passed = std::get_if<Gateway::Passed>(&*news)) {
                read = live.steps.take(*passed);
            } else if (const auto *request = std::get_if<AcpLink::ModelRequest>(&*news)) {
                live.requests.append(*request);
            } else if (const auto *end = std::get_if<AcpLink::TurnEnd>(&*news)) {
                live.turnEnd = end->reason;
            } else if (auto &permission = std::get<AcpLink::Permission>(*news);
                       !permission.outcome.isResolved()) {
                read =
                    (co_await live.steps.takeAsked(permission.request, cancel)).map([&](const QString &key) {
                        permission.key = key;
                        live.permissions.append(permission);
                    });
            }
        }
        co_return read;
    }

    Task<Next> followTurn(Steps &steps, Cancel cancel)
    {
        Live &live = *m_live;
        if (const Result<> read = co_await readNews(cancel); !read || cancel.stop_requested())
            co_return goOn(read);
        if (live.turnEnd)
            co_return co_await concludeTurn();
        if (const Result<> answered = co_await answerPermissions(cancel); !answered)
            co_return goOn(answered);
        live.requests.removeIf(
            [](const AcpLink::ModelRequest &request) { return request.leave.isResolved(); });
        const bool isStreaming = live.link.requestsUnderWay() > 0;
        const bool isHeld = !live.permissions.isEmpty() || !live.requests.isEmpty();
        if (auto paused = steps.pause(); paused && isHeld && !isStreaming)
            co_return (co_await live.steps.snapshot(cancel))
                .and_then([&] { return live.steps.recordUnclaimed(); })
                .map([&] { return paused; });

        const bool hasWord = m_handover.hasNews() || !thread.queuedPrompts().isEmpty();
        const bool lags = !live.isQuiet && (live.steps.hasOpenCalls() ? hasWord : live.steps.awaitsReports());
        if (!live.requests.isEmpty() && !lags && !steps.pause())
            co_return co_await serveRequest(steps, cancel);

        thread.show(
            {live.steps.hasOpenCalls() && !isStreaming ? Activity::Kind::None : Activity::Kind::Model});
        const double seconds =
            live.link.process.spec().stallSeconds * (live.steps.hasOpenCalls() ? stallsForCall : 1);
        const auto patience = live.isQuiet ? std::chrono::milliseconds(qint64(seconds * 1000)) : reportLag;
        if (co_await live.link.waitForNews(patience, cancel) || cancel.stop_requested())
            co_return std::nullopt;
        if (std::exchange(live.isQuiet, true) && !isStreaming)
            live.link.process.lose(QString("has been silent for %1 s, and was ended.").arg(seconds));
        co_return goOn(!isStreaming && !isHeld && live.steps.hasUnrecorded() ? live.steps.flush()
                                                                             : success());
    }

    // Why a call that the rules allow cannot run all the same; empty when it can.
    QString obstacleTo(const ToolCall &call, const Admission::Permit &permit) const
    {
        const CallFacts facts = permit.tool.factsOf(call.input);
        if (permit.input != call.input)
            return "The user wants it with this input instead: " + jsonText(permit.input);
        const bool writesBlank = facts.shape.kind == CallKind::Command
                                     ? builtin::usesBlankAsValue(facts.subject)
                                     : facts.effect == Effect::Writes && facts.needs == Needs::Files &&
                                           jsonText(call.input).contains(Secrets::blank);
        return writesBlank && thread.screen().hasValues()
                   ? "[secret] stands for a value that you cannot see, and this would write that word over "
                     "it. Leave those lines alone."
                   : "";
    }

    // An answer can carry neither an input nor a reason, so those follow as a message.
    Task<Admission::Ruling> rule(QString key, Tool tool, Cancel cancel)
    {
        const auto refusal = [](const QString &why) {
            return tl::make_unexpected(ToolOutput{Outcome::Denied, why});
        };
        Admission::Ruling ruling = thread.timeline().call(key)->request.input == QJsonObject{{"input", ""}}
                                       ? refusal("The request for permission did not say what it was for.")
                                       : co_await ledger.admit(key, {tool}, cancel);
        const Call call = *thread.timeline().call(key);
        if (const QString obstacle = ruling ? obstacleTo(call.request, *ruling) : QString();
            !obstacle.isEmpty())
            ruling = refusal(obstacle);
        const bool hasWords = call.answer && (!call.answer->text.isEmpty() || call.answer->input);
        const bool isPlainNo = call.answer && call.answer->decision == Decision::Deny && !hasWords;
        if (!ruling && !ruling.error().paused && !isPlainNo && !cancel.stop_requested()) {
            m_owesUsersWords |= hasWords;
            thread.note(event::Notice{
                .text = QString("Your call of %1 did not run. %2").arg(tool.name, ruling.error().text),
                .forModel = true,
                .plain = "The agent will be told why."});
        }
        co_return ruling;
    }

    // No call of a step is let go while another waits for a person: it would run on through the pause, and
    // end with this process.
    Task<Result<>> answerPermissions(Cancel cancel)
    {
        Live &live = *m_live;
        for (const AcpLink::Permission &permission : std::exchange(live.permissions, {})) {
            if (const Call *call = thread.timeline().call(permission.key); !call || call->result) {
                permission.answer(false);
                continue;
            }
            const auto ruling = co_await rule(permission.key, live.steps.toolFor(permission.key), cancel);
            const bool isRefused = !ruling && !ruling.error().paused;
            const bool othersWait = !isRefused && co_await askAhead(permission.key, cancel);
            if (!isRefused && (!ruling || othersWait)) {
                live.permissions.append(permission);
                continue;
            }
            if (isRefused)
                co_await live.steps.refuse(permission.key, ruling.error());
            else if (auto stored = live.steps.markBegun(permission.key, ruling->allowedBy); !stored)
                co_return stored;
            permission.answer(!isRefused);
        }
        co_return success();
    }

    // True when one of the other calls waits for a person.
    Task<bool> askAhead(QString own, Cancel cancel)
    {
        bool waits = false;
        for (const QString &key : m_live->steps.openKeys()) {
            const Call *call = thread.timeline().call(key);
            if (key == own || call->started || call->request.shape().kind == CallKind::Other)
                continue;
            const Tool tool = m_live->steps.toolFor(key);
            // One that waits is weighed again, since the rules may have changed.
            if (call->interrupt && !call->answer)
                std::ignore = co_await ledger.admit(key, {tool}, cancel);
            else
                co_await ledger.askAhead(key, {tool}, cancel);
            waits |= thread.timeline().call(key)->status() == CallStatus::Waiting;
        }
        co_return waits;
    }

    Task<Next> serveRequest(Steps &steps, Cancel cancel)
    {
        Live &live = *m_live;
        const AcpLink::ModelRequest request = live.requests.first();
        live.offersTools |= request.offersTools;
        const bool isMain = request.offersTools == live.offersTools;
        if (isMain && !live.replay.isEmpty()) {
            ++live.requestsInTurn;
            live.link.admit(request, std::exchange(live.replay, {}));
            co_return std::nullopt;
        }
        Result<> done = live.link.requestsUnderWay() == 0 ? live.steps.flush() : success();
        if (done)
            done = co_await live.steps.snapshot(cancel);
        if (!done || steps.pause())
            co_return goOn(done);
        // A subagent asks while its call is open, and a cancel would end it.
        if (isMain && !live.steps.hasOpenCalls() && live.requestsInTurn > 0) {
            co_await live.steps.stopExpecting();
            done = co_await steps.deliverPrompts();
            const auto setup = done ? co_await wantedSetup(cancel) : fail(done.error());
            if (!setup || m_handover.hasNews() || !serves(*setup))
                co_return goOn(setup ? co_await stopTurn() : fail(setup.error()));
        }
        Totals spent = thread.spent();
        spent.steps += live.link.requestsUnderWay();
        if (const QString reached = limitReached(thread.settings(), spent); !reached.isEmpty())
            co_return event::End{EndReason::Limit, reached};
        if (Next limit = co_await steps.limit(); !limit || *limit)
            co_return limit;
        live.requestsInTurn += isMain ? 1 : 0;
        live.link.admit(request);
        co_return std::nullopt;
    }

    Task<Next> concludeTurn()
    {
        const Result<QString> reason = *m_live->turnEnd;
        const QString complaint = m_live->link.gateway.complaint();
        const bool isLimit = reason == "max_turn_requests";
        const bool isFinal = reason && !isLimit && reason != "cancelled";
        const Result<> closed =
            co_await closeTurn(!isFinal ? std::nullopt
                                        : std::optional(reason == "max_tokens" ? Finish::Length
                                                        : reason == "refusal"  ? Finish::Refusal
                                                                               : Finish::Stop));
        if (!reason)
            co_return fail(complaint.isEmpty() ? reason.error().message
                                               : complaint + ' ' + reason.error().message);
        if (!closed || isFinal)
            co_return goOn(closed);
        if (isLimit)
            co_return event::End{EndReason::Limit, "The agent stopped at its own limit of requests."};
        co_return fail("The agent cancelled its turn by itself. Continue to go on.");
    }

    // It keeps its session if it heeds the cancel in time.
    Task<Result<>> stopTurn()
    {
        Live &live = *m_live;
        live.link.cancelTurn();
        const QDeadlineTimer deadline(timeToCancel);
        Result<> read = co_await readNews({});
        while (read && !live.turnEnd && !deadline.hasExpired()) {
            co_await live.link.waitForNews(std::chrono::milliseconds(deadline.remainingTime()), {});
            read = co_await readNews({});
        }
        if (!live.turnEnd)
            live.link.process.lose("did not stop.");
        co_return co_await closeTurn({});
    }

    // Without `finish` the turn was cut short, and nothing of it may go on.
    Task<Result<>> closeTurn(std::optional<Finish> finish)
    {
        Live &live = *m_live;
        live.link.endTurn();
        const bool isInStep = !live.link.process.isLost();
        const bool ends = !isInStep || (!finish && live.steps.hasOpenCalls());
        co_await (ends ? live.link.close() : live.link.gateway.close());
        Result<> stored = co_await readNews({});
        Result<> settled = co_await live.steps.settle(finish);
        live.permissions.clear();
        live.requests.clear();
        live.turnEnd.reset();
        if (isInStep)
            m_handover.keep(live.link.process.session());
        if (ends)
            drop();
        co_return stored.and_then([&] { return settled; });
    }

    ModelCaller m_model;
    Handover m_handover;
    std::shared_ptr<Live> m_live;
    std::shared_ptr<void> m_waiting; // keeps the session open while the agent waits for a person
    bool m_isRunning = false;
    bool m_owesUsersWords = false; // a reason or an edit, which is worth a turn of its own
    QString m_unsaved;             // the key of a call that has begun since the last snapshot
    bool m_hasSaidPromises = false;
    TaskScope m_closing;
};

} // namespace

std::unique_ptr<Agent> makeInsideAgent(const Agent::Parts &parts)
{
    return std::make_unique<InsideAgent>(parts);
}

} // namespace paddock
