#include "core/attempts/Standings.h"

#include "core/workspace/Branch.h"
#include "sandbox/snapshots/Attempt.h"

namespace paddock {

using snapshots::orThrow;
using State = Standing::State;

namespace {

// With a `member`, the ones that it is among.
std::optional<event::Attempts> attemptsOf(Journal &journal, const Thread &source, const QString &member)
{
    const undo::Branch branch = undo::readBranch(journal, source.head);
    for (auto event = branch.rbegin(); event != branch.rend(); ++event) {
        if (!event->is<event::Attempts>())
            continue;
        const QStringList threads = event->as<event::Attempts>().threads;
        // A fork has its source's events, but not its attempts.
        const auto isOwn = [&](const QString &id) {
            return journal.thread(id).value_or(Thread()).parent == source.id;
        };
        if (member.isEmpty() ? std::ranges::any_of(threads, isOwn) : threads.contains(member))
            return orThrow(journal.event(event->id)).as<event::Attempts>();
    }
    return std::nullopt;
}

State stateOf(const Standing &standing, const Timeline &timeline)
{
    if (standing.thread.status == ThreadStatus::Running)
        return State::Running;
    if (!standing.hasPrompt || !timeline.end())
        return State::CutOff;
    const EndReason reason = timeline.end()->reason;
    if (reason == EndReason::Paused)
        return State::Paused;
    if (standing.verdict && !standing.verdict->handedBack)
        return standing.verdict->ok ? State::Passed : State::Failed;
    // One that has finished, and whose files have changed since, is to be checked again.
    if (reason == EndReason::Finished)
        return standing.thread.settings.check.trimmed().isEmpty() ? State::Passed : State::CutOff;
    return reason == EndReason::Limit   ? State::Limit
           : reason == EndReason::Error ? State::Error
                                        : State::CutOff;
}

Standing standingOf(Journal &journal, const Paths &paths, const Thread &thread, const QString &group)
{
    Standing standing{thread};
    Timeline timeline;
    qint64 since = thread.head + 1;
    for (const Event &event : undo::readBranch(journal, thread.head)) {
        if (event.data["group"]["id"] == group && !std::exchange(standing.hasPrompt, true)) {
            timeline = {};
            since = event.id;
        }
        timeline.add(event);
        if (!event.is<event::Snapshot>())
            continue;
        standing.lastRoot = event.data["root"].toString();
        if (!standing.hasPrompt)
            standing.firstRoot = standing.lastRoot;
    }
    if (standing.hasPrompt) {
        standing.spent = timeline.totals();
        if (timeline.verdict() && timeline.verdict()->command == thread.settings.check)
            standing.verdict = timeline.verdict();
        standing.message = timeline.end().value_or(event::End()).message;
    }
    standing.state = stateOf(standing, timeline);
    standing.size = measureTask(journal, paths, thread, since).value_or(TaskSize());
    return standing;
}

// Those that are under way keep their order. Unchecked, one that changed nothing has done the least, not the
// best.
auto rankOf(const Standing &one)
{
    const bool isDone = one.state != State::Running;
    const bool didNothing = one.size.files == 0 && !(one.verdict && one.verdict->ok);
    return std::tuple(one.state, one.verdict && one.verdict->mayBeWeakened(), isDone && didNothing,
                      isDone ? one.size.added + one.size.removed : 0, isDone ? one.size.files : 0,
                      isDone && !one.spent.costKnown, isDone ? one.spent.cost : 0,
                      isDone ? one.spent.usage.input + one.spent.usage.output : 0, one.number);
}

Standings read(Journal &journal, const Paths &paths, const Thread &thread, const Standings &earlier)
{
    auto attempts = attemptsOf(journal, thread, {});
    if (const auto parent = attempts || thread.parent.isEmpty() ? cancelled() : journal.thread(thread.parent))
        attempts = attemptsOf(journal, *parent, thread.id);
    if (!attempts)
        throw Error{"No attempts were started from this thread.", Error::Kind::NotFound};
    Standings standings{*attempts};
    for (int number = 1; number <= attempts->threads.size(); ++number) {
        const Result<Thread> member = journal.thread(attempts->threads[number - 1]);
        if (!member)
            continue;
        const auto known = std::ranges::find_if(earlier.ranked, [&](const Standing &one) {
            return one.thread.id == member->id && one.thread.head == member->head &&
                   one.thread.status == member->status;
        });
        standings.ranked.append(
            known != earlier.ranked.end()
                ? *known
                : standingOf(journal, paths, *member, attempts->prompt.group.value_or(AttemptGroup()).id));
        standings.ranked.last().number = number;
    }
    std::ranges::sort(standings.ranked, {}, rankOf);
    return standings;
}

} // namespace

QString Standing::stateInWords() const
{
    if (state == State::Passed && !verdict)
        return "Finished";
    return std::array{"Passed", "Failed the check", "Running", "Waiting", "At a limit", "Stopped", "Failed"}
        .at(size_t(state));
}

bool Standings::isDecided() const
{
    return attempts.prompt.group.value_or(AttemptGroup()).stopsAtFirstPass && has(State::Passed) &&
           ranked.first().verdict && !ranked.first().verdict->mayBeWeakened();
}

Result<Standings> readStandings(Journal &journal, const Paths &paths, const QString &thread,
                                const Standings &earlier)
{
    return snapshots::attempt([&] { return read(journal, paths, orThrow(journal.thread(thread)), earlier); });
}

} // namespace paddock
