#include "app/cli/CheckCommands.h"
#include "app/cli/Command.h"
#include "app/cli/Follower.h"
#include "app/cli/SnapshotCommands.h"
#include "app/cli/Terminal.h"
#include "core/attempts/Attempts.h"
#include "core/config/Catalog.h"
#include "core/config/InsideAgents.h"

namespace paddock::cli {

namespace {

// On a thread that exists, rules and grants add to those that it remembers.
Result<std::shared_ptr<Session>> reopen(Engine &engine, const QString &thread, QJsonObject options)
{
    if (options.contains("copy") || options.contains("scope") || options.contains("actor"))
        return fail("--copy, --scope and --actor are for a new thread. `paddock fork` gives this one a copy.",
                    Error::Kind::Usage);
    return engine.session(thread).and_then([&](const std::shared_ptr<Session> &session) {
        const QJsonObject stored = toJson(session->state.thread().settings);
        for (const char *key : {"allow", "deny", "allowHosts", "credentials", "mounts"}) {
            QJsonArray merged = stored[key].toArray();
            for (const QJsonValue item : options.value(key).toArray()) {
                if (!merged.contains(item))
                    merged.append(item);
            }
            if (options.contains(key))
                options[key] = merged;
        }
        // Under the lease, so that a command which is refused does not change a run that is under way.
        const auto change = [&](const ThreadState::Hold &) { return session->state.changeSettings(options); };
        return (options.isEmpty() ? success() : session->state.hold().and_then(change))
            .and_then([&] { return session->state.checkConfig(); })
            .map([&] { return session; });
    });
}

Task<Result<int>> runPrompt(Engine &engine, Arguments arguments, Cancel cancel)
{
    Result<QString> text = arguments.value("PROMPT");
    if (*text == "-")
        text = co_await readAllInput(cancel);
    if (!text)
        co_return fail(text.error());
    if (text->trimmed().isEmpty())
        co_return fail("The prompt is empty.", Error::Kind::Usage);
    const auto dealt = dealAttempts(arguments);
    if (!dealt)
        co_return fail(dealt.error());
    const auto session = co_await sessionFor(
        engine, dealt->isEmpty() ? arguments : forSource(*dealt),
        arguments.has("--thread") ? std::optional(arguments.value("--thread")) : std::nullopt);
    if (!session)
        co_return fail(session.error());
    if (!dealt->isEmpty())
        co_return co_await startAttempts(engine, **session, *dealt, *text, cancel);
    const ThreadState &state = (*session)->state;
    if (const auto usable = needsModel(state.config(), state.settings())
                                ? checkModelChoice(state.settings().model, state.config())
                                : success();
        !usable)
        co_return fail(usable.error());
    Follower follower(*session, arguments.has("--json"), cancel);
    co_return co_await follower.follow((*session)->prompt({*text}));
}

Result<QJsonObject> editedInput(const QString &text)
{
    const auto parsed = parseJson(text.toUtf8());
    if (parsed && parsed->isObject())
        return parsed->toObject();
    return fail("--input takes a JSON object" + (parsed ? "." : ": " + parsed.error().message + '.'),
                Error::Kind::Usage);
}

// --input, --always and --reason belong to the answer before them. --try is read as an approval.
Result<QList<event::Answer>> answersIn(const Arguments &arguments)
{
    QList<event::Answer> answers;
    for (const auto &[option, values] : arguments.given) {
        if (option == "--approve" || option == "--try" || option == "--deny")
            answers.append({values.first(), option == "--deny" ? Decision::Deny : Decision::Approve});
        else if (option == "--answer")
            answers.append({values.first(), Decision::Reply, {}, values.last()});
        if (option != "--input" && option != "--always" && option != "--reason")
            continue;

        const bool denial = option == "--reason";
        if (answers.isEmpty() || answers.last().decision != (denial ? Decision::Deny : Decision::Approve))
            return fail(QString("%1 must follow %2 ID.").arg(option, denial ? "--deny" : "--approve"),
                        Error::Kind::Usage);
        if (denial) {
            answers.last().text = values.first();
        } else if (option == "--always") {
            answers.last().always = true;
            if (arguments.has("--remember"))
                answers.last().forProject = true;
        } else if (const auto input = editedInput(values.first())) {
            answers.last().input = *input;
        } else {
            return fail(input.error());
        }
    }
    if (arguments.has("--try") && answers.size() != arguments.values("--try").size())
        return fail("--try leaves everything pending, so it cannot go with an answer.", Error::Kind::Usage);
    return answers;
}

Task<Result<int>> resumeThread(Engine &engine, Arguments arguments, Cancel cancel)
{
    const auto answers = answersIn(arguments);
    if (!answers)
        co_return fail(answers.error());
    const auto session = co_await sessionFor(engine, arguments, arguments.value("THREAD"));
    if (!session)
        co_return fail(session.error());

    if (const QList<QStringList> rounds = attemptsFrom(**session, true);
        answers->isEmpty() && !rounds.isEmpty()) {
        for (const QString &attempt : rounds.last()) {
            if (const auto changed = reopen(engine, attempt, *settingsOptions(arguments)); !changed)
                co_return fail(changed.error());
        }
        co_return co_await followAttempts(engine, **session, rounds.last().first(), arguments.has("--json"),
                                          cancel);
    }
    Follower follower(*session, arguments.has("--json"), cancel);
    if (!arguments.has("--try"))
        co_return co_await follower.follow((*session)->resume(*answers));
    for (const event::Answer &approval : *answers) {
        if (const auto tried = co_await printTrial(**session, approval, arguments.has("--json"), cancel);
            !tried)
            co_return fail(tried.error());
    }
    co_return follower.conclude(
        {EndReason::Paused, "That was a trial in a throw-away copy. The approval is still pending."});
}

Task<Result<int>> cancelThread(Engine &engine, Arguments arguments, Cancel cancel)
{
    const auto session = engine.session(arguments.value("THREAD"));
    if (!session)
        co_return fail(session.error());
    const std::stop_callback onSignal(cancel, [&] {
        for (const auto &open : engine.openSessions())
            open->tasks.cancel();
    });
    Result<> stopped = co_await (*session)->cancel();
    for (const QStringList &round : attemptsFrom(**session, false)) {
        const Result<> too = co_await stopAttempts(engine, round.first());
        stopped = stopped ? too : stopped;
    }
    co_return stopped.map([] { return int(Finished); });
}

} // namespace

Task<Result<std::shared_ptr<Session>>> sessionFor(Engine &engine, Arguments arguments,
                                                  std::optional<QString> thread)
{
    const auto options = settingsOptions(arguments);
    if (!options)
        co_return fail(options.error());
    const QStringList context = arguments.values("--context");
    if (std::ranges::any_of(context, [](const QString &pair) { return pair.indexOf('=') < 1; }))
        co_return fail("--context takes KEY=VALUE.", Error::Kind::Usage);

    const auto session = thread
                             ? reopen(engine, *thread, *options)
                             : (co_await engine.createThread(*options)).and_then([&](const Thread &created) {
                                   return engine.session(created.id);
                               });
    if (const auto kept =
            session && arguments.has("--remember") ? (*session)->state.remember(*options) : success();
        !kept)
        co_return fail(kept.error());
    for (const QString &pair : session ? context : QStringList())
        (*session)->state.setContext(pair.section('=', 0, 0), pair.section('=', 1));
    co_return session;
}

QList<Parameter> threadOptions()
{
    return sandboxParameters() + modelParameters() + agentParameters() +
           QList<Parameter>{{"--remember",
                             {},
                             "Give the mode, model, check, network, rules, hosts and "
                             "mounts named here to this project's later threads"}};
}

QList<Command> runCommands()
{
    const Parameter thread = threadParameter();
    const QList<Parameter> options = threadOptions();
    const QList<Parameter> forRun{
        {"PROMPT", {}, "The task; - reads it from standard input", {}, true},
        {"--thread", "THREAD", "Continue this thread"},
        {"--attempts", "N", "Run it in N forks at once, and rank them. --model and --agent may be repeated"},
        {"--from", "SNAPSHOT", "With --attempts and --thread: start them at this snapshot"},
        {"--first-pass", {}, "With --attempts: stop the rest once one passes the check"}};
    const QList<Parameter> forResume{
        thread,
        {"--approve", "ID", "Let the call run", {}, false, true},
        {"--input", "JSON", "After --approve or --try: use this input", {}, false, true},
        {"--always", {}, "After --approve: also allow the like from now on", {}, false, true},
        {"--deny", "ID", "Refuse it", {}, false, true},
        {"--reason", "TEXT", "After --deny: tell the model why", {}, false, true},
        {"--answer", "ID TEXT", "Answer a question", {}, false, true},
        {"--try", "ID", "Run the command in a throw-away copy, and leave it pending"}};
    return {{"run", "Run an agent without the window", forRun + options, runPrompt},
            {"resume", "Answer interrupts and go on, or recover after a crash", forResume + options,
             resumeThread},
            {"cancel",
             "Stop a thread's run, wherever it runs, and withdraw its interrupts",
             {thread},
             cancelThread}};
}

} // namespace paddock::cli
