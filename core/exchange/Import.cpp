#include "core/exchange/Import.h"

#include "base/System.h"
#include "core/config/Config.h"
#include "core/engine/Engine.h"
#include "core/exchange/Atif.h"
#include "core/exchange/Formats.h"
#include "core/exchange/PaddockJson.h"
#include "core/journal/Timeline.h"

#include <QFileInfo>
#include <QJsonDocument>
#include <QTextStream>

namespace paddock {

namespace {

constexpr int maxDamagedLinesReported = 10;
constexpr auto unknownFormat =
    "It is not a conversation that Paddock knows. Paddock imports its own JSON, Claude "
    "Code and Codex sessions, ATIF and SWE-agent trajectories and OpenAI-style messages.";

Result<ImportedConversation> readRecords(const QList<Record> &records,
                                         const QString &messageFormat = "OpenAI-style messages")
{
    if (std::ranges::any_of(records, isCodexRecord, &Record::json))
        return readCodex(records);
    if (std::ranges::any_of(records, isClaudeCodeRecord, &Record::json))
        return readClaudeCode(records);
    if (std::ranges::any_of(records, [](const Record &record) { return record.json["role"].isString(); }))
        return readMessages(messageFormat, records);
    return fail(unknownFormat);
}

Result<ImportedConversation> readDocument(const QJsonValue &document)
{
    if (document["format"] == "paddock")
        return readPaddockExport(document.toObject());
    if (document["schema_version"].toString().startsWith("ATIF", Qt::CaseInsensitive))
        return readAtif(document);
    const bool isTrajectory = document["history"].isArray();
    QList<Record> records;
    const QJsonArray listed =
        document[isTrajectory ? "history" : "messages"].toArray(document.toArray({document}));
    for (const QJsonValue entry : listed)
        records.append({0, entry.toObject()});
    return isTrajectory ? readRecords(records, "SWE-agent") : readRecords(records);
}

Result<ImportedConversation> readLines(const QByteArray &text, const Error &documentError)
{
    QList<Record> records;
    QStringList warnings;
    int damaged = 0;
    int number = 0;
    for (qsizetype start = 0, end = 0; start < text.size(); start = end + 1) {
        end = text.indexOf('\n', start);
        end = end < 0 ? text.size() : end;
        const QByteArray line = text.sliced(start, end - start).trimmed();
        ++number;
        if (const QJsonDocument document = QJsonDocument::fromJson(line); document.isObject())
            records.append({number, document.object()});
        else if (!line.isEmpty() && ++damaged <= maxDamagedLinesReported)
            warnings.append(QString("Left out line %1, which is cut off or not JSON.").arg(number));
    }
    if (damaged > maxDamagedLinesReported)
        warnings.append(QString("Left out %1 more such lines.").arg(damaged - maxDamagedLinesReported));
    Result<ImportedConversation> conversation = readRecords(records);
    if (damaged > (conversation ? records.size() : 0))
        return fail("It is neither JSON nor JSON lines: " + documentError.message + '.');
    if (records.size() > 1 && records.first().json["messages"].isArray())
        return fail(
            "It holds one conversation on each line. Save the line that you want as a file of its own.");
    if (conversation)
        conversation->warnings = warnings + conversation->warnings;
    return conversation;
}

// An export has one event on each line, so all before the cut can be kept.
std::optional<ImportedConversation> readCutOffExport(const QByteArray &text)
{
    if (!text.startsWith(R"({"format":"paddock")"))
        return std::nullopt;
    QByteArray whole = text.left(text.trimmed().lastIndexOf('\n')).trimmed();
    if (whole.endsWith(','))
        whole.chop(1);
    auto conversation = parseJson(whole + "]}").and_then(readDocument);
    if (!conversation)
        return std::nullopt;
    conversation->warnings.prepend("The file is cut off. Left out its last line.");
    return *conversation;
}

// Gives every call a result, withdraws every interrupt and ends the last run.
void closeOpenWork(ImportedConversation &conversation)
{
    Timeline timeline;
    for (const Event &event : std::as_const(conversation.events))
        timeline.add(event);
    QList<Event> &events = conversation.events;
    const auto add = [&events](Event event) {
        event.time = events.last().time;
        events.append(event);
    };
    for (const event::Interrupt &interrupt : timeline.pendingInterrupts())
        add(Event::of(event::Answer{interrupt.id, Decision::Withdraw}));
    // Backwards, so that a script's calls end before it does.
    for (auto call = timeline.calls().rbegin(); call != timeline.calls().rend(); ++call) {
        if (call->result)
            continue;
        const Call *parent = timeline.call(call->parentKey);
        add(Event::of(event::ToolResult{.key = call->request.key,
                                        .call = call->request.id,
                                        .parent = parent ? std::optional(parent->request.id) : std::nullopt,
                                        .name = call->request.name,
                                        .outcome = Outcome::Cancelled,
                                        .output = "The imported file has no result for this call."}));
    }
    if (!timeline.end() || timeline.end()->reason == EndReason::Paused ||
        !timeline.pendingInterrupts().isEmpty())
        add(Event::of(event::End{}));
}

// A log is named within its conversation's folder, and a file must not point the window anywhere else.
void dropForeignLog(Event &event)
{
    QJsonObject details = event.data.value("details").toObject();
    if (details.value("log").toString().contains('/')) {
        details.remove("log");
        event.data["details"] = details;
    }
}

Result<ImportReport> store(Journal &journal, const Settings &settings,
                           const ImportedConversation &conversation)
{
    ImportReport report{.format = conversation.format, .warnings = conversation.warnings};
    Thread thread{
        .id = randomId(), .title = conversation.title, .createdAt = conversation.events.first().time};
    thread.settings = settings;
    const Result<> stored = journal.database().transaction([&] {
        Result<> written = journal.addThread(thread);
        QByteArray previous;
        for (qsizetype place = 0; written && place < conversation.events.size(); ++place) {
            Event event = conversation.events[place];
            dropForeignLog(event);
            const Result<Exchange> exchange = restoreExchange(conversation.exchanges.value(place), previous);
            if (exchange)
                previous = exchange->request;
            else if (conversation.exchanges.contains(place))
                report.warnings.append(exchange.error().message);
            written =
                journal.append(thread.id, event, exchange ? &*exchange : nullptr).map([](const Event &) {});
        }
        return written;
    });
    report.warnings.removeDuplicates();
    return stored.and_then([&] { return journal.thread(thread.id); }).map([&](const Thread &listed) {
        report.thread = listed;
        return report;
    });
}

Result<ImportReport> importOnWorker(const Paths &paths, const QString &path, const Settings &settings)
{
    const QFileInfo file(path);
    if (file.exists() && (!file.isFile() || file.size() > maxImportBytes))
        return fail(QString("Cannot import %1. It must be a regular file of at most %2 MiB.")
                        .arg(path)
                        .arg(maxImportBytes >> 20));
    const Result<QByteArray> bytes = loadFile(path);
    if (!bytes)
        return fail(bytes.error());
    const Result<ImportedConversation> conversation = readConversation(*bytes);
    if (!conversation)
        return fail(QString("Cannot import %1. %2").arg(path, conversation.error().message));
    return Journal::open(paths.database()).and_then([&](const auto &journal) {
        return store(*journal, settings, *conversation);
    });
}

} // namespace

Result<ImportedConversation> readConversation(const QByteArray &bytes)
{
    const QByteArray text = QTextStream(bytes).readAll().toUtf8();
    if (text.trimmed().isEmpty())
        return fail("It is empty.");
    const Result<QJsonValue> document = parseJson(text);
    const auto salvaged = document ? std::nullopt : readCutOffExport(text);
    Result<ImportedConversation> conversation = document   ? readDocument(*document)
                                                : salvaged ? *salvaged
                                                           : readLines(text, document.error());
    if (!conversation)
        return conversation;
    if (conversation->events.isEmpty())
        return fail("It holds no messages.");
    closeOpenWork(*conversation);
    return conversation;
}

Task<Result<ImportReport>> importFile(Engine &engine, QString path, std::optional<Settings> settings)
{
    if (!settings)
        settings = Config::load(engine.paths(), {}, {})
                       .and_then([](const Config &config) { return config.settingsFor({}); })
                       .value_or(Settings());
    const auto report = co_await onWorker(
        [paths = engine.paths(), path, &settings] { return importOnWorker(paths, path, *settings); });
    if (report)
        emit engine.notifier().threadsChanged();
    co_return report;
}

} // namespace paddock
