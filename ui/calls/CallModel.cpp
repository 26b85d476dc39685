#include "ui/calls/CallModel.h"

#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"

namespace paddock {
namespace {

bool hasFailed(const Call &call)
{
    const CallStatus status = call.status();
    return status == CallStatus::Failed || status == CallStatus::Unknown ||
           (status == CallStatus::Done && call.result->details.value(u"exitCode").toInt() != 0);
}

bool isFailedStep(const Event &event)
{
    return event.is<event::Assistant>() && event.data.value(u"finish") == nameOf(Finish::Error) &&
           !wasStopped(event.data.value(u"error").toString());
}

CallRow rowOfCall(const Timeline &timeline, const Call &call, bool live)
{
    const CallSummary summary = summarizeCall(call);
    const bool cutOff = !live && call.status() == CallStatus::Running;
    const bool waits =
        waitsForNetwork(timeline, call) || (cutOff && (!call.children.isEmpty() || call.request.does));
    const StatusLook look = waits    ? statusLook(CallStatus::Waiting)
                            : cutOff ? statusLook(CallStatus::Unknown)
                                     : statusLook(call);
    const QJsonObject details = call.result ? call.result->details : QJsonObject();
    const event::Snapshot snapshot = call.snapshotAfter.value_or(event::Snapshot());
    return {.icon = look.icon,
            .color = look.color,
            .name = summary.verb,
            .target = summary.target,
            .status = look.word,
            .times = cutOff ? Times() : timesOf(call),
            .added = snapshot.added,
            .changed = snapshot.changed,
            .deleted = snapshot.deleted,
            .addedLines = details["added"].toInteger(),
            .removedLines = details["removed"].toInteger(),
            .noSnapshot = call.started ? call.started->noSnapshot : QString(),
            .undone = call.isUndone,
            .running = live && call.status() == CallStatus::Running,
            .troubled = hasFailed(call) || call.status() == CallStatus::Denied};
}

CallRow rowOfEvent(const Event &event)
{
    const auto line = [&](const char *key) {
        return revealHidden(event.data.value(key).toString().left(200).simplified());
    };
    if (event.is<event::Prompt>())
        return {
            .kind = CallRow::Kind::Prompt, .icon = "user", .color = Color::Accent, .target = line("text")};
    if (event.is<event::Compaction>())
        return {.kind = CallRow::Kind::Step,
                .icon = "compact",
                .color = Color::Model,
                .name = QObject::tr("Summary"),
                .target = line("summary")};
    if (event.is<event::Spending>())
        return {.kind = CallRow::Kind::Step,
                .icon = "model",
                .color = Color::Model,
                .name = QObject::tr("Model"),
                .target = event.data["steps"] == 0 ? QObject::tr("a request that failed")
                                                   : QObject::tr("a request on the side")};
    const bool failed = isFailedStep(event);
    const qsizetype calls = event.data.value(u"tool_calls").toArray().size();
    const bool stopped = wasStopped(event.data.value(u"error").toString());
    const QString text = stopped  ? QObject::tr("Stopped")
                         : failed ? line("error")
                                  : line("text").remove('`').remove("**");
    return {.kind = CallRow::Kind::Step,
            .icon = failed ? "failed" : "model",
            .color = failed ? Color::Danger : Color::Model,
            .name = QObject::tr("Model"),
            .target =
                text.isEmpty() && calls > 0 ? QObject::tr("asks for %1").arg(countOf(calls, "call")) : text,
            .status = failed ? QObject::tr("Failed") : QString(),
            .times = timesOf(event),
            .troubled = failed};
}

QString rowInWords(const CallRow &row)
{
    QStringList parts{(row.name + ' ' + row.target).trimmed(), row.status};
    const auto addTime = [&](const QString &text, qint64 time) {
        parts << (time > 0 ? text.arg(formatDuration(time)) : QString());
    };
    addTime(QObject::tr("Took %1"), row.times.model + row.times.tool);
    addTime(QObject::tr("Waited %1 for you"), row.times.waiting);
    if (row.addedLines + row.removedLines > 0)
        parts << QObject::tr("Lines: %1").arg(lineCounts(row.addedLines, row.removedLines));
    if (row.added + row.changed + row.deleted > 0)
        parts << QObject::tr("Files: %1 added, %2 changed, %3 deleted")
                     .arg(row.added)
                     .arg(row.changed)
                     .arg(row.deleted);
    if (!row.noSnapshot.isEmpty())
        parts << QObject::tr("Ran without a snapshot: %1").arg(row.noSnapshot);
    parts.removeAll(QString());
    return parts.join('\n');
}

} // namespace

CallModel::CallModel(const QList<Event> &events, const Timeline &timeline, QObject *parent)
    : QAbstractItemModel(parent), m_events(events), m_timeline(timeline), m_nodes(1)
{
    reload();
}

void CallModel::reload()
{
    beginResetModel();
    m_resetting = true;
    m_nodes.assign(1, {});
    m_nodeOfCall.clear();
    m_nodeOfEvent.clear();
    m_tools.clear();
    m_eventsRead = m_callsRead = 0;
    m_totals = {};
    addNewEvents();
    m_resetting = false;
    endResetModel();
}

void CallModel::addNewEvents()
{
    for (; m_eventsRead < m_events.size(); ++m_eventsRead) {
        const Event &event = m_events[m_eventsRead];
        if (event.is<event::Prompt>() || (event.isModelRequest() && !event.data.contains("continuesStep"))) {
            m_totals.add(timesOf(event));
            m_nodeOfEvent.insert(event.id, addNode({.event = m_eventsRead}));
        }
        addCallsOf(event);
    }
}

void CallModel::addCallsOf(const Event &event)
{
    const QList<Call> &calls = m_timeline.calls();
    for (; m_callsRead < calls.size() && calls[m_callsRead].requestEvent == event.id; ++m_callsRead) {
        const Call &call = calls[m_callsRead];
        if (!m_tools.contains(call.request.name))
            m_tools.append(call.request.name);
        const int node = addNode({.call = m_callsRead, .parent = m_nodeOfCall.value(call.parentKey)});
        m_nodeOfCall.insert(call.request.key, node);
        recount(node);
    }
}

int CallModel::addNode(Node node)
{
    const int id = int(m_nodes.size());
    node.row = int(m_nodes[node.parent].children.size());
    if (!m_resetting)
        beginInsertRows(indexOfNode(node.parent), node.row, node.row);
    m_nodes[node.parent].children.push_back(id);
    m_nodes.push_back(std::move(node));
    if (!m_resetting)
        endInsertRows();
    return id;
}

void CallModel::recount(int node)
{
    const Call &call = m_timeline.calls()[m_nodes[node].call];
    Times times = timesOf(call);
    // A script's time is mostly that of its calls, which count by themselves.
    if (!call.result || !call.children.isEmpty())
        times.tool = 0;
    m_totals.add(std::exchange(m_nodes[node].counted, times), -1);
    m_totals.add(times);
}

void CallModel::updateCalls(const QStringList &keys)
{
    for (const QString &key : keys) {
        if (const int node = m_nodeOfCall.value(key)) {
            recount(node);
            emit dataChanged(indexOfNode(node), indexOfNode(node));
        }
    }
}

void CallModel::setLive(bool live)
{
    if (std::exchange(m_live, live) != live)
        updateCalls(m_timeline.stepCalls());
}

QModelIndex CallModel::indexOfNode(int node) const
{
    return node == 0 ? QModelIndex() : createIndex(m_nodes[node].row, 0, quintptr(node));
}

const Call *CallModel::callAt(const QModelIndex &index) const
{
    const qsizetype place = nodeAt(index).call;
    return place >= 0 && place < m_timeline.calls().size() ? &m_timeline.calls()[place] : nullptr;
}

Selection CallModel::selectionAt(const QModelIndex &index) const
{
    if (const Call *call = callAt(index))
        return Selection::call(call->request.key);
    return index.isValid() ? Selection::step(m_events.value(nodeAt(index).event).id) : Selection();
}

QModelIndex CallModel::indexOf(const Selection &selection) const
{
    return indexOfNode(selection.kind == Selection::Kind::Call ? m_nodeOfCall.value(selection.id)
                                                               : m_nodeOfEvent.value(selection.event));
}

bool CallModel::isFailure(const QModelIndex &index) const
{
    const Call *call = callAt(index);
    return call ? hasFailed(*call) : isFailedStep(m_events.value(nodeAt(index).event));
}

bool CallModel::leadsToCalls(const QModelIndex &index) const
{
    return !m_events.value(nodeAt(index).event).data.value(u"tool_calls").toArray().isEmpty();
}

QModelIndex CallModel::neighbour(const QModelIndex &from, int direction) const
{
    if (direction > 0) {
        if (rowCount(from) > 0)
            return index(0, 0, from);
        QModelIndex last = from;
        while (last.isValid() && last.row() + 1 == rowCount(last.parent()))
            last = last.parent();
        return last.siblingAtRow(last.row() + 1);
    }
    if (from.row() == 0)
        return from.parent();
    QModelIndex previous = from.siblingAtRow(from.row() - 1);
    while (rowCount(previous) > 0)
        previous = index(rowCount(previous) - 1, 0, previous);
    return previous;
}

QModelIndex CallModel::findFrom(const QModelIndex &from, int direction,
                                const std::function<bool(const QModelIndex &)> &accept) const
{
    QModelIndex found = neighbour(from, direction);
    while (found.isValid() && !accept(found))
        found = neighbour(found, direction);
    return found;
}

QModelIndex CallModel::index(int row, int column, const QModelIndex &parent) const
{
    const std::vector<int> &children = nodeAt(parent).children;
    return row >= 0 && row < int(children.size()) && column == 0 ? indexOfNode(children[row]) : QModelIndex();
}

QModelIndex CallModel::parent(const QModelIndex &index) const
{
    return indexOfNode(nodeAt(index).parent);
}

int CallModel::rowCount(const QModelIndex &parent) const
{
    return int(nodeAt(parent).children.size());
}

CallRow CallModel::rowAt(const QModelIndex &index) const
{
    const Call *call = callAt(index);
    return call ? rowOfCall(m_timeline, *call, m_live) : rowOfEvent(m_events.value(nodeAt(index).event));
}

QVariant CallModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    switch (role) {
    case RowRole:
        return QVariant::fromValue(rowAt(index));
    case Qt::DisplayRole:
        return rowInWords(rowAt(index)).section('\n', 0, 0);
    case Qt::AccessibleTextRole:
        return rowInWords(rowAt(index));
    case Qt::ToolTipRole:
        return plainToolTip(rowInWords(rowAt(index)));
    default:
        return {};
    }
}

