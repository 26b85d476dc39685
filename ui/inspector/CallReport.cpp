#include "core/journal/Journal.h"
#include "ui/inspector/Report.h"
#include "ui/theme/CallSummary.h"

namespace paddock {
namespace {

// The outline has long texts cut short.
Result<Call> wholeCall(Journal &journal, Call call)
{
    for (const qint64 id : {call.requestEvent, call.startEvent, call.resultEvent}) {
        if (id == 0)
            continue;
        const Result<Event> stored = journal.event(id);
        if (!stored)
            return fail(stored.error());
        if (stored->is<event::NestedCall>()) {
            call.request.input = stored->as<event::NestedCall>().input;
        } else if (stored->is<event::CallStarted>() && call.started) {
            call.started = stored->as<event::CallStarted>();
        } else if (stored->is<event::ToolResult>()) {
            call.result = stored->as<event::ToolResult>();
        } else if (stored->is<event::Assistant>()) {
            for (const ToolCall &request : stored->as<event::Assistant>().toolCalls)
                call.request = request.key == call.request.key ? request : call.request;
        }
    }
    return call;
}

void addDecision(Report &report, const Call &call)
{
    if (call.started)
        addFact(report, QObject::tr("Allowed by"), call.started->allowedBy);
    if (call.answer && call.answer->decision == Decision::Deny)
        addFact(report, QObject::tr("Denied by"),
                call.answer->text.isEmpty() ? QObject::tr("you")
                                            : QObject::tr("you: %1").arg(call.answer->text));
    else if (call.status() == CallStatus::Denied)
        addFact(report, QObject::tr("Denied"), call.result->output);
    if (call.answer && call.answer->decision == Decision::Reply)
        addFact(report, QObject::tr("Answered by"), QObject::tr("you"));
    if (call.interrupt)
        addFact(report, QObject::tr("Asked because"), call.interrupt->reason);
    if (call.answer && call.answer->always)
        addFact(report, QObject::tr("Now allowed"),
                fromJson<QStringList>(call.interrupt->preview["rules"]).join(", "));
    if (call.input() != call.request.input)
        addFact(report, QObject::tr("Input"),
                call.answer && call.answer->input ? QObject::tr("edited by you")
                                                  : QObject::tr("changed by a hook"));
}

// A command, script or file is shown as such, with the other fields above it.
ReportText inputOf(const Call &call)
{
    QJsonObject input = call.input();
    ReportText shown{.title = QObject::tr("Input"), .text = indentedJsonText(input), .language = "json"};
    shown.raw = input == call.request.input
                    ? shown.text
                    : indentedJsonText(QJsonObject{{"asked", call.request.input}, {"used", input}});
    if (!call.request.malformed.isEmpty())
        return {.title = shown.title,
                .text = call.request.malformed,
                .caption = QObject::tr("The model sent this, which is not a JSON object.")};

    const std::array<std::pair<QString, QString>, 3> bodies{
        {{"command", "bash"}, {"code", "typescript"}, {"content", input.value("path").toString()}}};
    for (const auto &[key, language] : bodies) {
        if (!input.value(key).isString())
            continue;
        shown.text = input.take(key).toString();
        shown.language = language;
        QStringList others;
        for (const QString &other : input.keys())
            others << other + ": " + jsonText(input.value(other));
        shown.caption = others.join("   ");
        break;
    }
    return shown;
}

ReportText resultOf(const Call &call)
{
    ReportText shown{.title = QObject::tr("Result"), .placeholder = QObject::tr("There is no result yet.")};
    if (!call.result)
        return shown;
    QJsonObject stored = toJson(*call.result);
    stored.remove("images");
    shown.text = call.result->output;
    shown.raw = indentedJsonText(stored);
    shown.placeholder = QObject::tr("The result is empty.");
    if (shown.text.isEmpty() && !call.result->value.isNull()) {
        shown.text = indentedJsonText(call.result->value);
        shown.language = "json";
    }
    return shown;
}

} // namespace

Result<Report> reportOnCall(Journal &journal, const Call &outline)
{
    const Result<Call> call = wholeCall(journal, outline);
    if (!call)
        return fail(call.error());
    Report report{.shares = sharesOf(timesOf(*call)), .input = inputOf(*call), .output = resultOf(*call)};
    addFact(report, QObject::tr("Status"), statusLook(*call).word);
    addFact(report, QObject::tr("Purpose"), summarizeCall(*call).label);
    addDecision(report, *call);
    if (call->snapshotAfter)
        addFact(report, QObject::tr("Files"), filesInWords(*call->snapshotAfter));
    if (call->started)
        addFact(report, QObject::tr("No snapshot"), call->started->noSnapshot);
    addFact(report, QObject::tr("Calls made"),
            call->children.isEmpty() ? QString() : QString::number(call->children.size()));
    addFact(report, QObject::tr("Started"), formatClock(call->startedAt));
    addFact(report, QObject::tr("Tool"), call->request.name);
    addFact(report, QObject::tr("Call id"), call->request.id);

    report.diffPlaceholder = call->result ? QObject::tr("No changes to files were recorded.")
                                          : QObject::tr("Changes appear when the call has run.");
    const QJsonObject known =
        call->result ? call->result->details : call->interrupt.value_or(event::Interrupt()).preview;
    report.diff = parseUnifiedDiff(known["diff"].toString().toUtf8());
    if (call->result)
        report.image = firstImage(call->result->images);
    return report;
}

} // namespace paddock
