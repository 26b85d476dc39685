#include "sandbox/client/Sandbox.h"
#include "tests/core/undo/UndoRig.h"
#include "tests/support/core/Cli.h"

#include <sys/inotify.h>
#include <unistd.h>

using namespace paddock;
using namespace paddock::test;

namespace {

using Scope = UndoRequest::Scope;

QString untilThereIs(const QString &name)
{
    return "until [ -e " + name + " ]; do sleep 0.01; done; ";
}

QString inBackground(const QString &script)
{
    return '(' + script + ") > /dev/null 2>&1 &";
}

// Tells when the sandbox has seen how a command left the file `f`: it then reads it.
class LookWatch {
public:
    explicit LookWatch(const QString &folder)
    {
        inotify_add_watch(m_events, qUtf8Printable(folder), IN_CLOSE | IN_MOVED_TO);
    }
    ~LookWatch() { close(m_events); }

    bool hasLooked()
    {
        alignas(inotify_event) std::array<char, 4096> buffer{};
        for (ssize_t size = 0; (size = read(m_events, buffer.data(), buffer.size())) > 0;) {
            for (ssize_t at = 0; at < size;) {
                const auto *event = reinterpret_cast<const inotify_event *>(&buffer[at]);
                if (event->len > 0 && qstrcmp(event->name, "f") == 0)
                    m_isUnseen = (event->mask & IN_CLOSE_NOWRITE) == 0;
                at += ssize_t(sizeof(inotify_event) + event->len);
            }
        }
        return !m_isUnseen;
    }

private:
    int m_events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    bool m_isUnseen = false;
};

// One call that does `first`, waits for the user, and does `last`.
void interleave(UndoRig &rig, const QString &first, const std::function<void()> &user, const QString &last)
{
    LookWatch look(rig.workspace.path());
    QTimer watch;
    watch.callOnTimeout([&] {
        if (!rig.workspace.has("ready") || !look.hasLooked())
            return;
        watch.stop();
        user();
        rig.workspace.write("go", "");
    });
    watch.start(5);
    // File times tick every few milliseconds, and nobody edits within the same tick.
    rig.shell({first + "; sleep 0.02; touch ready; " + untilThereIs("go") + last});
}

} // namespace

// Each change counts as its maker's, whoever else was at work.
class AttributionTest : public QObject {
    Q_OBJECT

private slots:
    void theUsersEditOfTheSameFileStays_data()
    {
        QTest::addColumn<QString>("first");
        QTest::addColumn<QString>("user");
        QTest::addColumn<QString>("last");
        QTest::addColumn<QString>("expected");
        const QString top = "sed -i s/1/top/ f";
        const QString middle = "sed -i s/5/middle/ f";
        const QString renames = "sed -i s/9/mine/ f";
        const QString edited = "1 2 3 4 5 6 7 8 mine";
        QTest::newRow("after") << top << renames << ":" << edited;
        QTest::newRow("in place") << top << "echo mine >> f" << ":" << "1 2 3 4 5 6 7 8 9 mine";
        QTest::newRow("before") << ":" << renames << top << edited;
        QTest::newRow("between") << top << renames << middle << edited;
        QTest::newRow("after a chmod") << ":" << renames << "chmod +x f; " + top << edited;
        QTest::newRow("with an old time") << ":" << renames + "; touch -d yesterday f" << top << edited;
        QTest::newRow("beside a build")
            << "for n in $(seq 40); do head -c 1M /dev/zero > $n.old; done; rm *.old; " + top << renames
            << ":" << edited;
        QTest::newRow("overwritten") << ":" << renames << "echo agent > f" << edited;
        QTest::newRow("deleted") << ":" << renames << "rm f" << edited;
        QTest::newRow("moved") << ":" << renames << "mv f g" << edited;
        QTest::newRow("new, then deleted") << ":" << "mv f old; echo mine > new" << "rm new" << "mine";
        QTest::newRow("only touched") << top << "touch f" << middle << "1 2 3 4 5 6 7 8 9";
        QTest::newRow("in a moved folder")
            << "mkdir d; echo agent > d/new" << ":" << "mv d e; echo more >> e/new" << "1 2 3 4 5 6 7 8 9";
        QTest::newRow("still open") << "exec 3>> g; echo a >&3" << ":" << "echo b >&3" << "1 2 3 4 5 6 7 8 9";
    }

