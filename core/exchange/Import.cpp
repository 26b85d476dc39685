#include "core/exchange/Import.h"

#include "core/config/Config.h"
#include "core/engine/Engine.h"
#include "core/exchange/Formats.h"
#include "core/exchange/ImportWriter.h"
#include "core/text/Text.h"

#include <QBuffer>
#include <QFileInfo>
#include <QTemporaryFile>
#include <QTextStream>

namespace paddock {

namespace {

constexpr int maxDamagedLinesReported = 10;
constexpr qint64 firstLineBytes = 4096;
constexpr std::chrono::seconds timeBetweenReports{1};
constexpr auto unknownFormat =
    "It is not a conversation that Paddock knows. Paddock imports its own JSON, Claude "
    "Code and Codex sessions, ATIF and SWE-agent trajectories and OpenAI-style messages.";

// Gives every call a result, withdraws every interrupt and ends the last run.
class OpenWork {
public:
    void add(const Event &event)
    {
        m_time = event.time;
        ++m_events;
        const auto open = [&](const QString &key, const QString &id, const QString &name,
                              const QString &parent) {
            m_ids.insert(key, id);
            m_calls.insert(key,
                           {m_ids.size(),
                            {.key = key,
                             .call = id,
                             .parent = parent.isEmpty() ? std::nullopt : std::optional(m_ids.value(parent)),
                             .name = name}});
        };
        if (event.is<event::Assistant>()) {
            for (const ToolCall &call : event.as<event::Assistant>().toolCalls)
                open(call.key, call.id, call.name, {});
        } else if (event.is<event::NestedCall>()) {
            const auto call = event.as<event::NestedCall>();
            open(call.key,
                 call.id.value_or(m_ids.value(call.parentKey) + call.key.mid(call.parentKey.size())),
                 call.name, call.parentKey);
        } else if (event.is<event::ToolResult>()) {
            m_calls.remove(event.data["key"].toString());
        } else if (event.is<event::Interrupt>()) {
            m_interrupts.append(event.data["id"].toString());
        } else if (event.is<event::Answer>()) {
            m_interrupts.removeOne(event.data["interrupt"].toString());
        }
        if (event.is<event::End>() || event.is<event::Prompt>() || event.is<event::Assistant>() ||
            event.is<event::CallStarted>() || event.is<event::Checked>())
            m_hasEnded = event.is<event::End>() && event.data["reason"] != "paused";
    }

    bool isEmpty() const { return m_events == 0; }

