#include "core/agents/outside/AgentLink.h"

#include "base/System.h"
#include "core/providers/Keys.h"
#include "core/providers/Wire.h"

#include <QDateTime>
#include <QRegularExpression>

namespace paddock {

using namespace std::chrono_literals;

namespace {

constexpr qsizetype maxKeptBytes = 8 << 20; // of what it says in one step
// After a stream breaks off, a program runs the calls that it has, and never says that the reply has ended.
constexpr auto longestSilenceInReply = 10s;
constexpr auto timeToQuit = 2s;

} // namespace

AgentLink::AgentLink(const OutsideAgent &agent, Setup setup)
    : m_agent(agent), m_setup(std::move(setup)), m_program(agent)
{
    m_program.onEnd = [this](const Error &error) { lose(explained(error)); };
    m_program.onLine = [this](const QByteArray &line) {
        if (receive(Json::parse(line).value_or(Json()), line) && m_received.size() < maxKeptBytes)
            m_received += line + '\n';
        if (!m_behindReply.isEmpty())
            m_replyStalled.start(longestSilenceInReply);
    };
    m_replyStalled.setSingleShot(true);
    m_replyStalled.callOnTimeout([this] { closeReply(); });
}

Task<> AgentLink::close()
{
    const bool mayQuit = !m_isBusy && !m_loss;
    lose({"It was closed."});
    return m_program.stop(mayQuit ? timeToQuit : 0s);
}

void AgentLink::lose(const Error &error)
{
    if (m_loss)
        return;
    m_loss = error;
    m_behindReply.clear();
    m_replyStalled.stop();
    release(error);
}

void AgentLink::send(const Json &message)
{
    m_waitingSince = now();
    m_sent.append(message.text());
    m_program.send(m_sent.last());
}

Exchange AgentLink::takeExchange()
{
    return {'[' + std::exchange(m_sent, {}).join(',') + ']', std::exchange(m_received, {})};
}

void AgentLink::report(AgentReport report)
{
    if (m_reply)
        m_behindReply.append(std::move(report));
    else
        release(std::move(report));
}

void AgentLink::release(AgentReport report)
{
    m_reports.push_back(std::move(report));
    m_news.resolve(true);
}

event::Assistant &AgentLink::openReply()
{
    if (!m_reply)
        m_reply = {.provider = m_agent.provider(), .startedAt = m_waitingSince};
    return *m_reply;
}

void AgentLink::stream(const QString &text, const QString &reasoning)
{
    openReply();
    m_streamed += text;
    onText(text, reasoning);
}

void AgentLink::closeReply()
{
    m_replyStalled.stop();
    m_streamed.clear();
    if (auto reply = std::exchange(m_reply, {})) {
        if (!reply->toolCalls.isEmpty())
            reply->finish = Finish::ToolCalls;
        release(report::Reply{{}, std::move(*reply)});
    }
    for (AgentReport &held : std::exchange(m_behindReply, {}))
        release(std::move(held));
}

// The program tries again, and waits for none of this reply's calls.
void AgentLink::dropReply()
{
    if (!m_reply)
        return;
    const QList<ToolCall> calls = m_reply->toolCalls;
    m_behindReply.removeIf([&](const AgentReport &held) {
        const auto *request = std::get_if<report::Request>(&held);
        return request && std::ranges::count(calls, request->call.id, &ToolCall::id) > 0;
    });
    m_reply = takeUnfinished();
    closeReply();
}

std::optional<event::Assistant> AgentLink::takeUnfinished()
{
    std::optional<event::Assistant> reply = std::exchange(m_reply, {});
    if (reply) {
        reply->text = std::exchange(m_streamed, {});
        reply->toolCalls.clear();
        reply->finish = Finish::Error;
    }
    return reply;
}

Task<> AgentLink::waitForReport(Cancel cancel)
{
    if (!m_reports.empty())
        co_return;
    const Deferred<bool> news = m_news = {};
    const std::stop_callback onCancel(cancel, [news] { news.resolve(false); });
    co_await news;
}

std::optional<AgentReport> AgentLink::takeReport()
{
    if (m_reports.empty())
        return std::nullopt;
    std::optional<AgentReport> first = std::move(m_reports.front());
    m_reports.pop_front();
    return first;
}

QList<Json> AgentLink::itemsOf(const QList<Turn> &turns, Protocol protocol) const
{
    if (turns.isEmpty())
        return {};
    // No reply counts as this endpoint's own, so none brings signed or encrypted reasoning.
    const Endpoint endpoint{.provider = {.protocol = protocol}, .model = {.name = m_agent.provider()}};
    const Json request = Json::parse(wireOf(protocol).writer(endpoint)->request({}, turns)).value_or(Json());
    return request[protocol == Protocol::AnthropicMessages ? "messages" : "input"].items();
}

QString AgentLink::key() const
{
    return keyFromEnvironment(m_setup.endpoint);
}

Error AgentLink::signedOut(const QString &said) const
{
    if (!key().isEmpty())
        return {QString("%1 was refused with the key in %2. Correct or unset that variable. %3")
                    .arg(m_agent.title, m_setup.endpoint.provider.keyVariable, said)
                    .trimmed()};
    return {QString("%1 is not signed in. Run `%2` in a terminal, and then continue.")
                .arg(m_agent.title, m_agent.signIn)};
}

Error AgentLink::outOfQuota(const QString &said) const
{
    return {QString("%1 is out of quota or credit. Continue once that is back, or with another agent or "
                    "model. It said: %2")
                .arg(m_agent.title, said)};
}

Error AgentLink::unusable(const QString &why) const
{
    return {QString("This version of %1 does not work with Paddock. Update it, and try again. %2")
                .arg(m_agent.title, why)};
}

Error AgentLink::explained(const Error &end) const
{
    static const QRegularExpression complaint("unknown option|unrecognized subcommand|unexpected argument");
    return end.message.contains(complaint) ? unusable(end.message) : end;
}

Error AgentLink::usedOwnTool(const QString &tool) const
{
    return {QString("%1 was stopped: its own tool %2 could not be turned off, and would work outside the "
                    "sandbox.")
                .arg(m_agent.title, tool)};
}

QString AgentLink::quotaText(double percent, const QString &window, qint64 resetsAt)
{
    const QString until = QDateTime::fromSecsSinceEpoch(resetsAt).toString(", 'until' ddd HH:mm");
    return QString("%1% of the %2 limit%3")
        .arg(qRound(percent))
        .arg(window, resetsAt > 0 ? until : QString());
}

} // namespace paddock