    void theUsersEditOfTheSameFileStays()
    {
        QFETCH(QString, first);
        QFETCH(QString, user);
        QFETCH(QString, last);
        QFETCH(QString, expected);
        UndoRig rig;
        rig.onHost("seq 9 > f");
        rig.begin();
        interleave(rig, first, [&] { rig.onHost(user); }, last);
        QCOMPARE(pathsOf(rig.undo().conflicts), "");
        QCOMPARE(rig.onHost("find . -type f ! -name old -exec cat {} +").simplified(), expected);
    }

    void anEditThatOverlapsTheCallsIsAConflict()
    {
        UndoRig rig;
        rig.onHost("seq 9 > f");
        rig.begin();
        interleave(
            rig, "sed -i 's/2/agent/; s/6/agent/' f", [&] { rig.onHost("sed -i s/1/mine/ f"); },
            "echo agent >> f");
        QCOMPARE(pathsOf(rig.undo().conflicts), "f");
        QVERIFY(rig.workspace.read("f").contains("mine") &&
                rig.workspace.read("f").simplified().endsWith("3 4 5 6 7 8 9"));
    }

    void editsInAFolderThatTheCallMovesAreKept_data()
    {
        QTest::addColumn<QString>("first");
        QTest::addColumn<QString>("user");
        QTest::addColumn<QString>("last");
        QTest::addColumn<QString>("expected");
        QTest::newRow("none") << "echo agent > d/a; mv d e; mv e/in d; ln d/b d/c" << ":"
                              << "echo agent | tee -a e/a >> d/b; mv d e/d; mv e g" << "d/a:a d/in/b:b";
        QTest::newRow("before") << ":" << "echo mine > d/a" << "mv d e" << "d/a:a d/in/b:b e/a:mine";
        QTest::newRow("after") << "mv d e" << "echo mine | tee e/a e/in/new" << ":"
                               << "d/a:a d/in/b:b e/a:mine e/in/new:mine";
        QTest::newRow("at its old place")
            << "mv d e" << "mkdir d; echo mine > d/new" << ":" << "d/a:a d/in/b:b d/new:mine";
    }

    void editsInAFolderThatTheCallMovesAreKept()
    {
        QFETCH(QString, first);
        QFETCH(QString, user);
        QFETCH(QString, last);
        QFETCH(QString, expected);
        UndoRig rig;
        rig.onHost("mkdir -p d/in; echo a > d/a; echo b > d/in/b");
        rig.begin();
        interleave(rig, first, [&] { rig.onHost(user); }, last);
        rig.undo();
        QCOMPARE(rig.onHost("grep -r . | sort").simplified(), expected);
    }

    void anEditorsGitStatusLeavesNothingStaged()
    {
        UndoRig rig;
        rig.onHost("echo a | tee a b; git init -qb main; git add .; git commit -qm first");
        rig.begin();
        interleave(
            rig, "echo agent | tee a new; git add .; touch f",
            [&] { rig.onHost("touch -d yesterday b; git status"); },
            "git -c user.name=A -c user.email=a@example.org commit -qm agent");
        QCOMPARE(pathsOf(rig.undo().conflicts), "");
        QCOMPARE(rig.onHost("git status -s; git log --format=%s"), "?? go\nfirst\n");
    }

    void whatBusyCommandsDoIsNeverTheUsers()
    {
        UndoRig rig;
        rig.onHost("for n in $(seq 20); do mkdir $n; seq 9 > $n/f; done");
        const QStringList before = dumpFolder(rig.workspace.path());
        rig.begin();
        rig.shell({"for n in $(seq 20); do (for round in $(seq 30); do sed -i 1i$round $n/f; mv $n x$n; echo "
                   "a >> x$n/log; "
                   "cp -p x$n/f x$n/g; chmod +x x$n/f; mv x$n $n; done) & done; wait"});
        QCOMPARE(rig.causes(), "first call");
        rig.undo();
        QCOMPARE(dumpFolder(rig.workspace.path()), before);
    }

    void aServersFileStaysItsOwnWhenACallTouchesIt_data()
    {
        QTest::addColumn<QString>("command");
        for (const char *command : {"echo call >> d/log", "mv d/log d/log.1", "mv d old"})
            QTest::newRow(command) << command;
    }

