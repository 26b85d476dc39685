#pragma once

#include "core/agents/inside/AcpProcess.h"
#include "core/agents/inside/Gateway.h"

#include <deque>
#include <variant>

namespace paddock {

// One process of an ACP agent with its gateway. All that the two have to say or ask waits here in order,
// until a run takes it. Close it before it ends.
class AcpLink {
public:
    struct Update {
        Json update;
    };
    struct Permission {
        Json request;
        Deferred<Json> outcome;
        QString key; // of its call, once that is recorded

        // False when the agent offers no such answer.
        bool answer(bool allows) const;
    };
    struct ModelRequest {
        bool offersTools = false;
        Deferred<Result<QByteArray>> leave;
    };
    struct TurnEnd {
        Result<QString> reason;
    };
    using News = std::variant<Update, Permission, ModelRequest, Gateway::Passed, TurnEnd>;

    AcpLink(ThreadState &thread, const InsideAgentSpec &spec, const Gateway::Upstream &upstream);

    Task<Result<>> start(std::shared_ptr<Sandbox> sandbox, QString earlierSession, Cancel cancel);
    void prompt(const QList<Turn> &messages);
    void cancelTurn();
    // Between turns it is refused whatever it asks.
    void endTurn();
    // Lets it through, or answers it with these bytes.
    void admit(const ModelRequest &request, const QByteArray &response = {});

    std::optional<News> takeNews();
    // False when that time has passed without any, or on cancel.
    Task<bool> waitForNews(std::chrono::milliseconds time, Cancel cancel);
    Task<> close();

    bool isInTurn() const { return m_isInTurn; }
    int requestsUnderWay() const { return m_underWay; }

    AcpProcess process;
    Gateway gateway;

private:
    void add(News news);
    Task<> awaitTurn(QList<Turn> messages);
    Task<Result<Json>> askPermission(Json request);
    Task<Result<QByteArray>> holdRequest(bool offersTools, Cancel gone);

    std::deque<News> m_news;
    Deferred<bool> m_arrived;
    bool m_isInTurn = false;
    std::stop_source m_turnCancelled;
    std::stop_source m_turnOver;
    int m_underWay = 0;
    std::shared_ptr<Gateway *> m_listener;
    TaskScope m_tasks;
};

} // namespace paddock
