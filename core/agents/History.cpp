#include "core/agents/History.h"

#include "core/config/Catalog.h"
#include "core/config/OutsideAgents.h"
#include "core/text/Markdown.h"
#include "core/text/Text.h"
#include "core/tools/builtin/CommandLog.h"

namespace paddock {

namespace {

constexpr qint64 tokensPerImage = 1500;
constexpr qint64 tokensPerMessage = 8;
constexpr qsizetype repeatedPromptLimit = 4000;
constexpr qsizetype repeatedInstructionsLimit = 40'000;
constexpr qsizetype shortOutput = 300;

qsizetype imagesIn(const Turn &turn)
{
    qsizetype count = turn.images.size();
    for (const event::ToolResult &result : turn.results)
        count += result.images.size();
    return count;
}

// A recent Claude's thinking is signed together with all that came before it.
void dropSignedThinking(Turn &turn)
{
    if (turn.response && turn.response->provider == nameOf(Protocol::AnthropicMessages) &&
        turn.response->model.contains("claude") && !isOlderClaude(turn.response->model))
        turn.response->native = QJsonValue();
}

void dropOutput(event::ToolResult &result)
{
    const CallKind kind = CallShape::ofTool(result.name).kind;
    if ((result.output.size() <= shortOutput && result.images.isEmpty()) || kind == CallKind::Skill ||
        kind == CallKind::Question || kind == CallKind::Agent || result.outcome == Outcome::Denied)
        return;
    result.images.clear();
    result.output =
        "[This output was dropped to make room." +
        (result.details.isEmpty() ? QString() : " Read " + outputPathOf(result.key) + " to see it.") + ']';
}

bool isUnanswered(const event::ToolResult &result)
{
    return result.key.isEmpty();
}

} // namespace

std::optional<Turn> messageIn(const Event &event)
{
    if (event.is<event::Prompt>()) {
        const auto prompt = event.as<event::Prompt>();
        return Turn{.text = prompt.text, .images = prompt.images, .isPrompt = true};
    }
    if (event.is<event::Notice>() && event.data["forModel"].toBool())
        return Turn{.text = "[Paddock] " + event.data["text"].toString()};
    if (event.is<event::Checked>() && !event.data["ok"].toBool()) {
        const auto checked = event.as<event::Checked>();
        return Turn{
            .text = QString("[Paddock] The user's check failed.%1\n\n")
                        .arg(checked.handedBack
                                 ? " Find the cause and fix it, without weakening the check or its tests. "
                                   "It runs again when you finish."
                                 : "") +
                    fenced("$ " + checked.command + '\n' + checked.output)};
    }
    return std::nullopt;
}

void History::add(const Event &event)
{
    if (event.is<event::ToolResult>()) {
        addResult(event);
    } else if (event.is<event::Assistant>()) {
        addResponse(event.as<event::Assistant>());
    } else if (const auto message = messageIn(event)) {
        if (message->isPrompt)
            m_lastPrompt = message->text;
        if (event.data["source"].isString())
            keepInstructions(event.data["source"].toString(), message->text);
        addMessage(*message);
    } else if (event.is<event::Trim>()) {
        trim(event.as<event::Trim>());
    } else if (event.is<event::Compaction>()) {
        compact(event.as<event::Compaction>());
    }
}

void History::addResponse(event::Assistant response)
{
    if (response.finish == Finish::Error)
        return;
    // Another maker's agent may ask for more while a step's calls still run.
    if (m_step && (response.provider == event::Assistant::acpProvider ||
                   (!response.toolCalls.isEmpty() && outsideAgentOf({.provider = response.provider})))) {
        if (response.provider == event::Assistant::acpProvider && !response.text.isEmpty())
            m_step->response->text += "\n\n" + response.text;
        m_step->response->toolCalls += response.toolCalls;
        m_step->results.resize(m_step->response->toolCalls.size());
        return;
    }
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
    result.details = result.details.contains("log") ? QJsonObject{{"log", true}} : QJsonObject();
    if (result.ok && call->shape().kind == CallKind::Skill)
        keepInstructions('/' + call->input["name"].toString(), result.output);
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

void History::keepInstructions(const QString &source, const QString &text)
{
    m_instructions.removeIf([&](const auto &entry) { return entry.first == source; });
    m_instructions.prepend({source, text});
}

QString History::instructionsMissingFrom(const QList<Turn> &turns) const
{
    QString all;
    for (const auto &[source, text] : m_instructions) {
        const auto holdsIt = [&text](const Turn &turn) {
            return turn.text == text ||
                   std::ranges::count(turn.results, text, &event::ToolResult::output) > 0;
        };
        if (std::ranges::any_of(turns, holdsIt))
            continue;
        all += all.size() + text.size() > repeatedInstructionsLimit
                   ? QString("\n\nThe instructions of %1 still hold. Load or read them again.").arg(source)
                   : QString("\n\nThe instructions of %1 still hold:\n\n%2").arg(source, text);
    }
    return all;
}

void History::trim(const event::Trim &trim)
{
    settle();
    for (qsizetype index = 0; index < m_turns.size(); ++index) {
        Turn &turn = m_turns[index];
        const qsizetype fromEnd = m_turns.size() - index;
        m_tokensSinceCount -= estimateTokens(turn);
        dropSignedThinking(turn);
        if (trim.reasoning && turn.response)
            turn.response->native = QJsonValue();
        if (trim.keptImages && fromEnd > *trim.keptImages && !turn.withoutImagesFor.contains(trim.model))
            turn.withoutImagesFor.append(trim.model);
        if (trim.keptOutput && fromEnd > *trim.keptOutput)
            std::ranges::for_each(turn.results, dropOutput);
        m_tokensSinceCount += estimateTokens(turn);
    }
}

qsizetype History::imagesFor(const QString &model) const
{
    qsizetype count = 0;
    for (const Turn &turn : m_turns)
        count += turn.withoutImagesFor.contains(model) ? 0 : imagesIn(turn);
    return count;
}

int History::lastTurnsWithImages(qsizetype images) const
{
    int count = 0;
    for (qsizetype seen = 0; count < m_turns.size(); ++count) {
        const qsizetype more = imagesIn(m_turns[m_turns.size() - 1 - count]);
        if (seen > 0 && seen + more > images)
            break;
        seen += more;
    }
    return count;
}

void History::compact(const event::Compaction &compaction)
{
    settle();
    QList<Turn> kept = m_turns.last(std::clamp<qsizetype>(compaction.keptMessages, 0, m_turns.size()));
    std::ranges::for_each(kept, dropSignedThinking);
    QString text = "[Paddock] The earlier part of this conversation was replaced by this summary, to make "
                   "room. Carry on from it.\n\n" +
                   compaction.summary + instructionsMissingFrom(kept);
    if (!m_lastPrompt.isEmpty() && std::ranges::none_of(kept, &Turn::isPrompt))
        text += "\n\nThe user's latest message was:\n\n" + withoutMiddle(m_lastPrompt, repeatedPromptLimit);

    m_turns.clear();
    m_countedTokens.reset();
    m_tokensSinceCount = 0;
    append({.text = text});
    for (const Turn &turn : std::as_const(kept))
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