    void aServersFileStaysItsOwnWhenACallTouchesIt()
    {
        QFETCH(QString, command);
        UndoRig rig;
        rig.begin();
        rig.shell({"mkdir d; " + inBackground("exec >> d/log; while echo line; do sleep 0.001; done") +
                       untilThereIs("d/log"),
                   command, "sleep 0.05"});
        rig.restart();
        QVERIFY(!rig.causes().contains("user"));
        rig.undo();
        QCOMPARE(rig.onHost("ls"), "");
    }

    void theUsersCommitOnTopOfACallsStays()
    {
        UndoRig rig;
        rig.onHost("git init -qb main; git commit -q --allow-empty -m first");
        rig.begin();
        interleave(
            rig, "git -c user.name=A -c user.email=a@example.org commit -q --allow-empty -m agent; touch f",
            [&] { rig.onHost("git commit -q --allow-empty -m mine"); }, ":");
        rig.undo();
        QCOMPARE(rig.onHost("git log -1 --format=%s main"), "mine\n");
    }

    void whatIsTooLargeToTellApartStaysAndIsNamed()
    {
        UndoRig rig;
        rig.onHost("seq 2000000 > f");
        rig.begin();
        interleave(rig, "touch made", [&] { rig.onHost("echo mine >> f"); }, "echo agent >> f");
        QVERIFY_CONTAINS(rig.all<event::Notice>().last().text, "both changed f");
        QCOMPARE(pathsOf(rig.undo().changes), "made ready");
        QCOMPARE(rig.onHost("tail -2 f"), "mine\nagent\n");

        rig.shell({": > f"});
        QCOMPARE(pathsOf(rig.undo().changes), "f");
    }

    void theTerminalIsTheUsersAlsoDuringACall()
    {
        UndoRig rig;
        rig.begin();
        const auto sandbox = must(rig.session().workspace.sandbox.acquire());
        const auto terminal = must(sandbox->spawn(
            {.shellText = untilThereIs("ready") + "setsid -w touch mine go; sleep 600", .isUsers = true},
            [](auto &&...) {}));
        rig.shell({"touch ready; " + untilThereIs("go") + "touch agent"});
        QCOMPARE(pathsOf(rig.undo().changes), "agent ready");
    }

    void overlappingCallsLeaveTheUsersEditsAlone()
    {
        UndoRig rig;
        rig.begin();
        rig.model.call(
            "JavaScript",
            QJsonObject{
                {"code",
                 QString("await Promise.all(['a', 'b'].map(name => Bash({command: `touch ${name}; %1`})));")
                     .arg(untilThereIs("mine"))}});
        rig.model.say("Done.");
        QTimer watch;
        watch.callOnTimeout([&] {
            if (rig.workspace.has("a") && rig.workspace.has("b") && !rig.workspace.has("mine"))
                rig.workspace.write("mine", "");
        });
        watch.start(5);
        rig.prompt();
        QCOMPARE(pathsOf(rig.undo().changes), "a b");
    }

    void whatABackgroundProcessWritesIsItsCalls_data()
    {
        QTest::addColumn<QString>("then");
        for (const char *then : {"nothing", "a call", "a name", "other grants", "a restart"})
            QTest::newRow(then) << then;
    }

    void whatABackgroundProcessWritesIsItsCalls()
    {
        QFETCH(QString, then);
        UndoRig rig;
        rig.onHost("seq 9 > f");
        rig.begin();
        const QString writes =
            "exec 3> log; " + untilThereIs("go") + "sed -i s/1/agent/ f; echo a >&3; touch late; sleep 600";
        rig.shell({inBackground(writes) + untilThereIs("log")});
        const QString key = rig.all<event::ToolResult>().first().key;
        LookWatch look(rig.workspace.path());
        rig.workspace.write("go", "");
        waitUntil([&] { return rig.workspace.has("late") && look.hasLooked(); });
        rig.onHost("sed -i s/9/mine/ f");
        if (then == "other grants")
            must(rig.session().state.changeSettings({{"network", "ask"}}));
        if (then == "a call" || then == "other grants")
            rig.shell({"touch next"});
        if (then == "a name")
            must(takeNamedSnapshot(rig.session(), "Mine"));
        if (then == "a restart")
            rig.restart();

        const UndoRequest request{Scope::Call, key};
        QCOMPARE(pathsOf(must(previewUndo(rig.session(), request)).changes), "f late log");
        QCOMPARE(pathsOf(rig.undo(request).conflicts), "");
        QCOMPARE(rig.workspace.read("f").simplified(), "1 2 3 4 5 6 7 8 mine");
        QVERIFY(rig.timeline().call(key)->isUndone);
        QCOMPARE(rig.timeline().call(key)->snapshotAfter->files.size(), 1);
    }

