#include "app/cli/CheckCommands.h"

#include "app/cli/Follower.h"
#include "app/cli/Output.h"
#include "app/cli/Transcript.h"
#include "core/attempts/Attempts.h"
#include "core/config/OutsideAgents.h"
#include "core/engine/Engine.h"
#include "core/engine/Session.h"
#include "core/undo/Bisect.h"

namespace paddock::cli {

namespace {

using State = Standing::State;

// Its model, and what its agent sets.
Result<QJsonObject> optionsOf(const Arguments &own, const Config &config)
{
    return settingsOptions(own).and_then([&](const QJsonObject &given) -> Result<QJsonObject> {
        const Result<Settings> resolved = config.settingsFor(given);
        if (!resolved)
            return fail(resolved.error());
        const QJsonObject all = toJson(*resolved);
        QJsonObject options;
        for (const QString &key : config.agent(own.value("--agent")).keys()) {
            if (all.contains(key) &&
                !QStringList{"allow", "deny", "tools"}.contains(key)) // these bind by the agent's name
                options[key] = all[key];
        }
        for (const char *key : {"agent", "model"}) {
            if (given.contains(key) && !options.contains(key))
                options[key] = given[key];
        }
        return options;
    });
}

void printStanding(const Standing &one, int rank, bool json)
{
    const QString model = titleOf(one.thread.settings.model);
    if (json)
        return printJson(
            {{"type", "attempt"},
             {"thread", one.thread.id},
             {"rank", rank},
             {"ok", one.state == State::Passed},
             {"steps", one.spent.steps},
             {"cost", one.spent.costKnown ? QJsonValue(one.spent.cost) : QJsonValue()},
             {"model", model},
             {"status", nameOf(one.thread.status)},
             {"message", one.message},
             {"files", one.size.files},
             {"added", one.size.added},
             {"removed", one.size.removed},
             {"changedTests", toJsonValue(one.verdict.value_or(event::Checked()).changedTests)}});
    QStringList parts{QString::number(rank).rightJustified(3),
                      one.thread.id,
                      one.stateInWords().leftJustified(16),
                      QString("+%1 −%2").arg(one.size.added).arg(one.size.removed).leftJustified(10),
                      QString("%1 steps").arg(one.spent.steps, 3),
                      one.spent.costKnown ? QString("$%1").arg(one.spent.cost, 0, 'f', 4) : "cost unknown",
                      model};
    parts << (one.verdict                  ? one.verdict->testsNote()
              : one.state == State::Passed ? QString()
                                           : one.message.simplified());
    printLine(' ' + parts.join("  ").trimmed());
}

event::End endOf(const Standings &standings, const QString &source, bool wasCancelled)
{
    if (standings.has(State::Passed)) {
        const Standing &best = standings.ranked.first();
        const QString doubt = best.verdict && best.verdict->mayBeWeakened()
                                  ? best.verdict->testsNote() + " Read its diff first. "
                                  : QString();
        return {EndReason::Finished, doubt + "To take the best: paddock apply " + best.thread.id};
    }
    if (wasCancelled || standings.has(State::CutOff))
        return {EndReason::Cancelled, "Stopped. To go on: paddock resume " + source};
    if (standings.has(State::Paused))
        return {EndReason::Paused,
                "None has passed, and some wait for you. `paddock resume THREAD` shows for what."};
    return {standings.has(State::Failed) || standings.has(State::Limit) ? EndReason::Limit : EndReason::Error,
            "No attempt passed."};
}

int printStandings(const Standings &standings, const event::End &end, bool json)
{
    for (int rank = 1; const Standing &one : standings.ranked)
        printStanding(one, rank++, json);
    json ? printJson(jsonLine(Event::of(end))) : printLine(end.message);
    return exitStatusOf(end.reason);
}

Task<Result<int>> showAttempts(Engine &engine, Arguments arguments, Cancel)
{
    co_return (co_await standingsOf(engine, arguments.value("THREAD"))).map([&](const Standings &standings) {
        for (int rank = 1; const Standing &one : standings.ranked)
            printStanding(one, rank++, arguments.has("--json"));
        return int(Finished);
    });
}

void printCulprit(const Culprit &culprit, const QString &thread, bool json)
{
    const event::Snapshot &snapshot = culprit.snapshot;
    const bool isCall =
        snapshot.cause == SnapshotCause::Call && !snapshot.key.startsWith(event::Checked::keyPrefix);
    const auto orNull = [](const QString &text) { return text.isEmpty() ? QJsonValue() : text; };
    if (json)
        return printJson({{"type", "culprit"},
                          {"call", orNull(isCall ? snapshot.call.value_or(QString()) : QString())},
                          {"key", orNull(isCall ? snapshot.key : QString())},
                          {"snapshot", orNull(snapshot.id)},
                          {"cause", nameOf(snapshot.cause)},
                          {"output", culprit.output},
                          {"checks", culprit.checksRun}});
    printLine(culprit.output + '\n');
    printLine(
        "The check began to fail with " +
        (isCall                                     ? "the call " + snapshot.call.value_or(QString())
         : snapshot.cause == SnapshotCause::Call    ? "what an earlier check left behind"
         : snapshot.cause == SnapshotCause::Restore ? "a restore or an undo"
                                                    : "changes that no call made") +
        (snapshot.id.isEmpty() ? ", since the last snapshot." : ", at the snapshot " + snapshot.id + '.'));
    for (const FileChange &file : snapshot.files)
        printLine("  " + file.change + ' ' + file.path);
    if (isCall)
        printLine(QString("To take it back: paddock undo %1 --call %2").arg(thread, snapshot.key));
}

Task<Result<int>> bisectThread(Engine &engine, Arguments arguments, Cancel cancel)
{
    const auto session = engine.session(arguments.value("THREAD"));
    if (!session)
        co_return fail(session.error());
    const bool json = arguments.has("--json");
    const auto progress = [json](int version, int versions, bool ok) {
        if (!json)
            printLine(QString("Version %1 of %2 %3").arg(version).arg(versions).arg(ok ? "passes" : "fails"));
    };
    const QString command =
        arguments.has("--check") ? arguments.value("--check") : (*session)->state.settings().check;
    co_return (co_await bisect(**session, command, progress, cancel)).map([&](const Culprit &culprit) {
        printCulprit(culprit, (*session)->state.id(), json);
        return int(Finished);
    });
}

} // namespace

Result<QList<Arguments>> dealAttempts(const Arguments &arguments)
{
    if (!arguments.has("--attempts") && (arguments.has("--first-pass") || arguments.has("--from")))
        return fail("--first-pass and --from go with --attempts.", Error::Kind::Usage);
    const int count = arguments.value("--attempts").toInt();
    if (arguments.has("--attempts") && (count < 1 || count > maxAttempts))
        return fail(QString("--attempts takes a whole number from 1 to %1, not \"%2\".")
                        .arg(maxAttempts)
                        .arg(arguments.value("--attempts")),
                    Error::Kind::Usage);
    QList<Arguments> dealt(count, arguments);
    for (const QString option : {"--model", "--agent"}) {
        const QStringList values = arguments.values(option);
        for (qsizetype index = 0; index < count && !values.isEmpty(); ++index)
            dealt[index].given.append({option, {values[index % values.size()]}});
    }
    return dealt;
}

Arguments forSource(const QList<Arguments> &dealt)
{
    Arguments arguments = dealt.first();
    QStringList theirs{"--agent"};
    for (const Parameter &parameter : arguments.has("--thread") ? modelParameters() : QList<Parameter>())
        theirs.append(parameter.name);
    const auto isAlike = [&](const Arguments &other) {
        return other.value("--agent") == arguments.value("--agent");
    };
    if (arguments.has("--thread") || !std::ranges::all_of(dealt, isAlike))
        arguments.given.removeIf([&](const auto &option) { return theirs.contains(option.first); });
    return arguments;
}

QList<QStringList> attemptsFrom(Session &source, bool onlyIfLast)
{
    Journal &journal = source.state.journal();
    Timeline timeline;
    QList<QStringList> rounds;
    for (const Event &event :
         journal.events(source.state.id(), Journal::Detail::Outline).value_or(QList<Event>())) {
        timeline.add(event);
        QStringList threads =
            event.is<event::Attempts>() ? event.as<event::Attempts>().threads : QStringList();
        threads.removeIf([&](const QString &id) {
            return journal.thread(id).value_or(Thread()).parent != source.state.id();
        });
        if (!threads.isEmpty())
            rounds.append(threads);
    }
    return !onlyIfLast || timeline.endsInAttempts() ? rounds : QList<QStringList>();
}

Task<Result<int>> startAttempts(Engine &engine, Session &source, QList<Arguments> dealt, QString prompt,
                                Cancel cancel)
{
    const Arguments first = dealt.first();
    if (first.has("--first-pass") && source.state.settings().check.trimmed().isEmpty())
        co_return fail("--first-pass needs a check.", Error::Kind::Usage);
    AttemptsRequest request{{prompt}, {}, first.has("--first-pass"), first.value("--from")};
    for (const Arguments &own : std::as_const(dealt)) {
        const auto options = optionsOf(own, source.state.config());
        if (!options)
            co_return fail(options.error());
        request.options.append(*options);
    }
    const Result<QString> queued = co_await queueAttempts(engine, source.state.id(), request, cancel);
    co_return queued ? co_await followAttempts(engine, source, *queued, first.has("--json"), cancel)
                     : fail(queued.error());
}

Task<Result<int>> followAttempts(Engine &engine, Session &source, QString member, bool json, Cancel cancel)
{
    const QString id = source.state.id();
    Transcript(json).begin(engine.journal().thread(id).value_or(source.state.thread()));
    for (const QString &warning : source.state.config().warnings())
        printWarning(warning);
    const QObject listener;
    QObject::connect(
        &engine.notifier(), &Notifier::eventAdded, &listener,
        [json](const QString &thread, const Event &event) {
            if (!json && event.is<event::Checked>())
                printLine(thread + (event.data["ok"].toBool() ? ": the check passed" : ": the check failed"));
            else if (!json && event.is<event::End>())
                printLine((thread + ": " + event.data["reason"].toString() + ". " +
                           event.data["message"].toString())
                              .simplified());
        });
    TaskScope stopping;
    const std::stop_callback onSignal(cancel, [&] { stopping.spawn(stopAttempts(engine, member)); });
    const auto standings = co_await runAttempts(engine, member, cancel);
    co_await stopping.join();
    co_return standings.map([&](const Standings &all) {
        return printStandings(all, endOf(all, id, cancel.stop_requested()), json);
    });
}

QList<Command> checkCommands()
{
    return {
        {"attempts", "Rank the attempts that were started from a thread", {threadParameter()}, showAttempts},
        {"bisect",
         "Find the call that made a check fail, in throw-away copies",
         {threadParameter(), {"--check", "COMMAND", "The check; by default the thread's own"}},
         bisectThread}};
}

} // namespace paddock::cli
