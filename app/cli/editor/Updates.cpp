#include "app/cli/editor/Updates.h"

#include "app/cli/Output.h"
#include "app/cli/Transcript.h"
#include "core/exchange/CallTarget.h"
#include "core/text/Markdown.h"

#include <QDir>
#include <QRegularExpression>

namespace paddock::cli {

namespace {

Json chunk(const char *kind, const Json &block)
{
    return {{"sessionUpdate", kind}, {"content", block}};
}

Json imageBlock(const Image &image)
{
    return {{"type", "image"}, {"mimeType", image.mediaType}, {"data", QString(image.bytes.toBase64())}};
}

Json asContent(const Json &block)
{
    return {{"type", "content"}, {"content", block}};
}

QString kindOf(CallKind kind)
{
    constexpr std::array<const char *, enumNames(CallKind::Other).size()> kinds{
        "other", "read",  "edit",    "edit", "search", "search", "execute", "execute",
        "read",  "other", "execute", "edit", "fetch",  "think",  "think"};
    return kinds.at(size_t(kind));
}

QString titleOf(const QString &name, const CallShape &shape, const QJsonObject &input)
{
    const QString subject =
        shape.kind == CallKind::Patch ? QString() : shortLine(input[shape.subject].toString().simplified());
    const QString target = withInvisiblesShown(shape.subject.isEmpty() ? callTarget(input) : subject);
    return shape.kind == CallKind::Command ? target : (name + ' ' + target).trimmed();
}

Json planOf(const ToolCall &call)
{
    QList<Json> entries;
    for (const QJsonValue step : call.input[call.shape().subject].toArray()) {
        const bool isKnown = step["status"] == "completed" || step["status"] == "in_progress";
        entries.append({{"content", step[call.shape().text].toString()},
                        {"priority", "medium"},
                        {"status", isKnown ? step["status"].toString() : "pending"}});
    }
    return {{"sessionUpdate", "plan"}, {"entries", entries}};
}

} // namespace

Json textBlock(const QString &text)
{
    return {{"type", "text"}, {"text", text}};
}

Json agentMessage(const QString &text)
{
    return chunk("agent_message_chunk", textBlock("\n\n" + text + "\n\n"));
}

QList<Json> Updates::of(const Event &event)
{
    if (event.is<event::Assistant>())
        m_timeline.forgetSettledCalls();
    m_timeline.add(event);
    const QString key = event.data["key"].toString();
    const Call *const call = m_timeline.call(key);
    if (event.is<event::Prompt>()) {
        const auto prompt = event.as<event::Prompt>();
        QList<Json> chunks{chunk("user_message_chunk", textBlock(prompt.text))};
        for (const Image &image : prompt.images)
            chunks.append(chunk("user_message_chunk", imageBlock(image)));
        return chunks;
    }
    if (event.is<event::Assistant>())
        return ofResponse(event.as<event::Assistant>());
    if (event.is<event::NestedCall>())
        return ofNewCall(*call);
    if (event.is<event::Notice>() && event.data["warning"].toBool())
        return {agentMessage(fenced(event.as<event::Notice>().forPerson()))};
    if (event.is<event::Checked>()) {
        const auto checked = event.as<event::Checked>();
        return {agentMessage((checked.ok ? "The check passed.\n\n" : "The check failed.\n\n") +
                             fenced(QStringList{"$ " + checked.command,
                                                checked.ok ? QString() : checked.output, checked.testsNote()}
                                        .join('\n')
                                        .trimmed()))};
    }
    if (!call || call->request.shape().kind == CallKind::Plan)
        return {};
    if (event.is<event::CallStarted>())
        return {Json{{"sessionUpdate", "tool_call_update"}, {"toolCallId", key}, {"status", "in_progress"}}};
    return event.is<event::ToolResult>() ? QList{ofResult(event.as<event::ToolResult>())} : QList<Json>();
}

QList<Json> Updates::ofStream(const QString &text, const QString &reasoning)
{
    m_streamedText += text;
    m_streamedReasoning += reasoning;
    QList<Json> chunks;
    if (!reasoning.isEmpty())
        chunks.append(chunk("agent_thought_chunk", textBlock(reasoning)));
    if (!text.isEmpty())
        chunks.append(chunk("agent_message_chunk", textBlock(text)));
    return chunks;
}

QList<Json> Updates::ofResponse(const event::Assistant &response)
{
    QList<Json> updates = ofStream(response.text.mid(m_streamedText.size()),
                                   response.reasoning.mid(m_streamedReasoning.size()));
    m_streamedText.clear();
    m_streamedReasoning.clear();
    for (const ToolCall &call : response.toolCalls)
        updates += ofNewCall(*m_timeline.call(call.key));
    return updates;
}

QList<Json> Updates::ofNewCall(const Call &call) const
{
    const ToolCall &request = call.request;
    const CallShape shape = request.shape();
    if (shape.kind == CallKind::Plan)
        return {planOf(request)};
    Json update{{"sessionUpdate", "tool_call"},
                {"toolCallId", request.key},
                {"title", titleOf(request.name, shape, request.input)},
                {"kind", kindOf(shape.kind)},
                {"status", "pending"},
                {"rawInput", request.input}};
    if (const QString path = request.input["path"].toString(); shape.subject == "path" && !path.isEmpty())
        update.set("locations", QList{Json{{"path", QDir(m_folder).absoluteFilePath(path)}}});
    return {update};
}

Json Updates::ofResult(const event::ToolResult &result) const
{
    QList<Json> content = diffsIn(result.details["diff"].toString());
    if (content.isEmpty() && !result.output.isEmpty())
        content.append(asContent(textBlock(fenced(result.output))));
    for (const Image &image : result.images)
        content.append(asContent(imageBlock(image)));
    const bool isDone = result.ok && result.details["exitCode"].toInt() == 0;
    return {{"sessionUpdate", "tool_call_update"},
            {"toolCallId", result.key},
            {"status", isDone ? "completed" : "failed"},
            {"content", content}};
}

// The journal has only the hunks, with secrets blanked, so each becomes a diff of its own.
QList<Json> Updates::diffsIn(const QString &unified) const
{
    static const QRegularExpression header(R"(^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@)");
    const QStringList lines = unified.split('\n');
    QList<Json> diffs;
    QString path;
    bool isNew = false;
    for (qsizetype index = 0; index < lines.size();) {
        const QString &line = lines[index++];
        isNew = line.startsWith("--- ") ? line == "--- /dev/null" : isNew;
        path = line.startsWith("--- a/") || line.startsWith("+++ b/") ? line.mid(6) : path;
        const QRegularExpressionMatch hunk = header.match(line);
        if (!hunk.hasMatch())
            continue;
        std::array<QString, 2> sides;
        std::array left{hunk.captured(1).isEmpty() ? 1 : hunk.captured(1).toInt(),
                        hunk.captured(2).isEmpty() ? 1 : hunk.captured(2).toInt()};
        for (; index < lines.size() && left[0] + left[1] > 0; ++index) {
            for (const int side : {0, 1}) {
                if (lines[index].startsWith(' ') || lines[index].startsWith(side == 0 ? '-' : '+')) {
                    sides.at(side) += lines[index].mid(1) + '\n';
                    --left.at(side);
                }
            }
        }
        diffs.append({{"type", "diff"},
                      {"path", QDir(m_folder).absoluteFilePath(path)},
                      {"oldText", isNew ? Json() : Json(sides[0])},
                      {"newText", sides[1]}});
    }
    return diffs;
}

// A title is cut short, so all that the answer covers is in the content as well.
Json Updates::callAwaiting(const event::Interrupt &interrupt) const
{
    const bool isOwn = interrupt.key.isEmpty() || interrupt.kind == InterruptKind::Network;
    const QString title =
        interrupt.kind == InterruptKind::Network ? "Connect to " + interrupt.hosts().join(", ")
        : interrupt.isForHeldChanges()           ? "Change files that run outside the sandbox"
                                       : titleOf(interrupt.name, interrupt.shape(), interrupt.input);
    const QString diff = interrupt.preview["diff"].toString();
    const bool diffsSayAll = interrupt.shape().subject == "path" && diff.startsWith("--- ") &&
                             !interrupt.preview.contains("diffTruncated") &&
                             withInvisiblesShown(diff) == diff &&
                             !interrupt.input["path"].toString().contains('\n') &&
                             (!diff.contains("\n\\") || diff.startsWith("--- /dev/null"));
    QList<Json> content = diffsSayAll ? diffsIn(diff) : QList<Json>();
    content.append(asContent(textBlock(fenced(content.isEmpty() ? describe(interrupt) : interrupt.reason))));
    return {{"toolCallId", isOwn ? interrupt.id : interrupt.key},
            {"title", title},
            {"kind", interrupt.kind == InterruptKind::Network ? "fetch" : kindOf(interrupt.shape().kind)},
            {"status", "pending"},
            {"rawInput", interrupt.input},
            {"content", content}};
}

} // namespace paddock::cli
