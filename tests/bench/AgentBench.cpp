// Times the real `paddock run` against an instant model, beside baselines taken in the same run.
// Usage: AgentBench [CASE...], of: small tree dependencies copies flood long conversations threads huge
// attempts pods reopen large gateway agents. By default, all but huge.
#include "base/System.h"
#include "core/journal/Journal.h"
#include "tests/support/core/Cli.h"
#include "tests/support/core/InstalledAgents.h"
#include "tests/support/sandbox/DriverFixture.h"
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/sandbox/SourceTree.h"

#include <QElapsedTimer>
#include <unistd.h>

using namespace paddock;
using namespace paddock::test;

namespace {

struct Timing {
    double firstRequestMs = 0;
    std::vector<double> stepMs; // from the model's reply to the next request
    double peakMiB = 0;

    double stepsAround(size_t from) const
    {
        return median({stepMs.begin() + from, stepMs.begin() + from + 20});
    }
};

using Agent = std::function<std::unique_ptr<QProcess>(Cli &)>;
using Command = std::function<MockCall(int step)>;

void report(const QString &name, QJsonObject figures)
{
    for (auto figure : figures)
        figure = QString::number(figure.toDouble(), 'g', 3).toDouble();
    std::printf("{\"case\":\"%s\",%s\n", qPrintable(name), jsonText(figures).mid(1).constData());
    std::fflush(stdout);
}

void runToEnd(QProcess &process)
{
    QEventLoop loop;
    QObject::connect(&process, &QProcess::finished, &loop, &QEventLoop::quit);
    QObject::connect(&process, &QProcess::readyReadStandardOutput, &loop,
                     [&] { process.readAllStandardOutput(); });
    if (process.state() != QProcess::NotRunning)
        loop.exec();
    if (process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0)
        qFatal("%s failed: %s", qPrintable(process.program()), process.readAllStandardError().constData());
}

double peakMiBOf(const QProcess &process)
{
    const QByteArray status = loadFile(QString("/proc/%1/status").arg(process.processId())).value_or("");
    return status.mid(status.indexOf("VmHWM:")).simplified().split(' ').value(1).toDouble() / 1024;
}

std::unique_ptr<QProcess> startPaddock(Cli &cli)
{
    return cli.start(cli.runArguments({"--mode", "auto", "--max-steps", "100000"}));
}

MockCall writeOneFile(int step)
{
    return {"Bash", QJsonObject{{"command", QString("echo hi > f%1").arg(step)}}};
}

Timing timeRun(Cli &cli, int steps, const Command &command = writeOneFile, const Agent &agent = startPaddock)
{
    runShell(cli.workspace.path(), "rm -f f[0-9]*; sync");
    Timing timing;
    QElapsedTimer timer;
    std::unique_ptr<QProcess> process;
    int step = 0;
    cli.model.setLean(true);
    cli.model.otherwise([&](const MockRequest &) {
        const double elapsed = static_cast<double>(timer.nsecsElapsed()) / 1e6;
        (step == 0 ? timing.firstRequestMs : timing.stepMs.emplace_back()) = elapsed;
        if (step == steps) {
            timing.peakMiB = peakMiBOf(*process);
            return MockReply{"Done."};
        }
        timer.restart();
        return MockReply{.calls = {command(++step)}};
    });
    timer.start();
    process = agent(cli);
    runToEnd(*process);
    if (steps > 0 && !cli.workspace.has(QString("f%1").arg(steps)))
        qFatal("The last step left no file, so the commands did not run.");
    return timing;
}

double firstRequestMs(Cli &cli, const Agent &agent = startPaddock)
{
    std::vector<double> times(9);
    std::ranges::generate(times, [&] { return timeRun(cli, 0, writeOneFile, agent).firstRequestMs; });
    return median(times);
}

double freshSandboxMs()
{
    return medianMs(
        101, [] {},
        [] {
            QProcess process;
            process.start(
                "bwrap",
                QString("--ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-all bash -c true")
                    .split(' '));
            runToEnd(process);
        });
}

double shadowGitMs(const Cli &cli)
{
    const Folder shadow;
    const QString git = "git --git-dir=" + shadow.path() + " --work-tree=. ";
    const QString checkpoint = git + "add -A && " + git + "write-tree";
    runShell(cli.workspace.path(), git + "init -q && " + checkpoint + " && sync");
    int edits = 0;
    return medianMs(
        7, [&] { cli.workspace.write("edited", sourceText(++edits)); },
        [&] { runShell(cli.workspace.path(), checkpoint); });
}

double storedKiB(const Cli &cli)
{
    return runShell(cli.home.path(), "du -sk .").split('\t').first().toDouble();
}

void inTreeOf(int files)
{
    Cli cli;
    writeSourceTree(cli.workspace, files);
    const Timing timing = timeRun(cli, 500);
    const double step = median(timing.stepMs);
    const double sandbox = freshSandboxMs();
    const double git = shadowGitMs(cli);
    report(QString("500 steps, %1 files").arg(files),
           {{"stepMs", step},
            {"freshSandboxMs", sandbox},
            {"shadowGitMs", git},
            {"stepOverSandbox", step / sandbox},
            {"gitOverStep", git / step},
            {"lateOverEarly", timing.stepsAround(480) / timing.stepsAround(1)},
            {"firstStepMs", timing.stepMs.front()},
            {"firstRequestMs", firstRequestMs(cli)},
            {"peakMiB", timing.peakMiB}});
}

// PADDOCK_DEPENDENCIES names a real .venv or node_modules. It is linked in, as uv and pnpm do it.
void withDependencies()
{
    const QString folder = qEnvironmentVariable("PADDOCK_DEPENDENCIES");
    if (folder.isEmpty())
        qFatal("Set PADDOCK_DEPENDENCIES, or run ./dev bench.");
    Cli plain;
    Cli cli;
    writeSourceTree(plain.workspace, 10);
    writeSourceTree(cli.workspace, 10);
    runShell(cli.workspace.path(), QString("cp -al '%1' . || cp -a '%1' .").arg(folder));
    const double files = runShell(cli.workspace.path(), "find . -type f | wc -l").toDouble();
    const double first = timeRun(cli, 1).stepMs.front();
    const Folder shadow;
    const QString git = "git --git-dir=" + shadow.path() + " --work-tree=. ";
    const double gitMs =
        medianMs(1, [] {}, [&] { runShell(cli.workspace.path(), git + "init -q && " + git + "add -A -f"); });
    std::vector<double> with;
    std::vector<double> without;
    for (int round = 0; round < 5; ++round) {
        without.push_back(median(timeRun(plain, 200).stepMs));
        with.push_back(median(timeRun(cli, 200).stepMs));
    }
    report("dependencies", {{"files", files},
                            {"stepMs", median(with)},
                            {"stepOverPlain", median(with) / median(without)},
                            {"firstStepMs", first},
                            {"gitOverFirst", gitMs / first}});
}

// A fork ends with its files on disk, which a worktree does not wait for.
void copies()
{
    Cli cli;
    const Folder trees;
    writeSourceTree(cli.workspace, 50'000);
    runShell(cli.workspace.path(), "git init -q; git add -A; git -c gc.auto=0 commit -qm all; git gc -q");
    timeRun(cli, 1);
    const QString thread = cli({"threads", "--json"}).thread();
    const auto settle = [] { sync(); };
    std::vector<double> fork;
    std::vector<double> git;
    std::vector<double> synced;
    for (int round = 0; round < 5; ++round) {
        fork.push_back(medianMs(1, settle, [&] { runToEnd(*cli.start({"fork", thread})); }));
        git.push_back(medianMs(1, settle, [&] {
            runShell(cli.workspace.path(),
                     "git worktree add -q --detach " + trees.path(QString::number(round)));
        }));
        synced.push_back(git.back() + medianMs(1, [] {}, settle));
    }
    const double copying = timeRun(cli, 0, writeOneFile, [](Cli &same) {
                               return same.start(same.runArguments({"--copy"}));
                           }).firstRequestMs;
    report("a copy of 50000 files", {{"forkMs", median(fork)},
                                     {"overWorktree", median(fork) / median(git)},
                                     {"overSyncedWorktree", median(fork) / median(synced)},
                                     {"firstRequestMs", copying}});
}

void flood()
{
    Cli cli;
    const double quiet = timeRun(cli, 1).peakMiB;
    const Timing loud = timeRun(
        cli, 1, [](int) { return MockCall{"Bash", R"({"command": "yes | head -c 1000000000; touch f1"})"}; });
    report("1 GB of output",
           {{"peakMiB", loud.peakMiB}, {"extraMiB", loud.peakMiB - quiet}, {"ms", loud.stepMs.front()}});
}

void longRuns()
{
    Cli cli;
    constexpr int steps = 5000;
    const Timing timing = timeRun(cli, steps);
    report("5,000 steps", {{"step20Ms", timing.stepsAround(10)},
                           {"step2000Ms", timing.stepsAround(1990)},
                           {"step2000OverStep20", timing.stepsAround(1990) / timing.stepsAround(10)},
                           {"lastStepMs", timing.stepsAround(steps - 20)},
                           {"storedKiBPerStep", storedKiB(cli) / steps},
                           {"peakMiB", timing.peakMiB}});
}

void reopening()
{
    Cli cli;
    writeSourceTree(cli.workspace, 200'000);
    const Folder shadow;
    const QString git =
        "git -c gc.auto=0 -c user.name=a -c user.email=a@b --git-dir=" + shadow.path() + " --work-tree=. ";
    runShell(cli.workspace.path(), git + "init -q && " + git + "add -A && " + git + "commit -qm a");
    timeRun(cli, 1);
    std::vector<double> waits(5);
    std::ranges::generate(waits, [&] { return timeRun(cli, 1).stepMs.front(); });
    const double status = medianMs(5, [] {}, [&] { runShell(cli.workspace.path(), git + "status"); });
    report("reopening 200,000 files",
           {{"firstCallMs", median(waits)}, {"gitStatusMs", status}, {"overGit", median(waits) / status}});
}

// Its peak, and how long it takes.
std::pair<double, double> measure(const Cli &cli, const QStringList &arguments)
{
    QElapsedTimer timer;
    timer.start();
    const auto process = cli.start(arguments);
    double peak = 0;
    while (!process->waitForFinished(20) && process->state() != QProcess::NotRunning) {
        peak = std::max(peak, peakMiBOf(*process));
        QCoreApplication::processEvents();
    }
    runToEnd(*process);
    return {peak, double(timer.elapsed()) / 1000};
}

void largeInputs()
{
    Cli cli;
    QFile file(cli.home.path("long.jsonl"));
    file.open(QIODevice::WriteOnly);
    for (int turn = 0; file.size() < 200'000'000; ++turn) {
        const QString text = sourceText(turn) + sourceText(-turn) + sourceText(turn + 1'000'000);
        file.write(jsonText(QJsonObject{{"role", turn % 2 ? "assistant" : "user"}, {"content", text}}) +
                   '\n');
    }
    file.close();
    const auto [importPeak, importSeconds] = measure(cli, {"import", file.fileName()});
    const double exportPeak =
        measure(cli, {"export", cli({"threads", "--json"}).thread(), "--output", cli.home.path("out.json")})
            .first;
    const auto [searchPeak, searchSeconds] = measure(cli, {"search", "absent"});
    const auto beside = cli.start({"import", cli.home.path("out.json")});
    const std::vector<double> steps = timeRun(cli, 400).stepMs;
    runToEnd(*beside);
    report("a conversation of 200 MB",
           {{"importMiB", importPeak},
            {"importSeconds", importSeconds},
            {"exportMiB", exportPeak},
            {"firstSearchMiB", searchPeak},
            {"firstSearchSeconds", searchSeconds},
            {"longestStepBesideImportMs", *std::max_element(steps.begin() + 1, steps.end())}});

    Cli writing;
    const QString content = QString(sourceText(1)).repeated(27'000'000 / sourceText(1).size());
    report("a Write of 27 MB",
           {{"peakMiB", timeRun(writing, 1, [&](int) {
                            return MockCall{"Write", QJsonObject{{"path", "f1"}, {"content", content}}};
                        }).peakMiB}});
}

void manyConversations()
{
    Cli cli;
    timeRun(cli, 20);
    const auto journal = must(Journal::open(cli.home.path("paddock.db")));
    Thread thread = must(journal->threads()).first();
    const QList<Event> events = must(journal->events(thread.id));
    must(journal->database().transaction([&] {
        for (int copies = 1; copies < 1000; ++copies) {
            const QString id = randomId();
            must(journal->addThread({.id = id, .settings = thread.settings}));
            for (const Event &event : events)
                must(journal->append(id, event));
        }
        return success();
    }));
    report("1,000 conversations",
           {{"listMs", medianMs(
                           9, [] {}, [&] { runToEnd(*cli.start({"threads", "--json"})); })},
            {"firstRequestMs", firstRequestMs(cli)},
            {"stepMs", median(timeRun(cli, 100).stepMs)}});
}

void manyThreads()
{
    constexpr int threads = 20;
    constexpr int steps = 100;
    Cli cli;
    cli.model.setLean(true);
    cli.model.otherwise([](const MockRequest &request) {
        const int step = request.bytes.count("tool_call_id");
        return step == steps ? MockReply{"Done."} : MockReply{.calls = {writeOneFile(step + 1)}};
    });
    const double total = medianMs(
        1, [] {},
        [&] {
            std::vector<std::unique_ptr<QProcess>> processes(threads);
            for (auto &process : processes)
                process = cli.start(cli.runArguments({"--mode", "auto", "--scope", "thread"}));
            for (const auto &process : processes)
                runToEnd(*process);
        });
    report("20 threads at once", {{"stepsPerSecond", threads * steps / total * 1000}, {"totalMs", total}});
}

// By itself, with no sandbox and no snapshots, which is its fastest.
std::unique_ptr<QProcess> startAlone(const AgentScript &script, Cli &cli)
{
    auto process = std::make_unique<QProcess>();
    QProcessEnvironment environment = cli.environment;
    environment.insert("ANTHROPIC_BASE_URL", cli.model.baseUrl().chopped(3));
    process->setProcessEnvironment(environment);
    process->setWorkingDirectory(cli.workspace.path());
    process->setStandardInputFile(QProcess::nullDevice());
    const QString provider =
        "model_providers.mock={name='mock',wire_api='responses',base_url='" + cli.model.baseUrl() + "'}";
    if (script.isCodex())
        process->start("codex", {"exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", "-m",
                                 "mock", "-c", provider, "-c", "model_provider=mock", "-c",
                                 "features.plugins=false", "-c", "features.apps=false", "Go"});
    else
        process->start("claude", {"-p", "Go", "--model=mock", "--allowedTools=Bash"});
    return process;
}

void besideOtherAgents()
{
    if (const QString why = InstalledAgents::skipReason(); !why.isEmpty())
        qFatal("%s", qPrintable(why));
    const InstalledAgents installed;
    for (const QString name : {"claude-code", "codex"}) {
        const AgentScript script{name};
        Cli cli;
        cli.environment.insert("ANTHROPIC_API_KEY", "made-up-key");
        const auto text = [](int step) { return QString("echo hi > f%1").arg(step); };
        const Command hosted = [&](int step) { return script.command(text(step)); };
        const Command own = [&](int step) {
            return script.isCodex() ? MockCall("exec_command", QJsonObject{{"cmd", text(step)}})
                                    : writeOneFile(step);
        };
        const Agent alone = std::bind_front(startAlone, script);
        const Agent inPaddock = [&](Cli &same) {
            return same.start(same.runArguments({"--mode", "auto", "--agent", name}));
        };
        std::vector<double> aloneMs;
        std::vector<double> hostedMs;
        for (int round = 0; round < 5; ++round) {
            aloneMs.push_back(median(timeRun(cli, 30, own, alone).stepMs));
            hostedMs.push_back(median(timeRun(cli, 30, hosted, inPaddock).stepMs));
        }
        report(name, {{"aloneStepMs", median(aloneMs)},
                      {"stepMs", median(hostedMs)},
                      {"stepOverAlone", median(hostedMs) / median(aloneMs)},
                      {"aloneFirstRequestMs", firstRequestMs(cli, alone)},
                      {"firstRequestMs", firstRequestMs(cli, inPaddock)},
                      {"builtInFirstRequestMs", firstRequestMs(cli)}});
    }
}

// Against a model that takes 1 s for each of five steps.
void manyAttempts()
{
    const auto measure = [](int count) {
        Cli cli;
        for (int file = 0; file < 10; ++file)
            cli.workspace.write(QString("source%1").arg(file), sourceText(file));
        std::unique_ptr<QProcess> process;
        double peakMiB = 0;
        cli.model.setLean(true);
        cli.model.otherwise([&](const MockRequest &request) {
            peakMiB = peakMiBOf(*process);
            const int step = int(request.toolResults().size()) + 1;
            MockReply reply = step == 5 ? MockReply{"Done."} : MockReply{.calls = {writeOneFile(step)}};
            reply.delayMs = 1000;
            return reply;
        });
        QElapsedTimer timer;
        timer.start();
        process = cli.start(cli.runArguments(
            {"--mode", "auto", "--check", "test -e f4", "--attempts", QString::number(count)}));
        runToEnd(*process);
        return std::pair(double(timer.elapsed()), peakMiB);
    };
    const auto [oneMs, oneMiB] = measure(1);
    const auto [allMs, allMiB] = measure(32);
    report("32 attempts", {{"oneMs", oneMs},
                           {"allMs", allMs},
                           {"allOverOne", allMs / oneMs},
                           {"moreMiBEach", (allMiB - oneMiB) / 31}});
}

void attemptsInPods()
{
    constexpr int count = 16;
    const DriverFixture cluster("kubernetes");
    if (!cluster.skipReason().isEmpty())
        return qWarning("No pods: %s.", qPrintable(cluster.skipReason()));
    Cli cli;
    cli.home.write("config.json", jsonText(cluster.config()));
    QElapsedTimer timer;
    std::vector<double> firstCallMs;
    cli.model.otherwise([&](const MockRequest &request) {
        if (request.toolResults().isEmpty())
            return MockReply{.calls = {writeOneFile(1)}};
        firstCallMs.push_back(double(timer.elapsed()));
        return MockReply{"Done."};
    });
    const QStringList options{"--mode",  "allow-all",  "--network", "on",
                              "--check", "test -e f1", "--attempts"};
    timer.start();
    runToEnd(*cli.start(cli.runArguments(options + QStringList("1"))));
    const double aloneMs = std::exchange(firstCallMs, {}).at(0);
    timer.start();
    runToEnd(*cli.start(cli.runArguments(options + QStringList(QString::number(count)))));
    report("16 attempts in pods", {{"aloneFirstCallMs", aloneMs},
                                   {"soonestFirstCallMs", firstCallMs.at(0)},
                                   {"medianFirstCallMs", median(firstCallMs)},
                                   {"latestFirstCallMs", firstCallMs.at(count - 1)},
                                   {"allMs", double(timer.elapsed())}});
}

// The same client asks the same server with requests of 50 KB, by the gateway and past it.
void throughGateway()
{
    const QString script =
        "import statistics\n"
        "def timed():\n"
        " global connection; connection = None; times = []\n"
        " for i in range(300): t = time.perf_counter(); assert model('Some words. ' * 4200 + str(i))[0] == "
        "200; times.append(time.perf_counter() - t)\n"
        " return statistics.median(times) * 1000\n"
        "through = timed(); os.environ['URL'] = prompt; say(json.dumps([through, timed()]))";
    QJsonObject figures;
    for (const bool takesSnapshots : {false, true}) {
        Cli cli;
        cli.home.write("config.json",
                       jsonText(QJsonObject{{"agents", QJsonObject{{"timer", scriptedAgent(script)}}},
                                            {"snapshots", QJsonObject{{"enabled", takesSnapshots}}}}));
        cli.model.setLean(true);
        cli.model.otherwise([](const MockRequest &) { return MockReply{"Hello"}; });
        const auto process = cli.start(cli.runArguments(
            {"--agent", "timer", "--network", "on", "--max-steps", "1000"}, cli.model.baseUrl()));
        QEventLoop loop;
        QObject::connect(process.get(), &QProcess::finished, &loop, &QEventLoop::quit);
        loop.exec();
        const QJsonValue times = must(
            parseJson(Cli::finish(*process).lines("assistant").value(0).value("text").toString().toUtf8()));
        figures[takesSnapshots ? "addedWithSnapshotMs" : "addedMs"] =
            times[0].toDouble() - times[1].toDouble();
        figures["directMs"] = times[1];
    }
    report("gateway", figures);
}

} // namespace

int main(int argc, char **argv)
{
    isolateForAgents();
    const QCoreApplication application(argc, argv);
    const QMap<QString, std::function<void()>> cases{{"small", [] { inTreeOf(10); }},
                                                     {"tree", [] { inTreeOf(50'000); }},
                                                     {"huge", [] { inTreeOf(500'000); }},
                                                     {"dependencies", withDependencies},
                                                     {"copies", copies},
                                                     {"flood", flood},
                                                     {"long", longRuns},
                                                     {"conversations", manyConversations},
                                                     {"threads", manyThreads},
                                                     {"attempts", manyAttempts},
                                                     {"pods", attemptsInPods},
                                                     {"reopen", reopening},
                                                     {"large", largeInputs},
                                                     {"gateway", throughGateway},
                                                     {"agents", besideOtherAgents}};
    const QStringList usual{"small",  "tree",          "dependencies", "copies",   "flood",
                            "long",   "conversations", "threads",      "attempts", "pods",
                            "reopen", "large",         "gateway",      "agents"};
    for (const QString &name : argc > 1 ? QCoreApplication::arguments().mid(1) : usual)
        cases.value(name, [&] { qFatal("There is no case \"%s\".", qPrintable(name)); })();
    return 0;
}
