#include "core/config/OutsideAgents.h"
#include "core/journal/Journal.h"
#include "ui/inspector/ContextUse.h"
#include "ui/inspector/Report.h"
#include "ui/theme/CallSummary.h"

namespace paddock {
namespace {

constexpr qint64 charactersPerToken = 4;

QByteArray formattedBody(const QByteArray &body)
{
    return parseJson(body).map(indentedJsonText).value_or(body);
}

QString dollarsOrUnknown(std::optional<double> cost)
{
    return cost ? QString("$%1").arg(*cost, 0, 'f', 4) : QObject::tr("unknown for this model");
}

void addUsageFacts(Report &report, const event::Assistant &step)
{
    if (!step.usage)
        return addFact(report, QObject::tr("Tokens"), QObject::tr("not reported"));
    addFact(report, QObject::tr("Tokens"),
            QObject::tr("%L1 in, %L2 out").arg(step.usage->input).arg(step.usage->output));
    QString cache = step.cacheReadTokens == 0
                        ? QObject::tr("no hits")
                        : QObject::tr("%L1 read (%2%)")
                              .arg(step.cacheReadTokens)
                              .arg(100 * step.cacheReadTokens / std::max<qint64>(1, step.usage->input));
    if (step.cacheWriteTokens > 0)
        cache += QObject::tr(", %L1 written").arg(step.cacheWriteTokens);
    addFact(report, QObject::tr("Cache"), cache);
    if (step.cost != 0 || !outsideAgentOf({.provider = step.provider})) // such an agent gives only sums
        addFact(report, QObject::tr("Cost"), dollarsOrUnknown(step.cost));
}

// Providers count only the whole, so each part gets its share by length.
void addContextShares(Report &report, const QByteArray &request, const std::optional<Usage> &usage)
{
    const ContextUse use = measureContext(parseJson(request).value_or(QJsonValue()).toObject());
    if (use.total() == 0)
        return;
    const qint64 tokens = usage && usage->input > 0 ? usage->input : use.total() / charactersPerToken;
    report.sharesTitle = QObject::tr("What fills the context (estimated tokens)");
    report.shares = {{QObject::tr("Prompt"), use.prompt, Color::Model},
                     {QObject::tr("Tools"), use.tools, Color::Warning},
                     {QObject::tr("History"), use.history, Color::Accent},
                     {QObject::tr("Results"), use.results, Color::Success}};
    report.shares.removeIf([](const Share &share) { return share.amount == 0; });
    for (Share &share : report.shares)
        share.label +=
            ' ' + formatCount(qRound64(double(tokens) * double(share.amount) / double(use.total())));
}

Result<> addExchange(Report &report, Journal &journal, const Event &event, qint64 previous)
{
    const Result<Exchange> exchange = journal.exchange(event.id);
    if (!exchange && exchange.error().kind != Error::Kind::NotFound)
        return fail(exchange.error());
    if (!exchange || exchange->request.isEmpty()) {
        report.input = {
            .title = QObject::tr("Request"),
            .placeholder = QObject::tr(
                "No request is stored: this step was imported, or its agent made none through Paddock.")};
        return success();
    }
    const QByteArray request = formattedBody(exchange->request);
    report.input = {QObject::tr("Request"), request, "json", exchange->request};
    if (event.is<event::Spending>())
        report.output = {QObject::tr("Response"), formattedBody(exchange->response), "json"};
    report.output.raw = exchange->response;
    addContextShares(report, exchange->request, fromJson<std::optional<Usage>>(event.data["usage"]));

    const Result<Exchange> before = journal.exchange(previous);
    report.diffPlaceholder = before ? QObject::tr("This request is the same as the one before.")
                                    : QObject::tr("There is no earlier request to compare with.");
    if (before && before->request != exchange->request)
        report.diff = {{.path = "request.json", .text = diffText(formattedBody(before->request), request)}};
    return success();
}

Report reportOnResponse(const Event &event)
{
    const auto step = event.as<event::Assistant>();
    Report report;
    addFact(report, QObject::tr("Error"), step.error);
    addUsageFacts(report, step);
    addFact(report, QObject::tr("Took"),
            step.startedAt > 0 ? formatDuration(timesOf(event).model) : QString());
    addFact(report, QObject::tr("Model"), step.model);
    addFact(report, QObject::tr("Finish"), nameOf(step.finish));
    addFact(report, QObject::tr("Protocol"), step.provider);
    addFact(report, QObject::tr("Server"), step.baseUrl);
    addFact(report, QObject::tr("Hook changed"),
            step.overrides.isEmpty() ? QString() : jsonText(step.overrides));

    QStringList parts{step.reasoning.isEmpty() ? QString()
                                               : "> " + step.reasoning.trimmed().replace('\n', "\n> "),
                      step.text};
    for (const ToolCall &call : step.toolCalls)
        parts << "→ " + call.name + ' ' + (call.malformed.isEmpty() ? jsonText(call.input) : call.malformed);
    parts.removeAll(QString());
    report.output = {.title = QObject::tr("Response"),
                     .text = parts.join("\n\n"),
                     .placeholder = QObject::tr("The response is empty.")};
    return report;
}

Report reportOnCompaction(const event::Compaction &compaction)
{
    Report report{.output = {QObject::tr("Summary"), compaction.summary, "markdown"}};
    addFact(report, QObject::tr("Tokens"),
            QObject::tr("%L1 before, %L2 after").arg(compaction.tokensBefore).arg(compaction.tokensAfter));
    addFact(report, QObject::tr("Kept whole"), countOf(compaction.keptMessages, "message"));
    addFact(report, QObject::tr("Cost"), dollarsOrUnknown(compaction.cost));
    return report;
}

} // namespace

Result<Report> reportOnStep(Journal &journal, qint64 event, qint64 previous)
{
    const Result<Event> stored = journal.event(event);
    if (!stored)
        return fail(stored.error());
    if (stored->is<event::Prompt>()) {
        const auto prompt = stored->as<event::Prompt>();
        Report report{.image = firstImage(prompt.images),
                      .input = {QObject::tr("Text"), prompt.text, "markdown"}};
        addFact(report, QObject::tr("Sent"), formatClock(stored->time));
        addFact(report, QObject::tr("Text"), prompt.text);
        return report;
    }
    Report report = stored->is<event::Compaction>() ? reportOnCompaction(stored->as<event::Compaction>())
                                                    : reportOnResponse(*stored);
    addFact(report, QObject::tr("Ended"), formatClock(stored->time));
    return addExchange(report, journal, *stored, previous).map([&] { return report; });
}

} // namespace paddock
