#include "ui/changes/Moments.h"

#include "ui/theme/CallSummary.h"
#include "ui/workbench/Workbench.h"

#include <QDateTime>

namespace paddock {
namespace {

void collectSnapshotPlaces(const Timeline &timeline, const QString &key, QList<qsizetype> &places)
{
    const Call *call = timeline.call(key);
    if (!call)
        return;
    if (call->snapshotAfter)
        places.append(indexOfSnapshot(timeline, call->snapshotAfter->id));
    for (const QString &child : call->children)
        collectSnapshotPlaces(timeline, child, places);
}

RootPair rootsAround(const Timeline &timeline, qsizetype first, qsizetype last)
{
    const QList<event::Snapshot> &snapshots = timeline.snapshots();
    return first < 1 ? RootPair() : RootPair{snapshots[first - 1].root, snapshots[last].root};
}

// The place in the thread's events of the selected moment; of the last event when there is none.
qsizetype placeOfMoment(const Workbench &workbench, const Selection &selection)
{
    const QList<Event> &events = workbench.events();
    const Call *call =
        selection.kind == Selection::Kind::Call ? workbench.timeline().call(selection.id) : nullptr;
    const qint64 id = call ? std::max(call->requestEvent, call->resultEvent) : selection.event;
    const auto found = std::ranges::find_if(events, [&](const Event &event) {
        return selection.kind == Selection::Kind::Snapshot
                   ? event.is<event::Snapshot>() && event.data.value("id") == selection.id
                   : event.id == id;
    });
    return std::min(found - events.begin(), events.size() - 1);
}

} // namespace

qsizetype indexOfSnapshot(const Timeline &timeline, const QString &id)
{
    qsizetype index = timeline.snapshots().size() - 1;
    while (index >= 0 && timeline.snapshots()[index].id != id)
        --index;
    return index;
}

RootPair rootsOfThread(const Timeline &timeline)
{
    const QList<event::Snapshot> &snapshots = timeline.snapshots();
    return snapshots.isEmpty() ? RootPair() : RootPair{snapshots.first().root, snapshots.last().root};
}

RootPair rootsOfCall(const Timeline &timeline, const QString &key)
{
    QList<qsizetype> places;
    collectSnapshotPlaces(timeline, key, places);
    return places.isEmpty() ? RootPair()
                            : rootsAround(timeline, std::ranges::min(places), std::ranges::max(places));
}

RootPair rootsOfRun(const Workbench &workbench, const Selection &selection)
{
    const QList<Event> &events = workbench.events();
    qsizetype place = placeOfMoment(workbench, selection);
    while (place > 0 && !events[place].is<event::Prompt>())
        --place;

    // Edits made by hand before its first call and after its last stay out. A revert counts.
    QString first;
    QString last;
    for (++place; place < events.size() && !events[place].is<event::Prompt>(); ++place) {
        if (!events[place].is<event::Snapshot>() ||
            (first.isEmpty() && events[place].data.contains("inBackground")))
            continue;
        const QJsonValue cause = events[place].data.value("cause");
        if (cause == nameOf(SnapshotCause::Call) || cause == nameOf(SnapshotCause::Restore))
            last = events[place].data.value("id").toString();
        if (first.isEmpty() && cause == nameOf(SnapshotCause::Call))
            first = last;
    }
    const Timeline &timeline = workbench.timeline();
    return rootsAround(timeline, indexOfSnapshot(timeline, first), indexOfSnapshot(timeline, last));
}

QString rootAt(const Workbench &workbench, const Selection &selection)
{
    const Timeline &timeline = workbench.timeline();
    if (selection.kind == Selection::Kind::None || timeline.snapshots().isEmpty())
        return {};
    if (selection.kind == Selection::Kind::Call) {
        const Call *call = timeline.call(selection.id);
        if (!call || !call->result)
            return {};
        if (call->snapshotAfter)
            return call->snapshotAfter->root;
    }
    for (qsizetype place = placeOfMoment(workbench, selection); place >= 0; --place) {
        if (const Event &event = workbench.events()[place]; event.is<event::Snapshot>())
            return event.data.value("root").toString();
    }
    return timeline.snapshots().first().root;
}

QString describeCall(const Call &call)
{
    const CallSummary summary = summarizeCall(call);
    const bool saysWhy = call.request.shape().kind == CallKind::Command && !summary.label.isEmpty();
    return saysWhy ? summary.label : (summary.verb + ' ' + summary.target).trimmed();
}

QString nameOfCall(const Call &call)
{
    constexpr qsizetype longestName = 48;
    const QString name = describeCall(call);
    if (name.size() <= longestName)
        return "“" + name + "”";
    return call.request.shape().kind == CallKind::Command ? "this command" : "this call";
}

QString describeSnapshot(const Timeline &timeline, const event::Snapshot &snapshot)
{
    if (!snapshot.label.isEmpty())
        return revealHidden(snapshot.label.simplified());
    const Call *call = timeline.call(snapshot.key);
    switch (snapshot.cause) {
    case SnapshotCause::First:
        return QObject::tr("The start");
    case SnapshotCause::Call:
        return call ? (snapshot.inBackground ? QObject::tr("In the background: ") : QString()) +
                          describeCall(*call)
               : snapshot.key.startsWith(event::Checked::keyPrefix) ? QObject::tr("The check")
                                                                    : QObject::tr("A call");
    case SnapshotCause::User:
        return QObject::tr("Your own edits");
    case SnapshotCause::BeforeRestore:
        return QObject::tr("Before a restore");
    case SnapshotCause::Restore:
        return QObject::tr("A restore");
    default:
        return QObject::tr("Taken by you");
    }
}

QString countsInWords(qint64 added, qint64 changed, qint64 deleted)
{
    QStringList parts;
    for (const auto &[count, word] :
         {std::pair(added, "added"), {changed, "changed"}, {deleted, "deleted"}}) {
        if (count > 0)
            parts << QString("%L1 %2").arg(count).arg(word);
    }
    return parts.join(", ");
}

QString filesInWords(const event::Snapshot &snapshot)
{
    return countsInWords(snapshot.added, snapshot.changed, snapshot.deleted);
}

QString describeMoment(const Workbench &workbench, const Selection &selection)
{
    const Timeline &timeline = workbench.timeline();
    if (const Call *call = timeline.call(selection.id); call && selection.kind == Selection::Kind::Call)
        return QObject::tr("After: %1").arg(describeCall(*call));
    if (const qsizetype index = indexOfSnapshot(timeline, selection.id); index >= 0)
        return QObject::tr("Snapshot: %1").arg(describeSnapshot(timeline, timeline.snapshots()[index]));
    const Event *event = workbench.findEvent(selection.event);
    return event
               ? QObject::tr("As of %1").arg(QDateTime::fromMSecsSinceEpoch(event->time).toString("HH:mm:ss"))
               : QString();
}

} // namespace paddock
