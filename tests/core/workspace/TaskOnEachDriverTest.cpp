#include "core/undo/Fork.h"
#include "core/undo/Garbage.h"
#include "core/undo/TryFirst.h"
#include "core/undo/Undo.h"
#include "core/workspace/SandboxHost.h"
#include "tests/support/core/Calls.h"
#include "tests/support/sandbox/DriverFixture.h"
#include "tests/support/sandbox/TemporaryVariable.h"

using namespace paddock;
using namespace paddock::test;

namespace {

// The thread's own folder stays empty: the project is another one, which only the host's options name.
struct SshRig : Rig {
    explicit SshRig(const DriverFixture &fixture)
        : copies(fixture.options().value("folder").toString() + "/workspaces")
    {
        QJsonObject options = fixture.options();
        options["workspace"] = project.path();
        configure({{"driver", "ssh"}, {"drivers", QJsonObject{{"ssh", options}}}});
    }

    QString shell(const QString &command) { return callOnce(*this, "Bash", {{"command", command}}); }

    Folder project;
    QString copies;
};

} // namespace

class TaskOnEachDriverTest : public QObject {
    Q_OBJECT

private slots:
    void anAgentSearchesEditsAndRuns_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver : {"container", "ssh", "custom"})
            QTest::newRow(driver) << QString(driver);
    }

    void anAgentSearchesEditsAndRuns()
    {
        QFETCH(QString, driver);
        const DriverFixture fixture(driver);
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        Rig rig;
        rig.configure(fixture.config());
        rig.workspace.write("greet.sh", "echo helo\n");
        rig.start({{"mode", "allow-all"}});
        rig.model.call("Grep", json("{\"pattern\": \"helo\"}"));
        rig.model.call("Edit",
                       json("{\"path\": \"greet.sh\", \"oldString\": \"helo\", \"newString\": \"hello\"}"));
        rig.model.call("Bash", json("{\"command\": \"sh greet.sh > said\"}"));
        rig.model.say("Done.");

        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        QVERIFY_CONTAINS(rig.all<event::ToolResult>().first().output, "greet.sh");
        QCOMPARE(rig.workspace.read("said"), "hello\n");
        QSet<QString> roots;
        for (const event::Snapshot &snapshot : rig.all<event::Snapshot>())
            roots.insert(snapshot.root);
        QCOMPARE(roots.size(), 3);
    }

    void aWreckedProjectIsRestoredExactly_data() { anAgentSearchesEditsAndRuns_data(); }

    void aWreckedProjectIsRestoredExactly()
    {
        QFETCH(QString, driver);
        const DriverFixture fixture(driver);
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        Rig rig;
        rig.configure(fixture.config());
        runShell(rig.workspace.path(), "git init -q; git commit -q --allow-empty -m x; mkdir -p d/empty; "
                                       "seq 200000 > d/big; chmod 750 d/big; ln -s d/big link");
        const QStringList before = dumpFolder(rig.workspace.path());
        rig.start({{"mode", "allow-all"}});
        callOnce(rig, "Bash", {{"command", "rm -rf d link .git; mkdir new; echo x > new/note"}});
        callOnce(rig, "Bash", {{"command", "touch later"}});
        const QStringList wrecked = dumpFolder(rig.workspace.path());

        Session &session = rig.session();
        const Restored restored = must(restore(session, {rig.all<event::Snapshot>().first().id}));
        QCOMPARE(dumpFolder(rig.workspace.path()), before);
        QVERIFY_CONTAINS(callOnce(rig, "Bash", {{"command", "tail -n 1 link"}}), "200000");
        must(restore(session, {.snapshot = restored.before.id, .includeGit = true}));
        QCOMPARE(dumpFolder(rig.workspace.path()), wrecked);
    }

    void aNewInstanceGetsTheWorkBack_data()
    {
        QTest::addColumn<QString>("filling");
        QTest::newRow("empty") << "true";
        QTest::newRow("with the project") << "echo first > file";
    }
    void aNewInstanceGetsTheWorkBack()
    {
        QFETCH(QString, filling);
        const Folder machine;
        const QString there = machine.path("work");
        Rig rig;
        rig.configure(
            {{"drivers",
              QJsonObject{{"far", QJsonObject{{"create", "mkdir " + there + "; cd " + there + "; " + filling},
                                              {"start", "exec \"$PADDOCK_GUEST\""},
                                              {"cleanup", "rm -rf " + there},
                                              {"workspace", there}}}}}});
        rig.start({{"mode", "allow-all"}, {"driver", "far"}});
        rig.model.call("Bash", QJsonObject{{"command", "echo work >> file"}});
        rig.model.call("Ask", QJsonObject{{"question", "Go on?"}});
        rig.model.call("Read", QJsonObject{{"path", "file"}});
        rig.model.say("Done.");
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        rig.restart();
        QVERIFY(!machine.has("work"));
        rig.resume({{rig.pending().first().id, Decision::Reply, {}, "Yes"}});
        QVERIFY_CONTAINS(rig.all<event::ToolResult>().last().output, "work");
    }

    void copiesAndForksLiveOnTheSshHost()
    {
        const DriverFixture fixture("ssh");
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        SshRig rig(fixture);
        runShell(rig.project.path(), "seq 9 > f; mkdir node_modules; echo module > node_modules/m");
        rig.start({{"mode", "allow-all"}, {"copy", true}});
        QVERIFY_CONTAINS(rig.shell("sed -i s/1/one/ f; cat node_modules/m; pwd"),
                         "module\n" + rig.project.path());
        rig.shell("touch later");
        QCOMPARE(runShell(rig.project.path(), "ls; head -n 1 f"), "f\nnode_modules\n1\n");

        const Thread fork =
            must(forkThread(rig.engine(), rig.threadId(), {.snapshot = rig.all<event::Snapshot>().at(1).id}));
        const auto forked = must(rig.engine().session(fork.id));
        rig.model.call("Bash", QJsonObject{{"command", "sed -i s/5/five/ f; ls"}});
        rig.model.say("Done.");
        must(forked->prompt({"Otherwise"}));
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "f\nnode_modules");
        runShell(rig.project.path(), "sed -i s/9/nine/ f");
        QCOMPARE(must(applyToOrigin(*forked)).origin, "box:" + rig.project.path());
        QCOMPARE(rig.project.read("f").simplified(), "one 2 3 4 five 6 7 8 nine");

        // On this machine the copy is an empty folder, which must not be taken for its files.
        must(rig.session().state.changeSettings({{"driver", "bwrap"}}));
        QVERIFY_CONTAINS(errorOf(await(applyToOrigin(rig.session()))), "is on box");
        QVERIFY_CONTAINS(errorOf(await(rig.session().workspace.sandbox.acquire())), "is on box");

        const QString unapplied = rig.copies + '/' + rig.threadId();
        must(rig.engine().deleteConversation(rig.threadId()));
        QCOMPARE(must(collectGarbage(rig.engine())).kept, QStringList("box:" + unapplied));
        QCOMPARE(runShell(rig.copies, "ls").trimmed(), rig.threadId());
        QVERIFY(QDir(unapplied).removeRecursively());
        QVERIFY(must(collectGarbage(rig.engine())).kept.isEmpty());
        QVERIFY(QDir(rig.copies).isEmpty() && QDir(rig.engine().paths().workspaces()).isEmpty());
    }

    void aTrialRunsOnTheSshHost_data()
    {
        QTest::addColumn<bool>("refusesOverlay");
        QTest::newRow("as installed") << false;
        QTest::newRow("an old bubblewrap") << true;
    }

    void aTrialRunsOnTheSshHost()
    {
        QFETCH(bool, refusesOverlay);
        const DriverFixture fixture("ssh");
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        SshRig rig(fixture);
        const Folder programs;
        programs.write("ssh",
                       "#!/bin/sh\ncase $* in *--overlay-src*) echo bwrap: Unknown option >&2; exit 1; esac\n"
                       "PATH=${PATH#*:} exec ssh \"$@\"\n");
        runShell(programs.path(), refusesOverlay ? "chmod +x ssh" : "rm ssh");
        const TemporaryVariable path("PATH", programs.path() + ':' + qEnvironmentVariable("PATH"));
        rig.project.write("f", "old\n");
        rig.start({{"mode", "ask"}});
        rig.model.call("Bash", QJsonObject{{"command", "cat f; echo new > f; pwd"}});
        QCOMPARE(rig.prompt().reason, EndReason::Paused);

        const Trial trial = must(tryFirst(rig.session(), rig.pending().first().id));
        QVERIFY_CONTAINS(trial.output, "old\n" + rig.project.path());
        QCOMPARE(must(readSnapshotFile(rig.engine().paths(), trial.afterRoot, "f")), "new\n");
        QCOMPARE(trial.changes.size(), 1);
        QCOMPARE(rig.project.read("f"), "old\n");
        QCOMPARE(QDir(rig.copies).entryList({"trial-*"}), QStringList());
        QVERIFY(QDir(rig.engine().paths().workspaces()).isEmpty());
    }
};

QTEST_GUILESS_MAIN(TaskOnEachDriverTest)
#include "TaskOnEachDriverTest.moc"