    void aServersLogIsNoPartOfLaterRuns()
    {
        UndoRig rig;
        rig.begin();
        rig.shell({inBackground("exec > log; while echo line; do sleep 0.001; done") + untilThereIs("log")});
        rig.shell({"touch a; sleep 0.05", "touch b; sleep 0.05"});
        QVERIFY(!rig.causes().contains("user"));
        QCOMPARE(pathsOf(rig.undo().changes), "a b");
        rig.restart();
        const Restored undone = rig.undo({Scope::Thread});
        QCOMPARE(pathsOf(undone.changes) + pathsOf(undone.conflicts), "log");
    }

    void aWatcherThatRewritesWhatTheUserSavedLosesNothing()
    {
        UndoRig rig;
        rig.onHost("echo old > f");
        rig.begin();
        rig.shell({inBackground("until grep -q mine f; do sleep 0.01; done; echo MINE > f; touch done") +
                   "sleep 0.02"});
        rig.onHost("sleep 0.02; echo mine > f");
        waitUntil([&] { return rig.workspace.has("done"); });
        rig.undo();
        QCOMPARE(rig.workspace.read("f"), "mine\n");
    }

    void theCommandLineUndoesWhatWasWrittenUntilItEnded()
    {
        Cli cli;
        cli.model.call(
            "Bash",
            QJsonObject{{"command", inBackground("for n in $(seq 99999); do touch $n; sleep 0.001; done")}});
        cli.model.say("Done.");
        const CliResult run = cli.run({"--mode", "auto"});
        QCOMPARE(run.lines().last()["type"], "end");
        QCOMPARE(cli({"undo", run.thread()}).status, 0);
        QCOMPARE(runShell(cli.workspace.path(), "ls"), "");
    }

    void aCallThatWasCutOffIsUndoneWithoutLaterEdits_data()
    {
        QTest::addColumn<bool>("resumes");
        QTest::newRow("at once") << false;
        QTest::newRow("after resuming") << true;
    }

    void aCallThatWasCutOffIsUndoneWithoutLaterEdits()
    {
        QFETCH(bool, resumes);
        Cli cli;
        runShell(cli.workspace.path(), "mkdir d; echo old | tee a d/b d/c");
        cli.model.call("Bash", R"({"command": "rm a; sleep 1.5; echo agent | tee d/b late; sleep 600"})");
        const auto process = cli.start(cli.runArguments({"--mode", "auto"}));
        waitUntil([&] { return cli.workspace.read("late") == "agent\n"; });
        process->kill();
        const QString thread = Cli::finish(*process).thread();
        runShell(cli.workspace.path(),
                 "sleep 1.1; mkdir e; echo mine | tee d/c e/f"); // as soon as a person can
        if (resumes)
            QCOMPARE(cli({"resume", thread}).status, 3);
        QCOMPARE(cli({"undo", thread}).status, 0);
        QCOMPARE(runShell(cli.workspace.path(), "grep -r . | sort"), "a:old\nd/b:old\nd/c:mine\ne/f:mine\n");
    }

    void aWriteThroughAShortLivedLinkIsSeen()
    {
        UndoRig rig;
        rig.onHost("mkdir a b; echo old > a/f; touch -d yesterday a/f");
        rig.begin();
        rig.shell({"true", "ln a/f b/link; echo agent >> b/link; rm b/link"});
        QCOMPARE(pathsOf(rig.snapshots().last().files), "a/f");
        rig.undo();
        QCOMPARE(rig.workspace.read("a/f"), "old\n");
    }
};

QTEST_GUILESS_MAIN(AttributionTest)
#include "AttributionTest.moc"
