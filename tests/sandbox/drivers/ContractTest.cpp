#include "tests/support/sandbox/DriverFixture.h"

#include <QCryptographicHash>
#include <QRandomGenerator>
#include <QSignalSpy>
#include <QTcpServer>
#include <QTcpSocket>

using namespace paddock;
using namespace paddock::test;
using Reason = ProcessEnd::Reason;

#define NEEDS_COMMANDS()                                                                                     \
    if (!m_sandbox->info().runsCommands)                                                                     \
    QSKIP("this driver runs no commands")

namespace {

struct Bench {
    explicit Bench(const QString &driver) : fixture(driver) {}

    DriverFixture fixture;
    Folder folder;
    std::shared_ptr<Sandbox> sandbox;
};

// The workspace's name holds what trips up shells and option parsers.
const QString workspaceName = "it's a, $work";

QByteArray noise(qsizetype size)
{
    QRandomGenerator random(7);
    QByteArray bytes(size, 0);
    for (char &byte : bytes)
        byte = static_cast<char>(random.bounded(256));
    return bytes;
}

QStringList pathsIn(const Listing &listing)
{
    QStringList paths;
    for (const FileEntry &entry : listing.entries)
        paths.append(entry.path);
    return paths;
}

} // namespace

// What every driver must do. Each keeps one sandbox for all the cases.
class ContractTest : public QObject {
    Q_OBJECT

    std::map<QString, Bench> m_benches;
    std::shared_ptr<Sandbox> m_sandbox;
    const Folder *m_folder = nullptr;

    QString path(const QString &name = {}) const { return m_folder->path(workspaceName + '/' + name); }
    void put(const QString &name, const QByteArray &bytes) const
    {
        m_folder->write(workspaceName + '/' + name, bytes);
    }
    QByteArray onDisk(const QString &name) const { return m_folder->read(workspaceName + '/' + name); }
    ProcessOutput run(const QString &command) const { return inside(m_sandbox, command); }

    bool anyAlive(const QString &pidFile) const
    {
        return run("for pid in $(cat " + pidFile + "); do kill -0 $pid && exit 0; done; exit 1")
                   .end.exitCode == 0;
    }

