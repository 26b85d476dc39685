#include "core/exchange/Formats.h"

#include "base/System.h"

#include <QDateTime>

namespace paddock {

namespace {

constexpr qsizetype maxKindsReported = 30;
constexpr size_t maxRecentEvents = 64;

QJsonArray blocksOf(const QJsonValue &content)
{
    return content.isArray() ? content.toArray() : QJsonArray{content};
}

// An image at a web address stays there: importing fetches nothing.
QList<Image> imagesOf(const QJsonValue &content)
{
    QList<Image> images;
    for (const QJsonValue block : blocksOf(content)) {
        const QString url = block["image_url"].toString(block["image_url"]["url"].toString());
        if (block["type"] == "image" && block["source"]["data"].isString())
            images.append(
                {block["source"]["media_type"].toString(), fromJson<QByteArray>(block["source"]["data"])});
        else if (url.startsWith("data:image/"))
            images.append({url.section(';', 0, 0).mid(5), fromJson<QByteArray>(url.section(',', 1))});
    }
    return images;
}

} // namespace

QString ConversationBuilder::textOf(const QJsonValue &content)
{
    QStringList parts;
    for (const QJsonValue block : blocksOf(content)) {
        const QString text = block.toString(block["text"].toString(block["refusal"].toString()));
        if (!text.isEmpty())
            parts.append(text);
    }
    return parts.join("\n\n");
}

void ConversationBuilder::setTime(const QJsonValue &time)
{
    const QDateTime parsed = QDateTime::fromString(time.toString(), Qt::ISODateWithMs);
    if (parsed.isValid())
        m_time = parsed.toMSecsSinceEpoch();
    else if (time.toDouble() > 0 && time.toDouble() < 1e11)
        m_time = qint64(time.toDouble() * 1000);
}

void ConversationBuilder::add(Event event)
{
    if (event.time == 0)
        event.time = m_time;
    m_recent.push_back({std::move(event)});
    ++m_count;
    if (m_recent.size() > maxRecentEvents)
        passOn();
}

void ConversationBuilder::passOn()
{
    Recent &oldest = m_recent.front();
    if (oldest.response)
        oldest.event.data = toJson(*oldest.response);
    m_sink(oldest.event, {});
    m_recent.pop_front();
}

void ConversationBuilder::addUserContent(const QJsonValue &content, bool typedByUser)
{
    for (const QJsonValue block : content.toArray()) {
        const QString type = block["type"].toString("text");
        if (type == "tool_result")
            addResult(block["tool_use_id"].toString(), block["content"], !block["is_error"].toBool());
        else if (!type.endsWith("text") && imagesOf(block).isEmpty())
            skip(QString("content of type \"%1\"").arg(type));
    }
    const event::Prompt prompt{textOf(content), imagesOf(content)};
    if (!typedByUser)
        addNotice(prompt.text);
    else if (!prompt.text.isEmpty() || !prompt.images.isEmpty())
        add(Event::of(prompt));
}

void ConversationBuilder::addNotice(const QString &text)
{
    if (!text.trimmed().isEmpty())
        add(Event::of(event::Notice{.text = text}));
}

void ConversationBuilder::addSummary(const QString &text)
{
    // Without its summary, all that came before must stay.
    const event::Compaction unknown{
        .summary = "The agent compacted its context here, and its summary is not in the file.",
        .keptMessages = int(m_count)};
    if (!text.isEmpty() || m_recent.empty() || !m_recent.back().event.is<event::Compaction>())
        add(Event::of(text.isEmpty() ? unknown : event::Compaction{.summary = text}));
}

event::Assistant &ConversationBuilder::response(const QString &id)
{
    if (const auto begun = std::ranges::find(m_recent, id, &Recent::id);
        !id.isEmpty() && begun != m_recent.end())
        return *begun->response;
    const qint64 startedAt = m_recent.empty() ? m_time : m_recent.back().event.time;
    add({.type = event::Assistant::type});
    m_recent.back().id = id;
    return m_recent.back().response.emplace(event::Assistant{.startedAt = startedAt});
}

event::Assistant *ConversationBuilder::lastResponse()
{
    const auto last = std::find_if(m_recent.rbegin(), m_recent.rend(),
                                   [](const Recent &one) { return one.response.has_value(); });
    return last == m_recent.rend() ? nullptr : &*last->response;
}

bool ConversationBuilder::endsWithResponse() const
{
    return !m_recent.empty() && m_recent.back().response;
}

void ConversationBuilder::addResponseContent(event::Assistant &response, const QJsonValue &content)
{
    const auto join = [](QString &text, const QString &more) {
        text += (text.isEmpty() || more.isEmpty() ? "" : "\n\n") + more;
    };
    for (const QJsonValue block : blocksOf(content)) {
        const QString type = block["type"].toString("text");
        if (type == "tool_use")
            addCall(response, block["id"].toString(), block["name"].toString(), block["input"]);
        else if (type.endsWith("thinking"))
            join(response.reasoning, textOf(block["thinking"]));
        else if (type == "summary_text" || type == "reasoning_text")
            join(response.reasoning, textOf(block));
        else if (type.endsWith("text") || type == "refusal")
            join(response.text, textOf(block));
        else
            skip(QString("content of type \"%1\"").arg(type));
    }
}

void ConversationBuilder::addCall(event::Assistant &response, const QString &id, const QString &name,
                                  const QJsonValue &arguments)
{
    ToolCall call{.key = randomId(), .id = id, .name = name};
    const QJsonValue input =
        arguments.isString() ? parseJson(arguments.toString().toUtf8()).value_or(QJsonValue()) : arguments;
    call.input = input.toObject();
    if (!input.isObject())
        call.malformed = arguments.toString();
    if (id.isEmpty())
        call.id = "call_" + call.key;
    response.toolCalls.append(call);
    response.finish = Finish::ToolCalls;
    m_openCalls[id].append({{call.key, call.id, call.name}, response.toolCalls.first().key, m_time});
}

void ConversationBuilder::addResult(const QString &id, const QJsonValue &content, bool ok)
{
    const bool isData = content.isObject() && !content["text"].isString();
    const QString output = isData ? QString(jsonText(content)) : textOf(content);
    QList<OpenCall> &open = m_openCalls[id];
    if (open.isEmpty()) {
        addNotice("The result of a call that is not in the file:\n" + output);
        return;
    }
    const OpenCall answered =
        open.takeAt(std::ranges::find(open, open.last().step, &OpenCall::step) - open.begin());
    if (open.isEmpty())
        m_openCalls.remove(id);
    // A call that failed may have been refused.
    Event started = Event::of(
        event::CallStarted{.key = answered.call.key, .allowedBy = ok ? m_conversation.format : QString()});
    started.time = answered.time;
    add(started);
    add(Event::of(event::ToolResult{.key = answered.call.key,
                                    .call = answered.call.id,
                                    .name = answered.call.name,
                                    .ok = ok,
                                    .outcome = ok ? Outcome::Done : Outcome::Failed,
                                    .output = output,
                                    .images = imagesOf(content)}));
}

void ConversationBuilder::skip(const QString &what, int line)
{
    const QString shortened = what.left(100);
    const bool hasRoom = m_skipped.size() < maxKindsReported || m_skipped.contains(shortened);
    auto &[count, firstLine] = m_skipped[hasRoom ? shortened : "other kinds of record"];
    if (count++ == 0)
        firstLine = line;
}

ImportedConversation ConversationBuilder::finish()
{
    while (!m_recent.empty())
        passOn();
    for (const auto &[what, tally] : m_skipped.asKeyValueRange()) {
        const auto [count, line] = tally;
        const QString where =
            line == 0 ? "" : QString(count == 1 ? ", at line %1" : ", from line %1").arg(line);
        m_conversation.warnings.append(
            QString("Left out %1 (%2%3).").arg(what, QString::number(count), where));
    }
    return m_conversation;
}

} // namespace paddock
