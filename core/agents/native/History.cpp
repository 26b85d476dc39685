#include "core/agents/native/History.h"

#include "core/text/Text.h"

namespace paddock {

namespace {

constexpr qint64 tokensPerImage = 1500;
constexpr qint64 tokensPerMessage = 8;
constexpr qsizetype repeatedPromptLimit = 4000;

bool isUnanswered(const event::ToolResult &result)
{
    return result.key.isEmpty();
}

} // namespace

void History::add(const Event &event)
{
    if (event.is<event::ToolResult>()) {
        addResult(event);
    } else if (event.is<event::Assistant>()) {
        addResponse(event.as<event::Assistant>());
    } else if (event.is<event::Prompt>()) {
        const auto prompt = event.as<event::Prompt>();
        m_lastPrompt = prompt.text;
        addMessage({.text = prompt.text, .images = prompt.images, .isPrompt = true});
    } else if (event.is<event::Notice>()) {
        if (const auto notice = event.as<event::Notice>(); notice.forModel)
            addMessage({.text = "[Paddock] " + notice.text});
    } else if (event.is<event::Compaction>()) {
        compact(event.as<event::Compaction>());
    }
}

void History::addResponse(event::Assistant response)
{
    if (response.finish == Finish::Error)
        return;
    settle();
    const std::optional<Usage> usage = response.usage;
    const bool wasCut = response.finish == Finish::Length;
    const qsizetype callCount = response.toolCalls.size();
    if (usage && usage->input > 0) {
        m_countedTokens = usage->input;
        m_tokensSinceCount = 0;
    }
    // Servers refuse an empty message.
    if (callCount > 0)
        m_step = Turn{.response = std::move(response), .results = QList<event::ToolResult>(callCount)};
    else if (!QStringView(response.text).trimmed().isEmpty())
        append({.response = std::move(response)});
    if (wasCut) {
        addMessage({.text =
                        "[Paddock] Your last response was cut off at the output limit. An unfinished tool "
                        "call in it was not run. Work in smaller pieces."});
    }
}

void History::addResult(const Event &event)
{
    if (!m_step)
        return;
    const QList<ToolCall> &calls = m_step->response->toolCalls;
    const auto call = std::ranges::find(calls, event.data["key"].toString(), &ToolCall::key);
    if (call == calls.end())
        return;
    event::ToolResult &result = m_step->results[call - calls.begin()];
    result = event.as<event::ToolResult>();
    result.details = {};
    if (std::ranges::none_of(m_step->results, isUnanswered))
        settle();
}

void History::addMessage(Turn turn)
{
    if (m_step)
        m_held.append(std::move(turn));
    else
        append(std::move(turn));
}

void History::settle()
{
    if (!m_step)
        return;
    for (event::ToolResult &result : m_step->results) {
        if (isUnanswered(result))
            result.output = "This call has no recorded result.";
    }
    append(*std::exchange(m_step, {}));
    for (Turn &turn : std::exchange(m_held, {}))
        append(std::move(turn));
}

void History::compact(const event::Compaction &compaction)
{
    settle();
    const QList<Turn> kept = m_turns.last(std::clamp<qsizetype>(compaction.keptMessages, 0, m_turns.size()));
    QString text = "[Paddock] The earlier part of this conversation was replaced by this summary, to make "
                   "room. Carry on from it.\n\n" +
                   compaction.summary;
    if (!m_lastPrompt.isEmpty() && std::ranges::none_of(kept, &Turn::isPrompt))
        text += "\n\nThe user's latest message was:\n\n" + withoutMiddle(m_lastPrompt, repeatedPromptLimit);

    m_turns.clear();
    m_countedTokens.reset();
    m_tokensSinceCount = 0;
    append({.text = text});
    for (const Turn &turn : kept)
        append(turn);
}

void History::append(Turn turn)
{
    m_tokensSinceCount += estimateTokens(turn);
    m_turns.append(std::move(turn));
}

qint64 History::estimatedTokens(qint64 preambleTokens) const
{
    return m_countedTokens.value_or(preambleTokens) + m_tokensSinceCount;
}

// About four characters a token in ASCII, and one in other scripts.
qint64 estimateTokens(const QString &text)
{
    const qint64 wide = std::ranges::count_if(text, [](QChar c) { return c.unicode() > 0x7ff; });
    return (text.size() - wide) / 4 + wide;
}

qint64 estimateTokens(const Turn &turn)
{
    qint64 tokens = tokensPerMessage + estimateTokens(turn.text) + turn.images.size() * tokensPerImage;
    if (!turn.response)
        return tokens;
    tokens += estimateTokens(turn.response->text) + estimateTokens(turn.response->reasoning);
    for (const ToolCall &call : turn.response->toolCalls)
        tokens += tokensPerMessage + jsonText(call.input).size() / 4;
    for (const event::ToolResult &result : turn.results)
        tokens += tokensPerMessage + estimateTokens(result.output) + result.images.size() * tokensPerImage;
    return tokens;
}

QString withoutMiddle(const QString &text, qsizetype limit)
{
    if (text.size() <= limit)
        return text;
    const QString head = headOf(text, limit / 3);
    const QString tail = tailOf(text, limit - limit / 3);
    return head + QString("\n[%1 characters left out]\n").arg(text.size() - head.size() - tail.size()) + tail;
}

QString transcriptOf(const QList<Turn> &turns, qsizetype detailLimit)
{
    const auto imageNote = [](const QList<Image> &images) {
        return QString("\n[image]").repeated(images.size());
    };
    QStringList parts;
    for (const Turn &turn : turns) {
        if (!turn.response) {
            parts.append("USER:\n" + turn.text + imageNote(turn.images));
            continue;
        }
        if (!turn.response->text.isEmpty())
            parts.append("ASSISTANT:\n" + turn.response->text);
        for (qsizetype index = 0; index < turn.results.size(); ++index) {
            const ToolCall &call = turn.response->toolCalls[index];
            const event::ToolResult &result = turn.results[index];
            parts.append("CALL " + call.name + ' ' + withoutMiddle(jsonText(call.input), detailLimit) +
                         (result.ok ? "\nRESULT:\n" : "\nFAILED:\n") +
                         withoutMiddle(result.output, detailLimit) + imageNote(result.images));
        }
    }
    return parts.join("\n\n");
}

} // namespace paddock
