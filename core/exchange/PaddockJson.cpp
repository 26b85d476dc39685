#include "core/exchange/PaddockJson.h"

#include "core/exchange/Formats.h"
#include "core/journal/Exchanges.h"

namespace paddock {

namespace {

constexpr int formatVersion = 1;
constexpr int maxCallDepth = 16;

QJsonObject exportedExchange(const Exchange &exchange, const Secrets &secrets, QByteArray &previousRequest)
{
    const QByteArray request = secrets.scrub(exchange.request);
    const qsizetype shared =
        std::ranges::mismatch(request, std::as_const(previousRequest)).in1 - request.begin();
    previousRequest = request;
    return {{"sharedPrefix", shared},
            {"request", toJsonValue(request.sliced(shared))},
            {"response", toJsonValue(secrets.scrub(exchange.response))}};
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

// Keeps out what the journal could not have written, since views rely on it.
class EventCheck {
public:
    bool accepts(const Event &event)
    {
        using namespace event;
        static const QStringList otherTypes{
            Prompt::type,     ScriptStarted::type, ScriptData::type, CallStarted::type,
            ToolResult::type, Interrupt::type,     Answer::type,     NetworkRequest::type,
            Snapshot::type,   Compaction::type,    Notice::type,     End::type,
            Trim::type,       Spending::type,      Checked::type,    Attempts::type};
        if (event.is<NestedCall>()) {
            const auto call = event.as<NestedCall>();
            return m_depths.contains(call.parentKey) && addCall(call.key, m_depths.value(call.parentKey) + 1);
        }
        if (event.is<Assistant>())
            return std::ranges::all_of(event.as<Assistant>().toolCalls,
                                       [this](const ToolCall &call) { return addCall(call.key, 0); });
        return otherTypes.contains(event.type);
    }

private:
    bool addCall(const QString &key, int depth)
    {
        if (key.isEmpty() || m_depths.contains(key) || depth > maxCallDepth)
            return false;
        m_depths.insert(key, depth);
        return true;
    }

    QHash<QString, int> m_depths;
};

} // namespace

Result<> exportJson(Journal &journal, const Thread &thread, const Secrets &secrets, const ByteSink &write)
{
    const QJsonObject head{{"format", "paddock"}, {"version", formatVersion}, {"title", thread.title}};
    write(jsonText(head).chopped(1) + ",\"events\":[");
    QByteArray previousRequest;
    const char *separator = "\n";
    ExchangeReader reader(journal.database());
    Result<> sound;
    const auto walked = journal.walk(thread.head, 0, Journal::Detail::Whole, [&](const Event &event) {
        QJsonObject line{
            {"type", event.type}, {"time", event.time}, {"data", secrets.scrub(QJsonValue(event.data))}};
        if (event.isModelRequest()) {
            const Result<> read = reader.read(event.id);
            if (read)
                line["exchange"] = exportedExchange(reader.exchange(), secrets, previousRequest);
            else if (read.error().kind != Error::Kind::NotFound)
                sound = read;
        }
        if (sound)
            write(std::exchange(separator, ",\n") + jsonText(line));
    });
    return walked.and_then([&](bool) { return sound; }).map([&] { write("\n]}\n"); });
}

Result<Exchange> restoreExchange(const QJsonObject &exported, const QByteArray &previousRequest)
{
    const qint64 prefix = exported["sharedPrefix"].toInteger(-1);
    if (prefix < 0 || prefix > previousRequest.size())
        return fail("Left out stored requests that are damaged.");
    return Exchange{previousRequest.first(prefix) + fromJson<QByteArray>(exported["request"]),
                    fromJson<QByteArray>(exported["response"])};
}

Result<ImportedConversation> readPaddockExport(const QJsonValue &frame, RecordFile &events,
                                               const EventSink &sink)
{
    if (frame["version"].toInt() > formatVersion)
        return fail("A newer version of Paddock exported it. Update Paddock to import it.");
    ConversationBuilder leftOut("Paddock", {});
    leftOut.setTitle(frame["title"].toString());
    EventCheck check;
    events.chooseList("events");
    events.forEach([&](const Record &record) {
        const QJsonObject &entry = record.json;
        Event event{.time = std::clamp<qint64>(entry["time"].toInteger(), 0, qint64(1) << 45),
                    .type = entry["type"].toString(),
                    .data = entry["data"].toObject()};
        dropForeignLog(event);
        if (check.accepts(event))
            sink(event, entry["exchange"].toObject());
        else
            leftOut.skip(QString("unknown or damaged events of type \"%1\"").arg(event.type));
    });
    return leftOut.finish();
}

} // namespace paddock
