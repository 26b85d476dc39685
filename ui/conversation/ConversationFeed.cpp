#include "ui/conversation/ConversationFeed.h"

#include "base/Log.h"
#include "ui/theme/CallSummary.h"
#include "ui/workbench/Workbench.h"
#include <QLocale>
#include <QRegularExpression>

namespace paddock {

namespace {

constexpr std::chrono::milliseconds updateInterval{40};
// New rows that are rendered unasked, since the page most likely shows them.
constexpr qsizetype eagerRows = 24;

QString activityText(const Activity &activity, bool streaming)
{
    switch (activity.kind) {
    case Activity::Kind::Model:
        return streaming ? QString() : "Waiting for the model";
    case Activity::Kind::Compacting:
        return "Compacting the context";
    case Activity::Kind::Snapshot:
        return activity.text + (activity.done > 0 ? ": " + countOf(activity.done, "file") : QString());
    case Activity::Kind::Call:
        return {};
    default:
        return activity.text;
    }
}

QJsonValue growingCall(const Activity &activity)
{
    if (activity.kind != Activity::Kind::Call)
        return {};
    const CallSummary summary = summarizeCall(activity.text, CallShape::ofTool(activity.text), {});
    return QJsonObject{{"icon", summary.icon},
                       {"verb", summary.verb},
                       {"target", revealHidden(activity.path)},
                       {"size", QLocale().formattedDataSize(activity.done, 1, QLocale::DataSizeSIFormat)}};
}

// As a terminal would have left them, roughly.
QString lastLinesOf(const QByteArray &output)
{
    constexpr int lines = 6;
    static const QRegularExpression unseen(
        R"(\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*\a?)?|(?m)^.*\r(?=[^\r\n])|\r)");
    return revealHidden(QString::fromUtf8(output).remove(unseen).trimmed().section('\n', -lines));
}

} // namespace

struct ConversationFeed::Batch {
    int generation = 0;
    QJsonObject update;
    QMap<int, Event> events;
    QMap<int, CallTree> calls;
    Stream stream;
    QStringList blocks;
};

ConversationFeed::ConversationFeed(Workbench &workbench, QObject *parent)
    : QObject(parent), m_workbench(workbench)
{
    m_timer.setSingleShot(true);
    m_timer.callOnTimeout(this, &ConversationFeed::flush);
    connect(&workbench, &Workbench::threadOpened, this, &ConversationFeed::reload);
    connect(&workbench, &Workbench::eventAdded, this, [this](const Event &event) {
        m_rows.add(m_workbench.events().last());
        if (event.is<event::ToolResult>() || event.is<event::Checked>() || event.is<event::End>())
            m_output.clear();
        m_promptJustSent = m_promptJustSent || event.is<event::Prompt>();
        schedule();
    });
    connect(&workbench, &Workbench::callsChanged, this, [this](const QStringList &keys) {
        for (const QString &key : keys)
            invalidateCall(key);
    });
    connect(&workbench, &Workbench::threadChanged, this, [this] {
        m_promptJustSent = false;
        schedule();
    });
    connect(&workbench, &Workbench::selectionChanged, this, &ConversationFeed::revealSelection);
    connect(&workbench, &Workbench::activityChanged, this, &ConversationFeed::schedule);
    connect(&workbench, &Workbench::queueChanged, this, &ConversationFeed::schedule);
    connect(&workbench, &Workbench::outputStreamed, this,
            [this](const QString &, OutputStream, const QByteArray &bytes) {
                constexpr qsizetype keptBytes = 2000;
                m_output = (m_output + bytes.right(keptBytes)).right(keptBytes);
                schedule();
            });
    connectStreams();
}

// Other threads stream too, and may be opened in the middle of a response.
void ConversationFeed::connectStreams()
{
    const Notifier *core = m_workbench.core().notifier();
    connect(core, &Notifier::textStreamed, this,
            [this](const QString &thread, const QString &text, const QString &reasoning) {
                Stream &stream = m_streams[thread];
                stream.text += text;
                stream.reasoning += reasoning;
                if (thread == m_workbench.currentThread().id)
                    schedule();
            });
    connect(core, &Notifier::eventAdded, this, [this](const QString &thread, const Event &event) {
        if (event.is<event::Assistant>() || event.is<event::End>())
            m_streams.remove(thread);
        const Timeline &timeline = m_workbench.timeline();
        for (const QString &key :
             thread == m_workbench.currentThread().id ? QStringList() : timeline.stepCalls()) {
            if (timeline.call(key)->helperThread() == thread) {
                invalidateCall(key);
                schedule();
            }
        }
    });
}

void ConversationFeed::reload()
{
    m_rows = {};
    for (const Event &event : m_workbench.events())
        m_rows.add(event);
    m_openCalls.clear();
    m_output.clear();
    m_following = true;
    m_promptJustSent = false;
    restartPage();
}

void ConversationFeed::pageStarted()
{
    qCDebug(logEngine) << "the page is ready";
    m_pageReady = true;
    restartPage();
}

void ConversationFeed::pageLost()
{
    m_pageReady = false;
}

void ConversationFeed::restartPage()
{
    ++m_generation;
    m_rowsSent = 0;
    m_blocksSent.clear();
    m_reasoningSent.clear();
    m_wanted.clear();
    m_stale.clear();
    m_orders = m_following ? QJsonObject{{"follow", true}} : QJsonObject{{"top", m_firstVisible}};
    flush();
}

void ConversationFeed::setViewport(int firstRow, bool following)
{
    m_firstVisible = firstRow;
    m_following = following;
}

void ConversationFeed::request(const QJsonArray &rows)
{
    for (const QJsonValue row : rows) {
        if (const int index = row.toInt(-1); index >= 0 && index < m_rows.size())
            m_wanted.insert(index);
    }
    flush();
}

bool ConversationFeed::toggleCall(const QString &key)
{
    if (!m_openCalls.remove(key))
        m_openCalls.insert(key);
    request({rowOfCall(key)});
    return m_openCalls.contains(key);
}

void ConversationFeed::openCall(const QString &key)
{
    if (!m_openCalls.contains(key))
        toggleCall(key);
}

void ConversationFeed::followTail()
{
    m_orders = {{"follow", true}};
    schedule();
}

int ConversationFeed::rowOfCall(QString key) const
{
    for (const Call *call = m_workbench.timeline().call(key); call && !call->parentKey.isEmpty();
         call = m_workbench.timeline().call(key))
        key = call->parentKey;
    return m_rows.indexOfCall(key);
}

void ConversationFeed::invalidateCall(QString key)
{
    if (const int index = rowOfCall(std::move(key)); index >= 0 && index < m_rowsSent)
        (m_following && index + eagerRows >= m_rows.size() ? m_wanted : m_stale).insert(index);
}

int ConversationFeed::selectedRow() const
{
    const Selection &selection = m_workbench.selection();
    if (selection.kind == Selection::Kind::Call)
        return rowOfCall(selection.id);
    if (selection.kind == Selection::Kind::Step)
        return m_rows.indexOfEvent(selection.event);
    if (selection.kind == Selection::Kind::None)
        return -1;
    const auto &snapshots = m_workbench.timeline().snapshots();
    const auto found = std::ranges::find(snapshots, selection.id, &event::Snapshot::id);
    return found == snapshots.end() ? -1 : rowOfCall(found->key);
}

void ConversationFeed::revealSelection()
{
    const int row = selectedRow();
    if (row >= 0)
        m_orders = {{"reveal", row}};
    const Timeline &timeline = m_workbench.timeline();
    for (const Call *call = timeline.call(m_workbench.selection().id); call && !call->parentKey.isEmpty();
         call = timeline.call(call->parentKey)) {
        m_openCalls.insert(call->parentKey);
        m_wanted.insert(row);
    }
    m_wanted.remove(-1);
    schedule();
}

bool ConversationFeed::canContinue() const
{
    const Timeline &timeline = m_workbench.timeline();
    const Thread &thread = m_workbench.currentThread();
    if (m_workbench.isRunning() || thread.settings.workspace.isEmpty() ||
        !timeline.pendingInterrupts().isEmpty())
        return false;
    if (!timeline.end())
        return !m_promptJustSent && thread.status != ThreadStatus::Paused &&
               (timeline.awaitsModel() || thread.status == ThreadStatus::Stopped);
    const EndReason reason = timeline.end()->reason;
    return reason == EndReason::Error || reason == EndReason::Limit ||
           (reason == EndReason::Cancelled && timeline.awaitsModel());
}

QJsonObject ConversationFeed::footer() const
{
    const Activity &activity = m_workbench.activity();
    QJsonArray queued;
    for (const QString &prompt : m_workbench.queuedPrompts())
        queued.append(clipped(prompt));
    return {{"activity", activityText(activity, m_streams.contains(m_workbench.currentThread().id))},
            {"retryAt", activity.kind == Activity::Kind::Retry ? activity.until : 0},
            {"queued", queued},
            {"canContinue", canContinue()},
            {"unfinished", !m_workbench.timeline().end()},
            {"failed", m_workbench.currentThread().status == ThreadStatus::Failed},
            {"running", m_workbench.isRunning()},
            {"readOnly", m_workbench.currentThread().settings.workspace.isEmpty()}};
}

CallTree ConversationFeed::treeOf(const Call &call) const
{
    CallTree tree{call, m_openCalls.contains(call.request.key),
                  waitsForNetwork(m_workbench.timeline(), call)};
    for (const QString &key : tree.open ? call.children : QStringList()) {
        if (const Call *child = m_workbench.timeline().call(key))
            tree.children.push_back(treeOf(*child));
    }
    return tree;
}

void ConversationFeed::schedule()
{
    if (!m_timer.isActive())
        m_timer.start(updateInterval);
}

void ConversationFeed::flush()
{
    emit stateChanged();
    m_dirty = m_rendering;
    if (m_rendering || !m_pageReady)
        return;
    m_timer.stop();
    Batch batch{m_generation, std::exchange(m_orders, {})};
    QJsonArray heights;
    for (; m_rowsSent < m_rows.size(); ++m_rowsSent) {
        heights.append(m_rows.at(m_rowsSent).estimatedHeight);
        if (m_following && m_rowsSent + eagerRows >= m_rows.size())
            m_wanted.insert(m_rowsSent);
    }
    for (const int index : std::exchange(m_wanted, {})) {
        const ConversationRow &row = m_rows.at(index);
        if (const Call *call = m_workbench.timeline().call(row.key))
            batch.calls.insert(index, treeOf(*call));
        else
            batch.events.insert(index, *m_workbench.findEvent(row.event));
    }
    batch.stream = m_streams.value(m_workbench.currentThread().id);
    batch.update.insert("generation", m_generation);
    batch.update.insert("heights", heights);
    batch.update.insert("stale", toJsonValue(std::exchange(m_stale, {}).values()));
    batch.update.insert("footer", footer());
    batch.update.insert("live", QJsonObject{{"call", growingCall(m_workbench.activity())},
                                            {"output", lastLinesOf(m_output)}});
    batch.update.insert("selectedRow", selectedRow());
    batch.update.insert("selectedKey", m_workbench.selection().id);

    m_rendering = true;
    QCoro::connect(
        onWorker([batch, database = m_workbench.paths().database()] { return render(batch, database); }),
        this, [this](Batch rendered) { send(std::move(rendered)); });
}

ConversationFeed::Batch ConversationFeed::render(Batch batch, const QString &database)
{
    RowRenderer renderer(database);
    QJsonObject rows;
    for (const auto &[index, event] : batch.events.asKeyValueRange())
        rows.insert(QString::number(index), renderer.eventRow(event));
    for (const auto &[index, tree] : batch.calls.asKeyValueRange())
        rows.insert(QString::number(index), renderer.callRow(tree));
    batch.update.insert("rows", rows);
    batch.blocks = answerBlocks(batch.stream.text);
    return batch;
}

void ConversationFeed::send(Batch batch)
{
    m_rendering = false;
    if (batch.generation == m_generation) {
        const qsizetype keptBlocks =
            std::ranges::mismatch(batch.blocks, m_blocksSent).in1 - batch.blocks.begin();
        const QString &reasoning = batch.stream.reasoning;
        const qsizetype keptReasoning = reasoning.startsWith(m_reasoningSent) ? m_reasoningSent.size() : 0;
        batch.update.insert("stream", QJsonObject{{"keptBlocks", keptBlocks},
                                                  {"blocks", toJsonValue(batch.blocks.mid(keptBlocks))},
                                                  {"keepReasoning", keptReasoning > 0},
                                                  {"reasoning", reasoning.mid(keptReasoning)}});
        m_blocksSent = batch.blocks;
        m_reasoningSent = reasoning;
        emit updated(batch.update);
    }
    if (!m_dirty)
        return;
    if (m_wanted.isEmpty() && batch.generation == m_generation)
        schedule();
    else
        flush();
}

} // namespace paddock
