#pragma once

#include "core/agents/outside/AgentProcess.h"
#include "core/agents/outside/Offer.h"
#include "core/journal/Journal.h"
#include "core/providers/RequestWriter.h"
#include "core/thread/Notifier.h"

#include <QTimer>

#include <deque>
#include <variant>

namespace paddock {

// What a program says. Calls go by the model's ids, and a lane is the call that started a subagent.
namespace report {

// Its calls have no keys yet. Those of the program's own tools say what they do.
struct Reply {
    QString lane;
    event::Assistant response;
};

// It waits for the result of this call.
struct Request {
    ToolCall call;
};

// What it tells its model of a call.
struct Result {
    QString id;
    QString text;
    bool ok = true;
};

struct SubagentEnd {
    QString lane;
    QString answer;
};

// It and all its subagents have nothing left to do.
struct Idle {};

} // namespace report

using AgentReport = std::variant<report::Reply, report::Request, report::Result, report::SubagentEnd,
                                 report::Idle, event::Compaction, event::Spending, Error>;

// One process of another maker's program, whatever its protocol. It stores no conversation of its own: it is
// given the thread's when it starts.
class AgentLink {
public:
    struct Setup {
        Blindfold blindfold;
        Endpoint endpoint;
        QString instructions;
        QList<OfferedTool> tools; // as its model knows them
        bool hasSubagents = false;

        bool operator==(const Setup &) const = default;
    };

    AgentLink(const OutsideAgent &agent, Setup setup);
    virtual ~AgentLink() = default;
    Q_DISABLE_COPY_MOVE(AgentLink)

    // Starts the program, which then knows these turns and is idle. Their calls are as its model knows them.
    virtual Task<Result<AgentOffer>> start(QList<Turn> turns, Cancel cancel) = 0;
    // Has it go on from its turns and these messages.
    virtual Task<Result<>> begin(QList<Turn> messages, Cancel cancel) = 0;
    virtual Task<Result<>> compact(Cancel cancel) = 0;
    // Only while it waits for the result of a call of its own conversation.
    virtual Task<Result<>> steer(QList<Turn> messages, Cancel cancel) = 0;
    virtual void answer(const QString &id, const event::ToolResult &result) = 0;
    // The cost that it has not reported yet.
    virtual Task<std::optional<event::Spending>> bill() { co_return std::nullopt; }
    virtual Task<> close();

    const Setup &setup() const { return m_setup; }
    bool isLost() const { return m_loss.has_value(); }
    void setFrozen(bool frozen) { m_program.setFrozen(frozen); }
    // Ends on a report or a cancel.
    Task<> waitForReport(Cancel cancel);
    std::optional<AgentReport> takeReport();
    // The reply that it is in the middle of.
    std::optional<event::Assistant> takeUnfinished();
    // The messages in both directions since the last time.
    Exchange takeExchange();

    std::function<void(const QString &text, const QString &reasoning)> onText = [](auto, auto) {};
    std::function<void(const Activity &)> onActivity = [](auto) {};

protected:
    static constexpr int startSeconds = 60;

    // False for a message that is of no use in the Inspector, or that is about the user's account.
    virtual bool receive(const Json &message, const QByteArray &line) = 0;
    virtual void lose(const Error &error);
    void send(const Json &message);

    // A program asks for calls while their reply still streams. Those reports wait until it is whole.
    void report(AgentReport report);
    event::Assistant &openReply();
    void closeReply();
    void dropReply();
    void stream(const QString &text, const QString &reasoning);

    // The turns as the items of a request in this protocol.
    QList<Json> itemsOf(const QList<Turn> &turns, Protocol protocol) const;
    QString key() const;
    Error signedOut(const QString &said = {}) const;
    Error outOfQuota(const QString &said) const;
    Error unusable(const QString &why) const;
    Error explained(const Error &end) const;
    Error usedOwnTool(const QString &tool) const;
    static QString quotaText(double percent, const QString &window, qint64 resetsAt);

    const OutsideAgent &m_agent;
    const Setup m_setup;
    AgentProcess m_program;
    std::optional<Error> m_loss;
    std::optional<event::Assistant> m_reply;
    bool m_isBusy = false;

private:
    void release(AgentReport report);

    std::deque<AgentReport> m_reports;
    QList<AgentReport> m_behindReply;
    Deferred<bool> m_news;
    QTimer m_replyStalled;
    QString m_streamed;
    QByteArrayList m_sent;
    QByteArray m_received;
    qint64 m_waitingSince = 0;
};

std::unique_ptr<AgentLink> makeClaudeCodeLink(const OutsideAgent &agent, const AgentLink::Setup &setup);
std::unique_ptr<AgentLink> makeCodexLink(const OutsideAgent &agent, const AgentLink::Setup &setup);

inline std::unique_ptr<AgentLink> makeLink(const OutsideAgent &agent, const AgentLink::Setup &setup)
{
    return agent.name == "codex" ? makeCodexLink(agent, setup) : makeClaudeCodeLink(agent, setup);
}

} // namespace paddock
