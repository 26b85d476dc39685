#include "ui/conversation/RowRenderer.h"

#include "core/text/Markdown.h"
#include "core/text/Text.h"
#include "ui/code/Highlighter.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Pictures.h"

#include <QCache>
#include <mutex>

namespace paddock {

namespace {

QString highlightCached(const QString &code, const QString &language)
{
    static std::mutex mutex;
    static QCache<QString, QString> cache(2'000'000);
    const QString key = language + '\n' + code;
    const std::scoped_lock lock(mutex);
    if (const QString *html = cache.object(key))
        return *html;
    QString html = highlightHtml(code, language);
    cache.insert(key, new QString(html), key.size() + html.size());
    return html;
}

// Decoded and written anew, so that the page gets a small picture of a known kind.
QJsonArray thumbnails(const QList<Image> &images)
{
    constexpr int edge = 480;
    QJsonArray urls;
    for (const Image &image : images) {
        if (const QImage picture = QImage::fromData(image.bytes); !picture.isNull())
            urls.append(
                "data:image/png;base64," +
                QString::fromLatin1(encodePicture(fittedPicture(picture, edge), "png").bytes.toBase64()));
    }
    return urls;
}

QJsonObject noteRow(const QString &icon, Color color, const QString &text)
{
    return {{"kind", "note"}, {"icon", icon}, {"color", nameOf(color)}, {"text", clipped(text)}};
}

QString answerRemark(const event::Assistant &answer)
{
    switch (answer.finish) {
    case Finish::Length:
        return "Cut off at the model's output limit.";
    case Finish::Refusal:
        return "The model refused to go on.";
    case Finish::Error:
        return wasStopped(answer.error) ? QString() : "This response was not completed.";
    default:
        const bool empty = answer.text.trimmed().isEmpty() && answer.toolCalls.isEmpty();
        return empty ? "The model gave no answer." : QString();
    }
}

QJsonObject endRow(const event::End &end)
{
    if (end.reason == EndReason::Cancelled)
        return noteRow("cancelled", Color::Muted, "Stopped.");
    return noteRow("warning", end.reason == EndReason::Error ? Color::Danger : Color::Warning, end.message);
}

QJsonObject payloadRow(const Event &event)
{
    if (event.is<event::Prompt>()) {
        const auto prompt = event.as<event::Prompt>();
        return {{"kind", "prompt"}, {"text", clipped(prompt.text)}, {"images", thumbnails(prompt.images)}};
    }
    if (event.is<event::Assistant>()) {
        const auto answer = event.as<event::Assistant>();
        return {{"kind", "answer"},
                {"html", answerBlocks(answer.text).join(QString())},
                {"reasoning", clipped(answer.reasoning.trimmed())},
                {"remark", answerRemark(answer)}};
    }
    if (event.is<event::Compaction>()) {
        const auto compaction = event.as<event::Compaction>();
        return {{"kind", "compaction"},
                {"text", QString("Context compacted from %1 to %2 tokens")
                             .arg(formatCount(compaction.tokensBefore), formatCount(compaction.tokensAfter))},
                {"explanation", "From here on, the model sees this summary and the last " +
                                    countOf(compaction.keptMessages, "message") + " before it."},
                {"html", answerBlocks(compaction.summary).join(QString())}};
    }
    if (event.is<event::Checked>()) {
        const auto checked = event.as<event::Checked>();
        return {{"kind", "check"},
                {"ok", checked.ok},
                {"command", revealHidden(checked.command.simplified())},
                {"duration", formatDuration(checked.durationMs)},
                {"output", clipped(checked.output)},
                {"tests", revealHidden(checked.testsNote())},
                {"handedBack", checked.handedBack}};
    }
    if (event.is<event::Attempts>()) {
        const auto attempts = event.as<event::Attempts>();
        return {{"kind", "attempts"},
                {"text", clipped(attempts.prompt.text)},
                {"count", countOf(attempts.threads.size(), "attempt")}};
    }
    if (event.is<event::NetworkRequest>()) {
        const auto request = event.as<event::NetworkRequest>();
        return noteRow(
            "globe", Color::Muted,
            QString("Blocked a connection to %1:%2 (%3).")
                .arg(revealHidden(request.host), QString::number(request.port), request.decidedBy));
    }
    if (event.is<event::End>())
        return endRow(event.as<event::End>());
    if (event.is<event::Trim>())
        return noteRow("compact", Color::Muted, event.data["text"].toString());
    const auto notice = event.as<event::Notice>();
    return notice.warning ? noteRow("warning", Color::Warning, notice.forPerson())
                          : noteRow("info", Color::Muted, notice.forPerson());
}

QString decisionText(const Call &call)
{
    QStringList parts;
    if (call.answer && call.answer->decision == Decision::Deny)
        parts.append(call.answer->text.isEmpty() ? "Denied by you" : "Denied by you: " + call.answer->text);
    else if (call.started && !call.started->allowedBy.isEmpty())
        parts.append("Allowed by " + call.started->allowedBy);
    else if (call.started && call.started->changesFiles && call.request.does)
        parts.append("The agent ran it without asking");
    if (call.started && call.started->input)
        parts.append("its input was edited");
    if (call.waitedMs > 0)
        parts.append("waited " + formatDuration(call.waitedMs));
    return parts.join(" · ");
}

QJsonObject codeSection(const QString &code, const QString &language)
{
    return {{"kind", "code"}, {"content", highlightCached(revealHidden(clipped(code)), language)}};
}

QJsonObject inputSection(const Call &call, const QJsonObject &input)
{
    if (!call.request.malformed.isEmpty())
        return codeSection(call.request.malformed, "json");
    const CallShape shape = call.request.shape();
    if (const QJsonValue command = input[shape.kind == CallKind::Command ? shape.subject : "command"];
        command.isString())
        return codeSection(command.toString(), "bash");
    if (shape.kind == CallKind::Plan)
        return {{"kind", "text"}, {"content", clipped(checklistOf(shape, input).join('\n'))}};
    if (shape.kind == CallKind::Question && input[shape.subject].isString())
        return {{"kind", "markdown"},
                {"content", answerBlocks(input[shape.subject].toString()).join(QString())}};
    if (shape.kind == CallKind::Agent || shape.kind == CallKind::Patch)
        return {{"kind", "text"}, {"content", clipped(input[shape.subject].toString())}};
    if (input.value("code").isString())
        return codeSection(input.value("code").toString(), "typescript");
    return codeSection(QString::fromUtf8(indentedJsonText(input)).trimmed(), "json");
}

} // namespace

QString clipped(const QString &text)
{
    constexpr qsizetype maxLength = 40'000;
    if (text.size() <= maxLength)
        return text;
    return headOf(text, maxLength) + "\n… and " + countOf(text.size() - maxLength, "more character");
}

QStringList answerBlocks(const QString &markdown)
{
    return markdownToHtmlBlocks(markdown, highlightCached);
}

Journal *RowRenderer::journal()
{
    if (!m_journal)
        m_journal = Journal::open(m_database).value_or(nullptr);
    return m_journal.get();
}

Event RowRenderer::whole(qint64 id)
{
    return journal() ? journal()->event(id).value_or(Event()) : Event();
}

QList<Call> RowRenderer::helpersCalls(const Call &call)
{
    Timeline timeline;
    if (const QString helper = call.helperThread(); !helper.isEmpty() && journal()) {
        for (const Event &event :
             journal()->events(helper, Journal::Detail::Outline).value_or(QList<Event>()))
            timeline.add(event);
    }
    return timeline.calls();
}

QJsonObject RowRenderer::eventRow(const Event &outline)
{
    const Event event = outline.abridged ? whole(outline.id) : outline;
    return payloadRow(event.id ? event : outline);
}

QJsonObject RowRenderer::callRow(const CallTree &tree)
{
    const Call &call = tree.call;
    const CallSummary summary = summarizeCall(call);
    const StatusLook look = tree.waits ? statusLook(CallStatus::Waiting) : statusLook(call);
    const QJsonObject details = call.result ? call.result->details : QJsonObject();
    const bool countsLines = details["added"].toInt() + details["removed"].toInt() > 0;
    const auto &after = call.snapshotAfter;
    const qint64 files = after ? after->added + after->changed + after->deleted : 0;
    const bool timed = call.startedAt > 0 && call.finishedAt >= call.startedAt;
    const qsizetype calls = call.children.size() + helpersCalls(call).size();
    return {{"kind", "call"},
            {"key", call.request.key},
            {"icon", summary.icon},
            {"verb", summary.verb},
            {"target", summary.target},
            {"label", summary.label},
            {"path", summary.path},
            {"line", summary.line},
            {"status", nameOf(tree.waits ? CallStatus::Waiting : call.status())},
            {"statusWord", look.word},
            {"statusIcon", look.icon},
            {"statusColor", nameOf(look.color)},
            {"duration", timed ? formatDuration(call.finishedAt - call.startedAt) : QString()},
            {"files", files > 0 && countsLines
                          ? lineCounts(details["added"].toInt(), details["removed"].toInt())
                      : files > 0 ? countOf(files, "file")
                                  : QString()},
            {"calls", calls == 0 ? QString() : countOf(calls, "call")},
            {"noSnapshot", call.started ? call.started->noSnapshot : QString()},
            {"details", tree.open ? callDetails(tree) : QJsonValue()}};
}

QJsonObject RowRenderer::wholeInput(const Call &call)
{
    if (call.started && call.started->input)
        return whole(call.startEvent).as<event::CallStarted>().input.value_or(call.input());
    const Event request = whole(call.requestEvent);
    if (request.is<event::NestedCall>())
        return request.as<event::NestedCall>().input;
    const auto calls = request.as<event::Assistant>().toolCalls;
    const auto found = std::ranges::find(calls, call.request.key, &ToolCall::key);
    return found == calls.end() ? call.input() : found->input;
}

QJsonObject RowRenderer::callDetails(const CallTree &tree)
{
    const Call &call = tree.call;
    const auto result = call.result ? whole(call.resultEvent).as<event::ToolResult>() : event::ToolResult();
    const QString diff =
        (call.result || !call.interrupt ? result.details : call.interrupt->preview).value("diff").toString();
    const bool rowSaysAll = result.ok && (call.request.shape().kind == CallKind::Read ||
                                          call.request.shape().kind == CallKind::List);

    QJsonArray sections;
    if (!diff.isEmpty())
        sections.append(
            QJsonObject{{"kind", "diff"}, {"content", revealHidden(clipped(diff).replace("\r\n", "\n"))}});
    else if (!rowSaysAll)
        sections.append(inputSection(call, wholeInput(call)));
    if (!result.output.isEmpty() && diff.isEmpty() &&
        !(result.ok && call.request.shape().kind == CallKind::Plan))
        sections.append(QJsonObject{{"kind", "text"}, {"content", clipped(result.output)}});
    QJsonArray children;
    for (const CallTree &child : tree.children)
        children.append(callRow(child));
    for (const Call &child : helpersCalls(call))
        children.append(callRow({child}));
    return {{"sections", sections},
            {"hasThread", !call.helperThread().isEmpty()},
            {"children", children},
            {"images", thumbnails(result.images)},
            {"decision", decisionText(call)},
            {"hasOutput", call.request.shape().kind == CallKind::Command && call.started.has_value()}};
}

} // namespace paddock
