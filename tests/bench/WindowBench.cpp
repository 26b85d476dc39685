// Measures the window, and prints one JSON object for each figure. Name cases to run only those.

#include "base/System.h"
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/sandbox/SourceTree.h"
#include "tests/support/ui/Load.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QLabel>
#include <QProcess>
#include <QSpinBox>
#include <cstdio>

using namespace paddock;
using namespace paddock::test;

namespace {

void report(const QString &name, double value, const QString &unit, QJsonObject more = {})
{
    more.insert("name", name);
    more.insert("value", std::round(value * 10) / 10);
    more.insert("unit", unit);
    std::puts(jsonText(more).constData());
    std::fflush(stdout);
}

void reportStall(const QString &name, const StallMeter &meter)
{
    report(name, meter.longestMs(), "ms", {{"cpuMs", std::round(meter.longestCpuMs())}});
}

double residentMiB()
{
    return residentBytes() / 1048576.0;
}

void waitForText(const WindowRig &rig, const QString &text)
{
    spinUntil([&] { return rig.evaluate("document.body.textContent.includes('" + text + "')").toBool(); });
}

void waitForRunToEnd(const WindowRig &rig)
{
    spinUntil([&] { return rig.workbench().timeline().end() && !rig.workbench().isRunning(); });
}

void openLongThread(WindowRig &rig)
{
    rig.openThread(addLongThread(rig, 10'000));
    waitForText(rig, "The end.");
    spinFor(500);
}

void benchOpen(WindowRig &rig)
{
    const QString thread = addLongThread(rig, 10'000);
    QList<double> times;
    for (int round = 0; round < 5; ++round) {
        rig.newConversation();
        spinUntil([&] { return !rig.pageText().contains("The end."); });
        spinFor(500);
        const double start = clockMs(CLOCK_MONOTONIC);
        rig.workbench().openThread(thread);
        waitForText(rig, "The end.");
        times.append(clockMs(CLOCK_MONOTONIC) - start);
    }
    const double first = times.first();
    std::ranges::sort(times);
    report("open a thread of 10,000 events", times[times.size() / 2], "ms", {{"firstMs", std::round(first)}});
}

void benchTyping(WindowRig &rig)
{
    openLongThread(rig);
    rig.mock.say("Received.");
    QWidget *prompt = rig.find("prompt");
    const StallMeter meter;
    for (const char letter : QByteArray("Type this prompt at a brisk pace, and then send it\r")) {
        QTest::keyClick(prompt, letter);
        spinFor(20);
    }
    waitForText(rig, "Received.");
    reportStall("longest stall while typing and sending in 10,000 events", meter);
}

void benchStreaming(WindowRig &rig)
{
    constexpr int deltas = 10'000;
    const QStringList words{"Some ",     "**bold** ",   "words ", "and ",    "`code` ",     "in ", "a ",
                            "line.\n\n", "```python\n", "def ",   "f(x):\n", "    return ", "x\n", "```\n\n"};
    openLongThread(rig);
    rig.mock.reply({.text = "Begin.\n\n", .held = true});
    rig.send("Stream");
    waitForText(rig, "Begin.");
    const StallMeter meter;
    QElapsedTimer clock;
    clock.start();
    int sent = 0;
    spinUntil([&] {
        for (; sent < std::min<qint64>(clock.elapsed(), deltas); ++sent)
            rig.mock.stream(words[sent % words.size()]);
        return sent == deltas;
    });
    rig.mock.release();
    waitForRunToEnd(rig);
    spinFor(500);
    reportStall("longest stall while streaming 1,000 deltas a second", meter);
}

void benchScrolling(WindowRig &rig)
{
    openLongThread(rig);
    const StallMeter meter;
    for (int frame = 0; frame < 300; ++frame) {
        rig.evaluate(frame % 50 == 0 ? "scrollBy(0, -20000)" : "scrollBy(0, -120)");
        spinFor(16);
    }
    reportStall("longest stall while scrolling", meter);
}

void benchPrinting(WindowRig &rig)
{
    rig.mock.call("Bash",
                  QJsonObject{{"command", "yes 'a line of output from a build' | head -c 1000000000"}});
    rig.mock.say("Printed.");
    const double before = residentMiB();
    const StallMeter meter;
    rig.send("Print");
    waitForRunToEnd(rig);
    spinFor(500);
    reportStall("longest stall while printing 1 GB", meter);
    report("memory growth after printing 1 GB", residentMiB() - before, "MiB");
}

void benchMemory(WindowRig &rig)
{
    QJsonArray samples;
    for (int thousand = 0; thousand < 5; ++thousand) {
        recordResults(rig, 1000, 100'000);
        samples.append(std::round(residentMiB()));
    }
    report("memory after 5,000 results of 100 KB", residentMiB(), "MiB", {{"eachThousand", samples}});
}

void benchAttempts(WindowRig &rig)
{
    rig.mock.otherwise([](const MockRequest &request) {
        const MockCall call("Bash", QJsonObject{{"command", "echo hi >> log"}});
        MockReply reply = request.toolResults().size() == 4 ? MockReply{"Done."} : MockReply{.calls = {call}};
        reply.delayMs = 1000;
        return reply;
    });
    rig.type("prompt", "Go");
    rig.click("attemptButton");
    rig.find<QSpinBox>("attemptCount")->setValue(32);
    spinFor(500);
    const StallMeter meter;
    rig.click("confirmAction");
    const auto *summary = rig.find<QLabel>("attemptsSummary");
    waitUntil([&] { return summary->text().startsWith("32 finished"); });
    reportStall("longest stall while 32 attempts run", meter);
}

void benchIdle(WindowRig &rig)
{
    constexpr int idleMs = 10'000;
    rig.mock.call("Bash", QJsonObject{{"command", "echo hello"}});
    rig.mock.say("Done.");
    rig.run("Say hello");
    rig.find("prompt")->clearFocus(); // or its cursor blinks
    spinFor(5000);
    const double before = clockMs(CLOCK_PROCESS_CPUTIME_ID);
    spinFor(idleMs);
    report("processor time of an idle window in 10 s", clockMs(CLOCK_PROCESS_CPUTIME_ID) - before, "ms");
}

// With its share of what it has in common with other processes, Chromium's among them.
double memoryOfTreeMiB(qint64 process)
{
    const QByteArray sums = loadFile(QString("/proc/%1/smaps_rollup").arg(process)).value_or("");
    double total = sums.mid(sums.indexOf("Pss:")).simplified().split(' ').value(1).toDouble() / 1024;
    for (const QByteArray &child : runShell("/", QString("pgrep -P %1 || true").arg(process)).split('\n'))
        total += child.isEmpty() ? 0 : memoryOfTreeMiB(child.toLongLong());
    return total;
}

// Of the real program on a project, until its conversation can be drawn.
void benchStart()
{
    const Folder home;
    const Folder project;
    project.write("main.c", "");
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("PADDOCK_HOME", home.path());
    environment.insert("QT_LOGGING_RULES", "paddock.engine=true");
    const std::array programs{QApplication::applicationDirPath() + "/EmptyWindow",
                              programPath("paddock-gui")};
    std::array<std::vector<double>, 2> times;
    std::array<std::vector<double>, 2> memory;
    for (size_t round = 0; round < 14; ++round) {
        QProcess process;
        process.setProcessEnvironment(environment);
        const double start = clockMs(CLOCK_MONOTONIC);
        process.start(programs.at(round % 2), {project.path()});
        process.setReadChannel(QProcess::StandardError);
        for (QByteArray said; !(said += process.readAll()).contains("the page is ready");) {
            if (!process.waitForReadyRead())
                qFatal("%s showed no page.", qPrintable(process.program()));
        }
        times.at(round % 2).push_back(clockMs(CLOCK_MONOTONIC) - start);
        spinFor(1500);
        memory.at(round % 2).push_back(memoryOfTreeMiB(process.processId()));
        process.terminate();
        process.waitForFinished();
    }
    report("start", median(times[1]), "ms", {{"emptyWindow", std::round(median(times[0]))}});
    report("memory at the start", median(memory[1]), "MiB", {{"emptyWindow", std::round(median(memory[0]))}});
}

} // namespace

int main(int argc, char **argv)
{
    const QApplication application(argc, argv);
    const QStringList wanted = QApplication::arguments().mid(1);
    const QList<std::pair<QString, void (*)(WindowRig &)>> cases{
        {"open", benchOpen},           {"typing", benchTyping},     {"streaming", benchStreaming},
        {"scrolling", benchScrolling}, {"printing", benchPrinting}, {"memory", benchMemory},
        {"attempts", benchAttempts},   {"idle", benchIdle}};
    if (wanted.isEmpty() || wanted.contains("start"))
        benchStart();
    for (const auto &[name, run] : cases) {
        if (!wanted.isEmpty() && !wanted.contains(name))
            continue;
        WindowRig rig({{"mode", "auto"}});
        rig.mock.setLean(true);
        rig.evaluate("0");
        run(rig);
    }
}