    void close(const EventSink &sink) const
    {
        const auto add = [&](Event event) {
            event.time = m_time;
            sink(event, {});
        };
        for (const QString &id : m_interrupts)
            add(Event::of(event::Answer{id, Decision::Withdraw}));
        // Backwards, so that a script's calls end before it does.
        auto calls = m_calls.values();
        std::ranges::sort(calls, std::greater(), [](const auto &call) { return call.first; });
        for (auto &[place, result] : calls) {
            result.outcome = Outcome::Cancelled;
            result.output = "The imported file has no result for this call.";
            add(Event::of(result));
        }
        if (!m_hasEnded || !m_interrupts.isEmpty())
            add(Event::of(event::End{}));
    }

private:
    QHash<QString, QString> m_ids; // by key
    QHash<QString, std::pair<qsizetype, event::ToolResult>> m_calls;
    QStringList m_interrupts;
    bool m_hasEnded = false;
    qint64 m_time = 0;
    qint64 m_events = 0;
};

Result<ImportedConversation> readRecords(RecordFile &file, const EventSink &sink,
                                         const QString &messageFormat)
{
    qsizetype records = 0;
    qsizetype conversations = 0;
    bool isCodex = false;
    bool isClaudeCode = false;
    bool hasRoles = false;
    file.forEach([&](const Record &record) {
        ++records;
        conversations += record.json["messages"].isArray() ? 1 : 0;
        isCodex |= isCodexRecord(record.json);
        isClaudeCode |= isClaudeCodeRecord(record.json);
        hasRoles |= record.json["role"].isString();
    });
    const bool isKnown = isCodex || isClaudeCode || hasRoles;
    if (!file.frame() && file.damagedLines().size() > (isKnown ? records : 0))
        return fail("It is neither JSON nor JSON lines: " + file.frame().error().message + '.');
    if (!isKnown)
        return fail(
            conversations > 1
                ? "It holds one conversation on each line. Save the line that you want as a file of its own."
                : unknownFormat);
    return isCodex        ? readCodex(file, sink)
           : isClaudeCode ? readClaudeCode(file, sink)
                          : readMessages(messageFormat, file, sink);
}

Result<ImportedConversation> readAny(RecordFile &file, const QByteArray &firstLine, const EventSink &sink)
{
    // An export has one event on each line, so all before a cut can be kept.
    const bool isCutOff = !file.frame() && firstLine.startsWith(R"({"format":"paddock")");
    const QJsonValue frame = (isCutOff ? parseJson(firstLine + "]}") : file.frame()).value_or(QJsonValue());
    if (frame["format"] == "paddock")
        return readPaddockExport(frame, file, sink).map([&](ImportedConversation read) {
            if (isCutOff)
                read.warnings.prepend("The file is cut off. Left out its last line.");
            return read;
        });
    if (frame["schema_version"].toString().startsWith("ATIF", Qt::CaseInsensitive) ||
        (frame["agent"].isObject() && frame["steps"].isArray()))
        return readAtif(file, sink);
    const bool isTrajectory = frame["history"].isArray();
    if (!file.frame())
        file.chooseLines();
    else if (isTrajectory || frame["messages"].isArray() || frame.isArray())
        file.chooseList(isTrajectory ? "history" : frame.isArray() ? "" : "messages");
    else
        file.chooseWhole();
    return readRecords(file, sink, isTrajectory ? "SWE-agent" : "OpenAI-style messages");
}

// `progress` also hears of the passes that only look, as 0.
Result<ImportedConversation> readDevice(QIODevice &device, const EventSink &sink,
                                        const RecordFile::Progress &progress)
{
    QTemporaryFile converted;
    if (encodingOf(device.peek(4)) != QStringConverter::Utf8 && converted.open()) {
        for (QTextStream text(&device); !text.atEnd();)
            converted.write(text.readLine().toUtf8() + '\n');
        converted.seek(0);
    }
    QIODevice &source = converted.isOpen() ? converted : device;
    const QByteArray firstLine = QString::fromUtf8(source.peek(firstLineBytes)).section('\n', 0, 0).toUtf8();
    RecordFile file(source);
    if (file.isBlank())
        return fail("It is empty.");
    OpenWork work;
    file.progress = [&](double share) { return !progress || progress(work.isEmpty() ? 0 : share); };
    Result<ImportedConversation> read =
        readAny(file, firstLine, [&](const Event &event, const QJsonObject &exchange) {
            work.add(event);
            sink(event, exchange);
        });
    if (!read || work.isEmpty())
        return read ? fail("It holds no messages.") : read;
    work.close(sink);
    QStringList warnings;
    const QList<int> &damaged = file.damagedLines();
    for (const int line : damaged.mid(0, maxDamagedLinesReported))
        warnings.append(QString("Left out line %1, which is cut off or not JSON.").arg(line));
    if (damaged.size() > maxDamagedLinesReported)
        warnings.append(
            QString("Left out %1 more such lines.").arg(damaged.size() - maxDamagedLinesReported));
    read->warnings = warnings + read->warnings;
    return read;
}

Result<ImportReport> importOnWorker(const Paths &paths, const QString &path, const Settings &settings,
                                    const ImportWatch &watch)
{
    if (const QFileInfo info(path); info.exists() && (!info.isFile() || info.size() > maxImportBytes))
        return fail(QString("Cannot import %1. It must be a regular file of at most %2 GiB.")
                        .arg(path)
                        .arg(maxImportBytes >> 30));
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        return fail(QString("Cannot read %1: %2.").arg(path, file.errorString()),
                    file.exists() ? Error::Kind::Failed : Error::Kind::NotFound);
    const auto journal = Journal::open(paths.database());
    if (!journal)
        return fail(journal.error());
    ImportWriter writer(**journal, settings);
    QDeadlineTimer nextReport(timeBetweenReports);
    const auto read = readDevice(file, std::bind_front(&ImportWriter::add, &writer), [&](double share) {
        if (watch.progress && nextReport.hasExpired()) {
            nextReport.setRemainingTime(timeBetweenReports);
            watch.progress(int(share * 100));
        }
        return writer.state() && !watch.cancel.stop_requested();
    });
    const Result<Thread> thread = watch.cancel.stop_requested() ? cancelled()
                                  : read
                                      ? writer.finish(read->title)
                                      : fail(QString("Cannot import %1. %2").arg(path, read.error().message));
    if (!thread)
        writer.discard();
    return thread.map([&](const Thread &stored) {
        return ImportReport{stored, read->format, read->warnings + writer.warnings};
    });
}

} // namespace

Result<ImportedConversation> readConversation(QByteArray bytes)
{
    QBuffer buffer(&bytes);
    buffer.open(QIODevice::ReadOnly);
    QList<Event> events;
    return readDevice(buffer, [&](const Event &event, const QJsonObject &) { events.append(event); }, {})
        .map([&](ImportedConversation read) {
            read.events = events;
            return read;
        });
}

Task<Result<ImportReport>> importFile(Engine &engine, QString path, ImportWatch watch,
                                      std::optional<Settings> settings)
{
    if (!settings)
        settings = Config::load(engine.paths(), {}, {})
                       .and_then([](const Config &config) { return config.settingsFor({}); })
                       .value_or(Settings());
    const auto report = co_await onWorker(
        [&, paths = engine.paths()] { return importOnWorker(paths, path, *settings, watch); });
    if (report)
        emit engine.notifier().threadsChanged();
    co_return report;
}

} // namespace paddock
