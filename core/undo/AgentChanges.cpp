#include "core/undo/AgentChanges.h"

#include "core/journal/Timeline.h"

namespace paddock::undo {

namespace {

using Scope = UndoRequest::Scope;

// A model may give several calls one id. The key is Paddock's own.
QString keyOfCall(const Timeline &timeline, const QString &name)
{
    QStringList keys;
    for (const Call &call : timeline.calls()) {
        if (call.request.key == name)
            return name;
        if (call.request.id == name)
            keys.append(call.request.key);
    }
    if (keys.isEmpty())
        throw Error{QString("This thread has no call \"%1\". It is the `call` of a tool_result.").arg(name),
                    Error::Kind::NotFound};
    if (keys.size() > 1)
        throw Error{QString("Several calls have the id \"%1\". Give one of their keys: %2.")
                        .arg(name, keys.join(", ")),
                    Error::Kind::Usage};
    return keys.first();
}

// The ids of the events from a prompt up to the next.
std::pair<qint64, qint64> eventsOfPrompt(const Branch &branch, qint64 event)
{
    std::pair<qint64, qint64> range{0, std::numeric_limits<qint64>::max()};
    for (const Event &prompt : branch) {
        if (prompt.is<event::Prompt>() && prompt.id > event)
            return {range.first, prompt.id};
        if (prompt.is<event::Prompt>())
            range.first = prompt.id;
    }
    return range;
}

using EventRange = std::pair<qint64, qint64>;

// The first and the last of the snapshots that hold the changes of a call that an agent ran by itself.
EventRange snapshotsAround(const QList<qint64> &snapshots, const Call &call)
{
    const auto first = std::ranges::upper_bound(snapshots, call.startEvent);
    if (!call.request.does || !call.started || !call.started->changesFiles || first == snapshots.end())
        return {};
    const auto last = call.result ? std::ranges::upper_bound(snapshots, call.resultEvent) : snapshots.end();
    return {*first, last == snapshots.end() ? snapshots.last() : *last};
}

QList<event::Snapshot> snapshotsFrom(const Branch &branch, const QString &snapshot)
{
    const QList<event::Snapshot> all = snapshotsIn(branch);
    return {std::ranges::find(all, snapshot, &event::Snapshot::id), all.end()};
}

} // namespace

AgentChanges changesFor(const Branch &branch, const UndoRequest &request)
{
    Timeline timeline;
    for (const Event &event : branch)
        timeline.add(event);
    const QString key =
        request.scope == Scope::Call ? keyOfCall(timeline, request.call.trimmed()) : QString();
    const auto range =
        eventsOfPrompt(branch, request.event ? request.event : std::numeric_limits<qint64>::max());
    const auto isChosen = [&](const QString &other, qint64 event) {
        if (request.scope != Scope::Call)
            return request.scope == Scope::Thread || (event >= range.first && event < range.second);
        const Call *call = timeline.call(other);
        while (call && call->request.key != key)
            call = timeline.call(call->parentKey);
        return call != nullptr;
    };

    AgentChanges found;
    QList<qint64> saved;
    for (const Event &event : branch) {
        if (event.is<event::Snapshot>() && event.data["cause"] == nameOf(SnapshotCause::Call))
            saved.append(event.id);
    }
    const auto own = key.isEmpty() ? EventRange() : snapshotsAround(saved, *timeline.call(key));
    const auto sharers = std::ranges::count_if(timeline.calls(), [&](const Call &call) {
        const EventRange other = snapshotsAround(saved, call);
        return own.first != 0 && other.first != 0 && other.first <= own.second && own.first <= other.second;
    });
    if (sharers > 1)
        found.warnings.append(
            QString("The agent ran %1 calls between the same snapshots, so they are undone together.")
                .arg(sharers));
    const QStringList undoneList = undoneAt(branch);
    const QSet<QString> undone(undoneList.begin(), undoneList.end());
    QString previous;
    for (const Event &event : branch) {
        if (!event.is<event::Snapshot>())
            continue;
        const auto snapshot = event.as<event::Snapshot>();
        const QString before = std::exchange(previous, snapshot.root);
        const Call *starter = snapshot.inBackground ? timeline.call(snapshot.key) : nullptr;
        if (snapshot.cause != SnapshotCause::Call || before.isEmpty() || before == snapshot.root ||
            undone.contains(snapshot.id) ||
            !(isChosen(snapshot.key, starter ? starter->startEvent : event.id) ||
              (event.id >= own.first && event.id <= own.second)))
            continue;
        if (found.changes.isEmpty() || found.changes.last().after != before)
            found.changes.append({before});
        found.changes.last().after = snapshot.root;
        found.changes.last().snapshots.append(snapshot.id);
    }
    const auto uncovered = std::ranges::count_if(timeline.calls(), [&](const Call &call) {
        return call.started && call.started->changesFiles && !call.snapshotAfter &&
               isChosen(call.request.key, call.startEvent);
    });
    if (uncovered > 0)
        found.warnings.append(QString("Calls that no snapshot follows are not undone (%1). A restore takes "
                                      "back all that happened since a snapshot.")
                                  .arg(uncovered));
    return found;
}

QStringList undoneAt(const Branch &branch, const QString &snapshot)
{
    QStringList undone;
    for (const event::Snapshot &each : snapshotsIn(branch)) {
        if (each.cause == SnapshotCause::Restore)
            undone = each.undone.value_or(undone);
        if (each.id == snapshot)
            break;
    }
    return undone;
}

QStringList undoneByRestoring(const Branch &branch, const QString &snapshot)
{
    QStringList undone = undoneAt(branch, snapshot);
    for (const event::Snapshot &later : snapshotsFrom(branch, snapshot).mid(1)) {
        // A restore leaves git's references as they are.
        if (later.cause == SnapshotCause::Call && !later.moves)
            undone.append(later.id);
    }
    return undone;
}

QList<Change> othersChangesSince(const Branch &branch, const QString &snapshot, const QString &presentRoot)
{
    QList<Change> changes;
    const QList<event::Snapshot> later =
        snapshotsFrom(branch, snapshot) +
        QList<event::Snapshot>{{.root = presentRoot, .cause = SnapshotCause::User}};
    for (qsizetype index = 1; index < later.size(); ++index) {
        if (later[index].cause != SnapshotCause::Call && later[index].cause != SnapshotCause::Restore)
            changes.append({later[index - 1].root, later[index].root});
    }
    return changes;
}

} // namespace paddock::undo
