#include "core/workspace/Branch.h"

#include "core/journal/Timeline.h"
#include "sandbox/snapshots/Attempt.h"

namespace paddock::undo {

using snapshots::orThrow;

namespace {

bool isSnapshot(const Event &event)
{
    return event.is<event::Snapshot>();
}

// Keeps `count` events. A snapshot that lies beyond them is recorded again.
Cut cutOf(const Branch &branch, qsizetype count, std::optional<qsizetype> snapshot)
{
    Cut cut{.kept = branch.first(count)};
    if (snapshot) {
        cut.files = branch[*snapshot].as<event::Snapshot>();
        cut.filesTime = branch[*snapshot].time;
    }
    // Going back to just before a restore is an undo, so approvals that were pending are pending again.
    if (!snapshot || *snapshot != count - 1 || cut.files->cause != SnapshotCause::BeforeRestore)
        cut.closing = closingEvents(cut.kept);
    if (snapshot >= count)
        cut.closing.append(
            {.time = cut.filesTime, .type = event::Snapshot::type, .data = branch[*snapshot].data});
    return cut;
}

std::optional<qsizetype> lastSnapshotBefore(const Branch &branch, qsizetype end)
{
    while (--end >= 0) {
        if (isSnapshot(branch[end]))
            return end;
    }
    return std::nullopt;
}

// The snapshot of a script's last change stands for the whole script, so that its result and `data` stay.
qsizetype endOfCall(const Branch &branch, qsizetype snapshot)
{
    const QString key = branch[snapshot].data["key"].toString();
    for (qsizetype index = snapshot + 1; key.contains('.') && index < branch.size(); ++index) {
        const Event &event = branch[index];
        if (isSnapshot(event) && event.data["root"] != branch[snapshot].data["root"])
            break;
        if (event.is<event::ToolResult>() && event.data["key"] == key.section('.', 0, 0))
            return index;
    }
    return snapshot;
}

Cut cutAt(const Branch &branch, const event::Snapshot &snapshot)
{
    const qsizetype index =
        std::ranges::find_if(
            branch,
            [&](const Event &event) { return isSnapshot(event) && event.data["id"] == snapshot.id; }) -
        branch.begin();
    const auto prompt = std::ranges::find_if(branch, &Event::is<event::Prompt>);
    const bool toFirstPrompt = snapshot.cause == SnapshotCause::First && prompt != branch.end();
    return cutOf(branch, (toFirstPrompt ? prompt - branch.begin() : endOfCall(branch, index)) + 1, index);
}

} // namespace

Branch readBranch(Journal &journal, qint64 head)
{
    Branch branch;
    orThrow(journal.walk(head, 0, Journal::Detail::Outline,
                         [&](Event event) { branch.append(std::move(event)); }));
    for (Event &event : branch) {
        if (event.abridged && isSnapshot(event))
            event = orThrow(journal.event(event.id));
    }
    return branch;
}

QList<event::Snapshot> snapshotsIn(const Branch &branch)
{
    QList<event::Snapshot> found;
    for (const Event &event : branch) {
        if (isSnapshot(event))
            found.append(event.as<event::Snapshot>());
    }
    return found;
}

Cut cutAtSnapshot(Journal &journal, const Thread &thread, const QString &snapshot)
{
    const Branch own = readBranch(journal, thread.head);
    const auto found = findSnapshot(snapshotsIn(own), snapshot);
    if (found || found.error().kind != Error::Kind::NotFound)
        return cutAt(own, orThrow(found));
    for (const Thread &other : orThrow(journal.threads())) {
        if (other.conversation != thread.conversation ||
            other.settings.workspace != thread.settings.workspace)
            continue;
        const Branch branch = readBranch(journal, other.head);
        if (const auto setAside = findSnapshot(snapshotsIn(branch), snapshot))
            return cutAt(branch, *setAside);
    }
    throw found.error();
}

Cut cutBeforePrompt(Journal &journal, const Thread &thread, qint64 prompt)
{
    const Branch branch = readBranch(journal, thread.head);
    const auto found = std::ranges::find(branch, prompt, &Event::id);
    if (found == branch.end() || !found->is<event::Prompt>())
        throw Error{"That prompt is no longer part of this thread.", Error::Kind::NotFound};
    const qsizetype index = found - branch.begin();
    // What the user had edited by the time of the prompt was recorded only before the next call.
    auto next = std::find_if(found, branch.end(), isSnapshot);
    if (next == branch.end()) // no call has changed a file since
        return cutOf(branch, index, std::nullopt);
    std::optional<qsizetype> files = lastSnapshotBefore(branch, index);
    for (; next != branch.end() && isSnapshot(*next); ++next) {
        const auto snapshot = next->as<event::Snapshot>();
        if (snapshot.cause != SnapshotCause::First && snapshot.cause != SnapshotCause::User &&
            !snapshot.inBackground)
            break;
        files = next - branch.begin();
    }
    return cutOf(branch, index, files);
}

Cut cutAfterEvent(Journal &journal, const Thread &thread, qint64 event)
{
    const Branch branch = readBranch(journal, thread.head);
    const auto found = std::ranges::find(branch, event, &Event::id);
    if (found == branch.end())
        throw Error{"That step is no longer part of this thread.", Error::Kind::NotFound};
    const qsizetype count = found - branch.begin() + 1;
    std::optional<qsizetype> snapshot = lastSnapshotBefore(branch, count);
    if (const auto first = std::ranges::find_if(branch, isSnapshot); !snapshot && first != branch.end())
        snapshot = first - branch.begin();
    return cutOf(branch, count, snapshot);
}

Cut cutAtEnd(Journal &journal, const Thread &thread)
{
    const Branch branch = readBranch(journal, thread.head);
    return cutOf(branch, branch.size(), std::nullopt);
}

QList<Event> closingEvents(const Branch &branch)
{
    Timeline timeline;
    for (const Event &event : branch)
        timeline.add(event);
    QList<Event> events;
    for (const event::Interrupt &interrupt : timeline.pendingInterrupts())
        events.append(Event::of(event::Answer{.interrupt = interrupt.id, .decision = Decision::Withdraw}));
    for (const Call &call : timeline.calls()) {
        if (call.result)
            continue;
        const Call *parent = timeline.call(call.parentKey);
        events.append(Event::of(event::ToolResult{
            .key = call.request.key,
            .call = call.request.id,
            .parent = parent ? std::optional(parent->request.id) : std::nullopt,
            .name = call.request.name,
            .outcome = Outcome::Cancelled,
            .output = call.started
                          ? "This call did not finish: the user branched the conversation while it ran."
                          : "This call did not run: the user branched the conversation before it."}));
    }
    return events;
}

qint64 continueFrom(Journal &journal, const QString &thread, qint64 head, const QList<Event> &events)
{
    orThrow(journal.moveHead(thread, head));
    for (const Event &event : events)
        head = orThrow(journal.append(thread, event)).id;
    return head;
}

Branch eventsBeyond(const Branch &branch, const Branch &other)
{
    return {std::ranges::mismatch(branch, other, {}, &Event::id, &Event::id).in1, branch.end()};
}

// An id comes before a name, and of several snapshots with one name the newest counts.
Result<event::Snapshot> findSnapshot(const QList<event::Snapshot> &snapshots, const QString &id)
{
    const QString wanted = id.trimmed();
    QList<event::Snapshot> byStart;
    std::optional<event::Snapshot> byName;
    for (const event::Snapshot &snapshot : wanted.isEmpty() ? QList<event::Snapshot>() : snapshots) {
        if (snapshot.id == wanted.toLower())
            return snapshot;
        if (snapshot.id.startsWith(wanted, Qt::CaseInsensitive))
            byStart.append(snapshot);
        if (snapshot.label == wanted)
            byName = snapshot;
    }
    if (byName || byStart.size() == 1)
        return byName ? *byName : byStart.first();
    if (!byStart.isEmpty())
        return fail(QString("Several snapshots start with \"%1\". Give more of the id.").arg(id),
                    Error::Kind::Usage);
    return fail(QString("This thread has no snapshot \"%1\". `paddock snapshots THREAD` lists them.").arg(id),
                Error::Kind::NotFound);
}

} // namespace paddock::undo