CallFilter::CallFilter(CallModel *calls) : QSortFilterProxyModel(calls), m_calls(calls)
{
    setRecursiveFilteringEnabled(true);
    setSourceModel(calls);
}

void CallFilter::setFilter(const QString &tool, Status status)
{
    m_tool = tool;
    m_status = status;
    // One new layout, where invalidateFilter() would signal each of thousands of gaps.
    invalidate();
}

bool CallFilter::filterAcceptsRow(int row, const QModelIndex &parent) const
{
    const QModelIndex index = m_calls->index(row, 0, parent);
    if (m_tool.isEmpty() && (m_status == Status::Any || m_status == Status::WithSteps))
        return m_status == Status::WithSteps || !m_calls->leadsToCalls(index);
    const Call *call = m_calls->callAt(index);
    if (!m_tool.isEmpty() && (!call || call->request.name != m_tool))
        return false;
    if (m_status == Status::Failed)
        return m_calls->isFailure(index);
    if (!call)
        return false;
    switch (m_status) {
    case Status::Done:
        return call->status() == CallStatus::Done && !hasFailed(*call);
    case Status::Active:
        return !call->result;
    case Status::Denied:
        return call->status() == CallStatus::Denied;
    case Status::Cancelled:
        return call->status() == CallStatus::Cancelled;
    case Status::ChangedFiles:
        return call->snapshotAfter && !call->snapshotAfter->files.isEmpty();
    default:
        return true;
    }
}

} // namespace paddock
