#include "core/agents/inside/AcpLink.h"

#include "sandbox/client/Sandbox.h"

#include <QTimer>

namespace paddock {

namespace {

Json noChoice()
{
    return {{"outcome", "cancelled"}};
}

Result<QByteArray> outOfTurn()
{
    return fail("The agent's turn has ended, and it may ask its model only during one.");
}

} // namespace

// What it allows for always it no longer asks about, so Paddock's rules do the remembering where they can.
bool AcpLink::Permission::answer(bool allows) const
{
    const QList<Json> options = request["options"].items();
    for (const char *span : {"_once", "_always"}) {
        const auto found = std::ranges::find(options, Json(QString(allows ? "allow" : "reject") + span),
                                             [](const Json &option) { return option["kind"]; });
        if (found != options.end()) {
            outcome.resolve({{"outcome", "selected"}, {"optionId", (*found)["optionId"]}});
            return true;
        }
    }
    outcome.resolve(noChoice());
    return false;
}

AcpLink::AcpLink(ThreadState &thread, const InsideAgentSpec &spec, const Gateway::Upstream &upstream)
    : process(spec, {.update =
                         [this](const Json &update) {
                             if (m_isInTurn)
                                 add(Update{update});
                         },
                     .permit = std::bind_front(&AcpLink::askPermission, this)}),
      gateway(thread, upstream,
              {.admit = std::bind_front(&AcpLink::holdRequest, this),
               .passed =
                   [this](const Gateway::Passed &passed) {
                       --m_underWay;
                       add(passed);
                   }}),
      m_listener(std::make_shared<Gateway *>(&gateway))
{
}

Task<Result<>> AcpLink::start(std::shared_ptr<Sandbox> sandbox, QString earlierSession, Cancel cancel)
{
    const auto serve = [listener = std::weak_ptr(m_listener)](const std::shared_ptr<Channel> &channel) {
        if (const auto open = listener.lock())
            (*open)->serve(channel);
    };
    const Result<int> port = process.spec().usesGateway() ? co_await sandbox->listen(serve) : Result<int>();
    if (!port)
        co_return fail(port.error());
    co_return co_await process.start(*sandbox, gateway.variables(*port), earlierSession, cancel);
}

void AcpLink::prompt(const QList<Turn> &messages)
{
    m_isInTurn = true;
    m_turnCancelled = {};
    m_tasks.spawn(awaitTurn(messages));
}

Task<> AcpLink::awaitTurn(QList<Turn> messages)
{
    const Result<QString> reason = co_await process.prompt(messages);
    add(TurnEnd{reason});
}

void AcpLink::cancelTurn()
{
    process.cancelTurn();
    m_turnCancelled.request_stop();
}

void AcpLink::endTurn()
{
    m_isInTurn = false;
    m_turnCancelled.request_stop();
    std::exchange(m_turnOver, {}).request_stop();
}

Task<Result<Json>> AcpLink::askPermission(Json request)
{
    if (!m_isInTurn)
        co_return Json{{"outcome", noChoice()}};
    const Permission permission{request};
    const std::stop_callback onEnd(m_turnCancelled.get_token(),
                                   [&] { permission.outcome.resolve(noChoice()); });
    if (!permission.outcome.isResolved())
        add(permission);
    const Json outcome = co_await permission.outcome;
    co_return Json{{"outcome", outcome}};
}

// One that meets a cancel is held until the turn is over: an error might get there first, and fail the turn.
Task<Result<QByteArray>> AcpLink::holdRequest(bool offersTools, Cancel gone)
{
    if (!m_isInTurn)
        co_return outOfTurn();
    const ModelRequest request{offersTools};
    const auto refuse = [&] { request.leave.resolve(outOfTurn()); };
    const std::stop_callback onGone(gone, refuse);
    const std::stop_callback onEnd(m_turnOver.get_token(), refuse);
    add(request);
    co_return co_await request.leave;
}

void AcpLink::admit(const ModelRequest &request, const QByteArray &response)
{
    process.beginStep();
    m_underWay += !request.leave.isResolved() && response.isEmpty() ? 1 : 0;
    request.leave.resolve(response);
}

void AcpLink::add(News news)
{
    m_news.push_back(std::move(news));
    m_arrived.resolve(true);
}

std::optional<AcpLink::News> AcpLink::takeNews()
{
    if (m_news.empty())
        return std::nullopt;
    News news = std::move(m_news.front());
    m_news.pop_front();
    return news;
}

Task<bool> AcpLink::waitForNews(std::chrono::milliseconds time, Cancel cancel)
{
    if (!m_news.empty())
        co_return true;
    const Deferred<bool> arrived = m_arrived = {};
    QTimer patience;
    patience.callOnTimeout([arrived] { arrived.resolve(false); });
    patience.start(time);
    const std::stop_callback onCancel(cancel, [arrived] { arrived.resolve(false); });
    co_return co_await arrived;
}

Task<> AcpLink::close()
{
    const bool wasIdle = !m_isInTurn;
    m_listener.reset();
    endTurn();
    co_await gateway.close();
    co_await process.close(wasIdle);
    co_await m_tasks.join();
}

} // namespace paddock