    QByteArray search(const QStringList &options, const QString &where) const
    {
        QByteArray found;
        const auto sink = [&](OutputStream, const QByteArray &bytes) { found += bytes; };
        await(must(m_sandbox->ripgrep(options, where, sink))->finished());
        return found;
    }

private slots:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver :
             {"files", "local", "bwrap", "container", "ssh", "kubernetes", "custom", "vm"})
            QTest::newRow(driver) << QString(driver);
    }

    void init()
    {
        QFETCH_GLOBAL(QString, driver);
        Bench &bench = m_benches.try_emplace(driver, driver).first->second;
        if (!bench.fixture.skipReason().isEmpty())
            QSKIP(qPrintable(bench.fixture.skipReason()));
        m_folder = &bench.folder;
        if (!bench.sandbox) {
            qputenv("HOST_SECRET", "hunter2");
            for (const char *name : {".git/config", "data/journal"})
                put(name, "needle in private");
            m_folder->write(workspaceName + "-sibling/secret", "secret");
            m_folder->write("skills/guide.md", "guide");
            SandboxSpec spec = bench.fixture.spec(m_folder->path(workspaceName));
            spec.skillRoots = {m_folder->path("skills"), m_folder->path("no-skills")};
            spec.hidden = {path("data")};
            spec.environment = {{"GRANTED", "yes"}};
            bench.sandbox = Sandbox::create(spec);
            must(bench.sandbox->start());
        }
        m_sandbox = bench.sandbox;
    }

    void cleanupTestCase()
    {
        for (const auto &[driver, bench] : m_benches) {
            if (bench.sandbox)
                await(bench.sandbox->stop());
            if (bench.sandbox && driver == "container")
                QCOMPARE(bench.fixture.containers(), QStringList());
            if (bench.sandbox && driver == "kubernetes")
                QCOMPARE(bench.fixture.onCluster("kubectl get pods --output=name"), "");
            QCOMPARE(bench.fixture.instances(), QStringList());
        }
        m_sandbox.reset();
        m_benches.clear();
    }

    void writesAndReadsAnyBytes()
    {
        // Ctrl+P Ctrl+Q detaches a container engine, and "~." after a newline ends ssh.
        const QByteArray bytes = "\x10\x11\n~.\r\n" + noise(3'000'000);
        const WrittenFile written = must(m_sandbox->write("new/deep/blob", bytes));
        QVERIFY(written.created);
        QCOMPARE(written.size, bytes.size());
        QCOMPARE(written.sha256, QCryptographicHash::hash(bytes, QCryptographicHash::Sha256).toHex());
        QVERIFY(onDisk("new/deep/blob") == bytes);
        QVERIFY(must(m_sandbox->read(path("new/deep/blob"))).bytes == bytes);
        QCOMPARE(must(m_sandbox->read("new/./deep/../deep/blob", 2, 3)).bytes, "\n~.");
        QCOMPARE(await(m_sandbox->read("new/none")).error().kind, Error::Kind::NotFound);
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->write("new", "x"))), "is a folder");
    }

    void pagesByLines()
    {
        QCOMPARE(must(m_sandbox->write("lines", "one\r\n  two\nthree\nlast")).lines, 4);
        const FileLines middle = must(m_sandbox->readLines("lines", 2, 3, 100));
        QCOMPARE(middle.bytes, "  two\nthree\n");
        QCOMPARE(middle.totalLines, 4);
        const FileLines fitting = must(m_sandbox->readLines("lines", 1, 0, 13));
        QCOMPARE(fitting.bytes, "one\r\n  two\n");
        QCOMPARE(fitting.endLine, 2);
        QVERIFY(!fitting.lineCut);
        QVERIFY(must(m_sandbox->readLines("lines", 3, 0, 2)).lineCut);
        QCOMPARE(must(m_sandbox->readLines("lines", 9, 0, 100)).endLine, 8);

        put("long", QByteArray(100'000, 'a') + "\nb\n");
        QCOMPARE(must(m_sandbox->readLines("long", 2, 0, 10)).bytes, "b\n");
    }

    void writeKeepsModeAndSymlink()
    {
        put("tool.sh", "old");
        runShell(path(), "chmod 755 tool.sh; ln -s tool.sh near; ln -s \"$PWD/tool.sh\" far");
        for (const QByteArray link : {"near", "far"}) {
            QVERIFY(!must(m_sandbox->write(link, link)).created);
            QCOMPARE(onDisk("tool.sh"), link);
            QVERIFY(QFileInfo(path(link)).isSymLink());
            QCOMPARE(must(m_sandbox->stat(link)).path, "tool.sh");
            QCOMPARE(must(m_sandbox->stat(link)).mode, 0755);
        }
    }

    void refusesPathsThatLeadOut()
    {
        const QString sibling = workspaceName + "-sibling";
        QFile::link(m_folder->path(sibling), path("out"));
        QFile::link("../" + sibling + "/secret", path("up"));
        QFile::link(m_folder->path(sibling + "/planted"), path("dangling"));
        for (const QString &name :
             QStringList{"../" + sibling + "/secret", m_folder->path(sibling + "/secret"),
                         path("../" + sibling + "/secret"), "out/secret", "up", "dangling", "none/../../x"}) {
            QVERIFY_CONTAINS(errorOf(await(m_sandbox->read(name))), "outside the workspace");
            QVERIFY_CONTAINS(errorOf(await(m_sandbox->write(name, "x"))), "outside the workspace");
            QVERIFY_CONTAINS(errorOf(await(m_sandbox->ripgrep({"x"}, name, {}))), "outside the workspace");
        }
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->list("out"))), "outside the workspace");
        QCOMPARE(m_folder->read(sibling + "/secret"), "secret");
        QVERIFY(!m_folder->has(sibling + "/planted"));

        runShell(path(), "ln -s loop loop; mkfifo pipe");
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->read("loop"))), "symbolic links");
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->read("pipe"))), "pipe");
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->read(QString("a") + QChar::Null))), "NUL");
    }

    void guardsProtectedHiddenAndReadOnlyPaths()
    {
        QFile::link(".git", path("alias"));
        for (const char *name : {".git/config", "alias/config"})
            QVERIFY_CONTAINS(errorOf(await(m_sandbox->write(name, "x"))), "approval");
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->read("data/journal"))), "hidden");
        QVERIFY(!pathsIn(must(m_sandbox->list(""))).contains("data"));

        if (m_sandbox->spec().driver == "vm")
            return; // it shares only the workspace
        QCOMPARE(must(m_sandbox->read(m_folder->path("skills/guide.md"))).bytes, "guide");
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->write(m_folder->path("skills/guide.md"), "x"))),
                         "read-only");
    }

    void listsShallowEntriesFirst()
    {
        for (const char *name : {"a/b/c/d", "a.txt", ".dot", "skip/x", "z"})
            put(QString("tree/") + name, "12");
        const Listing full =
            must(m_sandbox->list("tree", {.depth = 3, .includeHidden = false, .unopened = {"skip"}}));
        QCOMPARE(pathsIn(full), QStringList({"a", "a/b", "a/b/c", "a.txt", "skip", "z"}));
        QCOMPARE(full.entries.last().size, 2);
        QVERIFY(!full.truncated);
        const Listing cut = must(m_sandbox->list("tree", {.depth = 9, .maxEntries = 5}));
        QCOMPARE(pathsIn(cut), QStringList({".dot", "a", "a.txt", "skip", "z"}));
        QVERIFY(cut.truncated);
    }

    void searches()
    {
        put("src/hay.txt", "straw\nneedle\n");
        QCOMPARE(search({"-n", "--regexp=needle"}, ""), "src/hay.txt:2:needle\n");
        QCOMPARE(search({"-l", "--regexp=needle"}, path("src")), "src/hay.txt\n");
    }

    void reportsChangedFolders()
    {
        if (m_sandbox->spec().driver == "vm")
            QSKIP("inotify does not work on an uncached 9p mount");
        must(m_sandbox->write("watched/first", ""));
        QSignalSpy changes(m_sandbox.get(), &Sandbox::foldersChanged);
        m_sandbox->watchFolders({"watched", "absent"});
        must(m_sandbox->write("watched/file", "x"));
        waitUntil([&] { return !changes.isEmpty(); });
        QCOMPARE(changes.first().first().toStringList(), QStringList("watched"));
        m_sandbox->watchFolders({});
    }

    void runsCommandsOrSaysItCannot()
    {
        put("sub/file", "");
        const auto output =
            await(m_sandbox->run({.shellText = "pwd; cat; echo $GRANTED $EXTRA $HOST_SECRET >&2; exit 3",
                                  .folder = "sub",
                                  .environment = {{"EXTRA", "a=b"}},
                                  .input = "fed"}));
        if (!m_sandbox->info().runsCommands) {
            QVERIFY_CONTAINS(errorOf(output), "runs no commands");
            return;
        }
        QCOMPARE(must(output).out, path("sub").toUtf8() + "\nfed");
        QCOMPARE(output->err, "yes a=b\n");
        QCOMPARE(output->end.exitCode, 3);
        QCOMPARE(output->end.explanation, "");
        QCOMPARE(run("[ -n \"$BASH_VERSION\" ] && printf bash || printf sh").out, m_sandbox->info().shell);

        QVERIFY_CONTAINS(errorOf(await(m_sandbox->run({.shellText = "pwd", .folder = ".."}))), "outside");
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->run({.arguments = {"no-such-program"}}))),
                         "no-such-program");
        QCOMPARE(run(QString(200'000, ' ') + "printf long").out, "long");
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->run({.shellText = QString(2'000'000, ' ')}))), "too long");
        const ProcessEnd killed = run("kill -SEGV $$").end;
        QCOMPARE(killed.exitCode, 139);
        QVERIFY_CONTAINS(killed.explanation, "SIGSEGV");
        QVERIFY(run("read x </dev/tty").end.exitCode != 0);
    }

    void sharesItsTemporaryFolderWithFileOperations()
    {
        NEEDS_COMMANDS();
        const QString file = run("printf kept > $TMPDIR/note; printf $TMPDIR/note").out;
        QCOMPARE(must(m_sandbox->read(file)).bytes, "kept");
    }

    void timeoutEndsTheWholeTree()
    {
        NEEDS_COMMANDS();
        const ProcessEnd end =
            must(m_sandbox->run(
                     {.shellText = "setsid sleep 600 & echo $! > timed; sleep 600", .timeoutMs = 500}))
                .end;
        QCOMPARE(end.exitCode, 124);
        QVERIFY_CONTAINS(end.explanation, "timed out after 500 ms");
        QVERIFY(!anyAlive("timed"));
    }

    void cancelEndsChildrenThatIgnoreIt()
    {
        NEEDS_COMMANDS();
        std::stop_source cancel;
        const QString command = "trap '' TERM; sleep 600 & echo $! $$ > stubborn; (setsid sleep 600 & echo "
                                "$! >> stubborn); echo up; wait";
        const auto sink = [&](OutputStream, const QByteArray &) { cancel.request_stop(); };
        const ProcessEnd end =
            await(must(m_sandbox->spawn({.shellText = command}, sink, cancel.get_token()))->finished());
        QCOMPARE(end.reason, Reason::Stopped);
        QCOMPARE(end.daemonId, "");
        QVERIFY(!anyAlive("stubborn"));
    }

    void backgroundChildrenBecomeADaemon()
    {
        NEEDS_COMMANDS();
        const ProcessOutput output =
            run("(while :; do echo x; sleep 1; done) & echo $! > looping; echo done");
        QVERIFY(output.out.contains("done\n"));
        const QString id = output.end.daemonId;
        QCOMPARE(m_sandbox->daemons().last().id, id);
        waitUntil([&] { return must(m_sandbox->daemonLog(id)).bytes.count('x') >= 2; });
        QVERIFY(anyAlive("looping"));

        must(m_sandbox->stopDaemon(id));
        QVERIFY(!m_sandbox->daemons().last().running);
        QVERIFY(!anyAlive("looping"));
    }

    void aCommandLeftRunningTakesInput()
    {
        NEEDS_COMMANDS();
        auto process = must(
            m_sandbox->spawn({.shellText = "read word; echo got $word; exit 4", .keepInputOpen = true}, {}));
        QVERIFY(!await(process->finishedWithin(std::chrono::milliseconds(10))));
        process->leaveRunning();
        const QString id = std::exchange(process, {})->id();
        must(m_sandbox->writeToDaemon(id, "it\n"));
        waitUntil([&] { return !m_sandbox->daemons().last().running; });
        QCOMPARE(m_sandbox->daemons().last().end->exitCode, 4);
        QCOMPARE(must(m_sandbox->daemonLog(id, 4)).bytes, "it\n");
        QVERIFY_CONTAINS(errorOf(m_sandbox->writeToDaemon(id, "x")), "has ended");
    }

    void offersATerminal()
    {
        NEEDS_COMMANDS();
        QByteArray screen;
        const auto process = must(m_sandbox->spawn(
            {.shellText = "stty size; read x </dev/tty; stty size; echo ready; exec sleep 600",
             .terminal = TerminalSize{100, 30}},
            [&](OutputStream, const QByteArray &bytes) { screen += bytes; }));
        waitUntil([&] { return screen.contains("30 100"); });
        process->resize({120, 40});
        process->write("\n");
        waitUntil([&] { return screen.contains("40 120"); });
        waitUntil([&] { return screen.contains("ready"); });
        process->write("\x03");
        QCOMPARE(await(process->finished()).exitCode, 130);
    }

    void aServerAnswersTheNextCommandAndTheHost()
    {
        NEEDS_COMMANDS();
        if (run("busybox true").end.exitCode != 0)
            QSKIP("busybox is not installed");
        const QByteArray page = noise(2'000'000);
        put("site/page", page);
        QTcpServer front;
        QVERIFY(front.listen(QHostAddress::LocalHost));
        const int port = front.serverPort();
        front.close();
        const QString id = run(QString("busybox httpd -p 127.0.0.1:%1 -h site").arg(port)).end.daemonId;
        QCOMPARE(run(QString("busybox wget -qO- http://127.0.0.1:%1/page | cmp - site/page").arg(port))
                     .end.exitCode,
                 0);

        QVERIFY(front.listen(QHostAddress::LocalHost));
        QTcpSocket browser;
        browser.connectToHost(QHostAddress::LocalHost, front.serverPort());
        browser.write("GET /page HTTP/1.0\r\n\r\n");
        waitUntil([&] { return front.hasPendingConnections(); });
        await(relay(must(m_sandbox->connectToPort(port)), front.nextPendingConnection()));
        waitUntil([&] { return browser.state() == QAbstractSocket::UnconnectedState; });
        QVERIFY(browser.readAll().endsWith(page));

        must(m_sandbox->stopDaemon(id));
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->connectToPort(port))), "Nothing answers");
    }

    void stopEndsEverythingAndStartBeginsAfresh()
    {
        const QString before = m_sandbox->runId();
        std::shared_ptr<Process> process;
        if (m_sandbox->info().runsCommands)
            process = must(m_sandbox->spawn({.shellText = "sleep 600"}, {}));
        await(m_sandbox->stop());
        QCOMPARE(m_sandbox->runId(), "");
        QVERIFY(!process || await(process->finished()).reason == Reason::Lost);
        QVERIFY_CONTAINS(errorOf(await(m_sandbox->stat("."))), "stopped");

        must(m_sandbox->start());
        QVERIFY(!m_sandbox->runId().isEmpty() && m_sandbox->runId() != before);
        QCOMPARE(must(m_sandbox->stat("")).type, FileType::Folder);
    }
};

QTEST_GUILESS_MAIN(ContractTest)
#include "ContractTest.moc"
