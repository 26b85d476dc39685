#include "app/cli/Transcript.h"

#include "app/cli/Output.h"
#include "core/exchange/CallTarget.h"

namespace paddock::cli {

namespace {

QString indented(const QString &text, const QString &margin = "    ")
{
    QString body = text;
    while (body.endsWith('\n'))
        body.chop(1);
    return margin + body.replace('\n', '\n' + margin);
}

QString excerpt(const QString &text)
{
    constexpr int linesAtEachEnd = 5;
    QStringList lines = text.trimmed().split('\n');
    if (const qsizetype hidden = lines.size() - 2 * linesAtEachEnd; hidden > 1)
        lines = lines.first(linesAtEachEnd) + QStringList{QString("… %1 more lines").arg(hidden)} +
                lines.last(linesAtEachEnd);
    std::ranges::transform(lines, lines.begin(), shortLine);
    return lines.join('\n');
}

QString endText(const event::End &end)
{
    return end.reason == EndReason::Error ? "Failed: " + end.message : end.message;
}

} // namespace

QString describe(const event::Interrupt &interrupt)
{
    QStringList lines;
    QJsonObject rest = interrupt.input;
    if (interrupt.kind == InterruptKind::Network) {
        lines << "Connect to " + interrupt.hosts().join(" and ") + '?';
        rest = {};
    } else if (interrupt.kind == InterruptKind::Question && rest.value("question").isString()) {
        lines << rest.take("question").toString();
        for (const QJsonValue choice : rest.take("choices").toArray())
            lines << "  - " + choice.toString();
    } else if (interrupt.kind == InterruptKind::Question) {
        lines << interrupt.name + " needs you to supply its result.";
    } else if (interrupt.isForHeldChanges()) {
        lines << "A command's changes need approval:";
    } else {
        const QString folder = interrupt.preview["folder"].toString();
        lines << interrupt.name +
                     (interrupt.kind == InterruptKind::Approval ? " needs approval"
                                                                : " has an unknown outcome") +
                     (folder.isEmpty() ? ":" : ", in " + folder + ':');
    }

    if (!interrupt.name.startsWith("mcp__")) // there it is an argument like any other
        rest.remove("label");
    if (const QString diff = interrupt.preview["diff"].toString(); !diff.isEmpty()) {
        lines << indented(diff);
    } else {
        if (rest.value("command").isString())
            lines << indented(rest.take("command").toString());
        if (!rest.isEmpty())
            lines << indented(indentedJsonText(rest));
    }
    for (const FileChange &change : fromJson<QList<FileChange>>(interrupt.preview["changes"]))
        lines << "  " + change.change + ' ' + change.path;
    if (!interrupt.reason.isEmpty())
        lines << "  " + interrupt.reason;
    return withInvisiblesShown(lines.join('\n'));
}

void Transcript::begin(const Thread &thread)
{
    if (m_json)
        printJson(jsonLine(thread));
    else
        printLine("Thread " + thread.id +
                  (thread.settings.workspace.isEmpty() ? QString() : " in " + thread.settings.workspace));
}

void Transcript::stream(const QString &text)
{
    if (m_json || text.isEmpty())
        return;
    printText(m_streamed.isEmpty() ? '\n' + text : text);
    m_streamed += text;
}

void Transcript::endStreamedLine()
{
    if (!m_streamed.isEmpty() && !m_streamed.endsWith('\n'))
        printText("\n");
    m_streamed.clear();
}

void Transcript::add(const Event &event)
{
    if (event.is<event::Interrupt>())
        m_printedInterrupts.insert(event.data["id"].toString());
    if (m_json)
        return printJson(jsonLine(event));

    if (event.is<event::Assistant>())
        m_timeline.forgetSettledCalls();
    m_timeline.add(event);
    if (event.is<event::Prompt>()) {
        printLine('\n' + indented(event.data["text"].toString(), "> "));
    } else if (event.is<event::Assistant>()) {
        addAssistant(event.as<event::Assistant>());
    } else if (event.is<event::ToolResult>()) {
        addResult(event.as<event::ToolResult>());
    } else if (event.is<event::Interrupt>()) {
        const auto interrupt = event.as<event::Interrupt>();
        printLine("\n? [" + interrupt.id + "] " + describe(interrupt));
    } else if (event.is<event::Checked>()) {
        const auto checked = event.as<event::Checked>();
        printLine((QString("\n! The check %1: %2\n").arg(checked.ok ? "passed" : "failed", checked.command) +
                   (checked.ok ? QString() : indented(excerpt(checked.output)) + '\n') + checked.testsNote())
                      .trimmed());
    } else if (event.is<event::Attempts>()) {
        printLine("! Attempted in the forks " + event.as<event::Attempts>().threads.join(", "));
    } else if (event.is<event::Notice>()) {
        printLine("! " + event.as<event::Notice>().forPerson());
    } else if (event.is<event::Trim>() && !event.data["text"].toString().isEmpty()) {
        printLine("! " + event.data["text"].toString());
    } else if (event.is<event::Compaction>()) {
        printLine("! The history so far was summarised to fit the model's context.");
    } else if (const QString text = event.is<event::End>() ? endText(event.as<event::End>()) : QString();
               !text.isEmpty()) {
        printLine('\n' + text);
    }
}

void Transcript::addAssistant(const event::Assistant &response)
{
    if (m_streamed.isEmpty())
        stream(response.text);
    endStreamedLine();
    if (!response.error.isEmpty())
        printLine("! " + response.error);
    for (const ToolCall &call : response.toolCalls)
        printLine(("• " + call.name + ' ' + callTarget(call.input)).trimmed());
}

void Transcript::addResult(const event::ToolResult &result)
{
    const Call *call = m_timeline.call(result.key);
    // With several calls in a step, or after a resume, a result has to say whose it is.
    const bool named = !call || result.parent || m_timeline.stepCalls().size() > 1 || call->interrupt;
    const bool quiet = result.ok && QList{CallKind::Read, CallKind::List, CallKind::Skill}.contains(
                                        (call ? call->request.shape() : CallShape::ofTool(result.name)).kind);
    if (quiet && !result.parent)
        return;
    if (named)
        printLine("  ↳ " + (result.name + ' ' + (call ? callTarget(call->input()) : QString())).trimmed());
    if (!quiet)
        printLine(indented((result.ok ? QString() : nameOf(result.outcome) + ": ") + excerpt(result.output)));
}

void Transcript::addPending(const QList<event::Interrupt> &pending)
{
    for (const event::Interrupt &interrupt : pending) {
        if (!m_printedInterrupts.contains(interrupt.id))
            add(Event::of(interrupt));
    }
}

} // namespace paddock::cli
