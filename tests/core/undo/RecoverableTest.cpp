#include "core/undo/Fork.h"
#include "core/undo/Garbage.h"
#include "core/undo/Storage.h"
#include "tests/core/undo/UndoRig.h"
#include "tests/support/core/Calls.h"
#include "tests/support/sandbox/DriverFixture.h"

using namespace paddock;
using namespace paddock::test;

namespace {

const QJsonObject smallLimit{{"snapshots", QJsonObject{{"maxFileMiB", 1}}}};
const QString identity = "-c user.name=A -c user.email=a@example.org ";

QString write(UndoRig &rig, const QString &path, const QString &content)
{
    return callOnce(rig, "Write", {{"path", path}, {"content", content}});
}

QString read(UndoRig &rig, const QString &path, const QJsonObject &range = {})
{
    QJsonObject input = range;
    input["path"] = path;
    return callOnce(rig, "Read", input);
}

} // namespace

// Nothing is both writable and unrecoverable, and what comes back is as it was.
class RecoverableTest : public QObject {
    Q_OBJECT

private slots:
    void dependenciesComeBackAndAreOneChange()
    {
        UndoRig rig;
        rig.configure(smallLimit);
        rig.onHost(
            "mkdir -p node_modules/p .venv/lib env; echo patched > node_modules/p/a.js; ln -s p "
            "node_modules/link;"
            "seq 400000 > .venv/lib/large.so; touch .venv/CACHEDIR.TAG env/CACHEDIR.TAG env/pyvenv.cfg");
        const QStringList before = dumpFolder(rig.workspace.path());
        rig.begin();
        rig.shell({"echo x >> node_modules/p/a.js; mkdir -p .venv/lib/new/__pycache__; touch "
                   ".venv/lib/new/{a.py,__pycache__/a.pyc}"});
        QCOMPARE(pathsOf(rig.snapshots().last().files), ".venv node_modules");
        rig.undo();
        QCOMPARE(dumpFolder(rig.workspace.path()), before);
        rig.shell({"rm -rf node_modules .venv env"});
        rig.undo();
        QCOMPARE(dumpFolder(rig.workspace.path()), before);
    }

    void dependenciesAreStoredOnceForAllProjects()
    {
        UndoRig rig;
        rig.onHost("mkdir -p one/node_modules; head -c 2M /dev/urandom > one/node_modules/a; cp -r one two");
        for (const char *project : {"one", "two"}) {
            rig.begin({{"workspace", rig.workspace.path(project)}});
            rig.shell({"true"});
        }
        const QList<ProjectStorage> projects = must(storageByProject(rig.engine().paths()));
        QCOMPARE(projects.size(), 2);
        QVERIFY(projects[1].snapshots > 2 << 20);
        QVERIFY(QFileInfo(rig.home.path("snapshots/1.pack")).size() < 3 << 20);
    }

    void whatIsTooLargeIsReadOnlyUntilGranted()
    {
        UndoRig rig;
        rig.configure(smallLimit);
        rig.onHost("mkdir data; seq 400000 > data/large");
        const QStringList before = dumpFolder(rig.workspace.path());
        rig.begin();
        rig.shell({"rm data/large; mv data other; : > data/large; truncate -s 0 data/large; ln data/large l; "
                   "echo > x; mv x data/large; rm -rf data x"});
        QVERIFY_CONTAINS(rig.lastOutput(), "data/large is read-only");
        QVERIFY_CONTAINS(
            callOnce(rig, "Edit", {{"path", "data/large"}, {"oldString", "400000"}, {"newString", ""}}),
            "read-only");
        QCOMPARE(dumpFolder(rig.workspace.path()), before);

        must(rig.session().state.changeSettings({{"allow", QJsonArray{"Write(data/large)"}}}));
        rig.shell({"rm data/large"});
        QVERIFY(!rig.workspace.has("data/large"));
    }

    void noCommandPutsAFileOutOfReach_data()
    {
        QTest::addColumn<QString>("command");
        QTest::newRow("grown") << "seq 400000 >> src/a";
        QTest::newRow("new and large") << "seq 400000 > src/junk";
        QTest::newRow("tagged") << "touch src/CACHEDIR.TAG; echo x >> src/a";
        QTest::newRow("made anew as a cache") << "rm -r src; mkdir src; touch src/CACHEDIR.TAG";
        QTest::newRow("mode") << "echo x >> src/a; chmod 0 src/a src";
    }

    void noCommandPutsAFileOutOfReach()
    {
        QFETCH(QString, command);
        UndoRig rig;
        rig.configure(smallLimit);
        rig.workspace.write("src/a", "mine\n");
        const QStringList before = dumpFolder(rig.workspace.path());
        rig.begin();
        rig.shell({command});
        rig.restart();
        QCOMPARE(pathsOf(rig.undo().conflicts), "");
        QCOMPARE(dumpFolder(rig.workspace.path()), before);

        rig.shell({command, "chmod -R u+rwx src; echo later >> src/a"});
        rig.restart();
        rig.restoreTo(0);
        QCOMPARE(dumpFolder(rig.workspace.path()), before);
    }

    void linksAttributesAndHolesAreKept()
    {
        UndoRig rig;
        rig.onHost(
            "mkdir d; echo one > a; ln a d/b; seq 5000 > sparse; truncate -s 8M sparse; echo one > noted\n"
            "python3 -c \"import os; [os.setxattr(f, 'user.k', b'v') for f in ('noted', 'd')]\"");
        const auto traits = [&] {
            return rig.onHost(
                "[ a -ef d/b ] && echo linked; [ $(stat -c %b sparse) -lt 1000 ] && echo holes\n"
                "python3 -c \"import os; print([os.listxattr(f) for f in ('noted', 'd')])\"");
        };
        const QString before = "linked\nholes\n[['user.k'], ['user.k']]\n";
        QCOMPARE(traits(), before);
        rig.begin();
        for (const char *command :
             {"rm -r *", "rm d/b", "sed -i s/one/two/ a noted", "echo x >> d/b",
              "python3 -c \"import os; [os.removexattr(f, 'user.k') for f in ('noted', 'd')]\""}) {
            rig.shell({command});
            rig.undo();
            QCOMPARE(traits() + rig.onHost("cat a noted"), before + "one\none\n");
        }
        for (const auto &[path, old] : {std::pair("a", "one"), {"noted", "one"}, {"sparse", "4999"}})
            QVERIFY_CONTAINS(
                callOnce(rig, "Edit", {{"path", path}, {"oldString", old}, {"newString", "new"}}), "Made 1");
        QCOMPARE(traits() + rig.workspace.read("d/b"), before + "new\n");
        rig.restoreTo(0);
        QCOMPARE(traits() + rig.workspace.read("d/b"), before + "one\n");
    }

    void makeRebuildsWhatIsStale_data()
    {
        QTest::addColumn<QString>("output");
        QTest::addColumn<QString>("setUp");
        QTest::addColumn<QString>("command");
        const QString stale = "echo older > $OUT; touch -d '2 hours ago' $OUT";
        QTest::newRow("outdated then") << "out" << stale << "make";
        QTest::newRow("outdated, and cleaned") << "out" << stale << "rm out";
        QTest::newRow("outdated, and both changed") << "out" << stale << "echo agent > src; make";
        QTest::newRow("in a repository") << "out" << stale + "; git init -q; git add src" << "make";
        QTest::newRow("beside a cache of Python")
            << "out" << stale << "make; mkdir __pycache__; touch -d '1 min' __pycache__/m.pyc";
        QTest::newRow("a newer cache")
            << "cache/out" << "mkdir cache; touch cache/CACHEDIR.TAG" << "echo agent > src; make";
        QTest::newRow("a build elsewhere") << "../out" << "git init -q; git add src" << "echo agent > src";
    }

    void makeRebuildsWhatIsStale()
    {
        QFETCH(QString, output);
        QFETCH(QString, setUp);
        QFETCH(QString, command);
        UndoRig rig;
        rig.workspace.write("p/Makefile", (output + ": src\n\tcp src $@\n").toUtf8());
        rig.onHost("cd p; OUT=" + output + "; echo mine > src; touch -d '1 hour ago' src Makefile; " + setUp);
        rig.begin({{"workspace", rig.workspace.path("p")}});
        rig.shell({command});
        if (output.startsWith(".."))
            rig.onHost("make -sC p");
        rig.restoreTo(0);
        QCOMPARE(rig.onHost("cd p; make -s; cat " + output), "mine\n");
    }

    void makeRebuildsAfterAnUndoAndAnApply()
    {
        UndoRig rig;
        rig.workspace.write("Makefile", "out: src\n\tcp src $@\n");
        rig.onHost("echo 1 > out; echo 2 | tee src notes; git init -q; git add src notes; touch -d '2 hours "
                   "ago' out; touch -d '1 hour ago' src Makefile");
        rig.begin();
        rig.shell({"make"});
        rig.onHost("touch -d '1 min' notes");
        rig.undo();
        QCOMPARE(rig.onHost("make -s; cat out"), "2\n");

        rig.begin({{"copy", true}});
        rig.shell({"echo 3 > out; touch -d '1 min ago' out; echo 4 > src"});
        must(applyToOrigin(rig.session()));
        QCOMPARE(rig.onHost("make -s; cat out"), "4\n");
    }

    void aRestoreNamesWhatIsNotTheAgents()
    {
        UndoRig rig;
        rig.onHost("git init -qb main; mkdir sub; touch a; git add a; git commit -qm a");
        rig.begin();
        rig.shell({"touch agent"});
        Session &outer = rig.session();
        const QString first = rig.snapshots().first().id;
        rig.onHost("git switch -qc topic; touch theirs; git add theirs; git commit -qm b");
        rig.begin({{"workspace", rig.workspace.path("sub")}});
        rig.shell({"touch inner"});
        const QStringList warnings = must(previewRestore(outer, {first})).warnings;
        QCOMPARE(warnings.size(), 3);
        QVERIFY_CONTAINS(warnings[0], "was main then, and is topic now");
        QVERIFY_CONTAINS(warnings[1], rig.threadId());
        QVERIFY_CONTAINS(warnings[1], "sub/inner");
        QVERIFY_CONTAINS(warnings[2], "not the agent's: theirs.");
    }

    void threadsOnAFolderAndItsSubfolderTakeTurns()
    {
        UndoRig rig;
        rig.onHost("mkdir sub");
        rig.begin({{"workspace", rig.workspace.path("sub")}});
        Session &inner = rig.session();
        rig.begin();
        bool hasWaited = false;
        connect(&rig.engine().notifier(), &Notifier::activityChanged, this,
                [&](const QString &, const Activity &activity) {
                    hasWaited |= activity.text.contains("Waiting for a call of");
                });
        rig.model.call(
            "Bash", R"({"command": "touch began; until [ -e go ]; do sleep 0.01; done; echo outer >> log"})");
        rig.model.call("Bash", R"({"command": "echo inner >> log"})");
        rig.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        auto first = inner.prompt({"Go"});
        waitUntil([&] { return rig.workspace.has("sub/began"); });
        auto second = rig.session().prompt({"Go"});
        waitUntil([&] { return hasWaited; });
        QVERIFY(!rig.workspace.has("log"));
        rig.workspace.write("sub/go", "");
        must(std::move(first));
        must(std::move(second));
        QVERIFY(rig.workspace.has("log"));
    }

    void writeReplacesOnlyWhatTheModelHasSeen()
    {
        UndoRig rig;
        rig.workspace.write("f", "one\ntwo\n");
        rig.begin();
        const QString refusal = "have not seen";
        QVERIFY_CONTAINS(write(rig, "f", "x\n"), refusal);
        read(rig, "f", {{"endLine", 1}});
        QVERIFY_CONTAINS(write(rig, "f", "x\n"), refusal);
        read(rig, "f", {{"startLine", 2}});
        rig.restart();
        QVERIFY_CONTAINS(write(rig, "f", "x\n"), "Overwrote");
        callOnce(rig, "Edit", {{"path", "f"}, {"oldString", "x"}, {"newString", "y"}});
        QVERIFY_CONTAINS(write(rig, "f", "z\n"), "Overwrote");

        rig.workspace.write("f", "z\nmine\n");
        QVERIFY_CONTAINS(write(rig, "f", "w\n"), refusal);
        callOnce(rig, "Edit", {{"path", "f"}, {"oldString", "z"}, {"newString", "y"}});
        QVERIFY_CONTAINS(write(rig, "f", "w\n"), refusal);
        QCOMPARE(rig.workspace.read("f"), "y\nmine\n");
    }

    void anApprovalCoversOnlyWhatItShowed()
    {
        UndoRig rig;
        rig.workspace.write("f", "one\n");
        rig.begin({{"mode", "ask"}});
        QCOMPARE(write(rig, "f", "a a\n"), "(paused)");
        rig.approve();
        QCOMPARE(write(rig, "f", "b\n"), "(paused)");
        rig.workspace.write("f", "a a\nmine\n");
        rig.approve();
        QCOMPARE(callOnce(rig, "Edit",
                          {{"path", "f"}, {"oldString", "a"}, {"newString", "c"}, {"replaceAll", true}}),
                 "(paused)");
        rig.workspace.write("f", "a a\nmine a\n");
        rig.approve();
        QCOMPARE(rig.workspace.read("f"), "a a\nmine a\n");
    }

    void noEncodingIsGuessedOrMixed()
    {
        UndoRig rig;
        const QByteArray shiftJis = "name = \x93\xfa\x96\x7b\n";
        rig.workspace.write("f", shiftJis);
        rig.begin();
        QVERIFY_CONTAINS(read(rig, "f"), "not UTF-8");
        QVERIFY_CONTAINS(callOnce(rig, "Edit", {{"path", "f"}, {"oldString", "name"}, {"newString", "名前"}}),
                         "not UTF-8");
        QVERIFY_CONTAINS(write(rig, "f", "名前\n"), "not UTF-8");
        QCOMPARE(rig.workspace.read("f"), shiftJis);
    }

    void aCopyIsAtItsSourcesPath_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver : {"bwrap", "container", "ssh"})
            QTest::newRow(driver) << driver;
    }

    void aCopyIsAtItsSourcesPath()
    {
        QFETCH(QString, driver);
        const DriverFixture fixture(driver);
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        UndoRig rig;
        rig.configure(fixture.config());
        const QString source = rig.workspace.path();
        rig.workspace.write(".venv/bin/tool", ("#!/bin/sh\ncat " + source + "/code\n").toUtf8());
        rig.onHost("chmod +x .venv/bin/tool; echo source > code; echo KEY=1 > denied; mkdir cache; touch -d "
                   "2001-01-01 cache/{CACHEDIR.TAG,out}");
        const QStringList before = dumpFolder(source);
        rig.begin({{"copy", true}, {"deny", QJsonArray{"Read(./denied)"}}});
        rig.shell({"echo copy > code; .venv/bin/tool; pwd -P; date -r cache/out +%Y; cat d?nied 2>/dev/null; "
                   "echo x > .envrc"});
        QVERIFY_CONTAINS(rig.lastOutput(), "copy\n" + source + "\n2001\n[");
        QVERIFY_CONTAINS(rig.lastOutput(), ": .envrc (direnv");
        QCOMPARE(read(rig, source + "/code"), "copy\n");
        QCOMPARE(dumpFolder(source), before);
    }

    void gitWorksInEveryCopyAndLeavesTheSourceAlone_data()
    {
        QTest::addColumn<QString>("folder");
        QTest::addColumn<QString>("driver");
        QTest::newRow("plain") << "top" << "bwrap";
        QTest::newRow("linked worktree") << "tree" << "bwrap";
        QTest::newRow("linked worktree, unisolated") << "tree" << "local";
        QTest::newRow("submodule") << "outer/lib" << "bwrap";
        QTest::newRow("submodule, unisolated") << "outer/lib" << "local";
        QTest::newRow("one folder") << "top/web" << "bwrap";
        QTest::newRow("one folder of a worktree") << "tree/web" << "bwrap";
    }

    void gitWorksInEveryCopyAndLeavesTheSourceAlone()
    {
        QFETCH(QString, folder);
        QFETCH(QString, driver);
        UndoRig rig;
        rig.onHost("git init -q top; git init -q outer; cd top; mkdir web; touch a web/a; git add .; git "
                   "commit -qm first; git worktree add -q ../tree\n"
                   "cd ../outer; git -c protocol.file.allow=always submodule -q add ../top lib");
        const QStringList before = dumpFolder(rig.workspace.path());
        rig.begin({{"copy", true}, {"workspace", rig.workspace.path(folder)}, {"driver", driver}});
        const QString show = "git log --format=%s; git status -s";
        rig.shell({"touch new; git add -A; git " + identity + "commit -qm second; git gc -q; " + show});
        QCOMPARE(rig.lastOutput().section('[', 0, 0), "second\nfirst\n");
        QCOMPARE(pathsOf(must(previewApply(rig.session())).changes), "new");

        const auto fork = must(rig.engine().session(must(forkThread(rig.engine(), rig.threadId(), {})).id));
        rig.model.call("Bash", QJsonObject{{"command", show}});
        rig.model.say("Done.");
        must(fork->prompt({"Look"}));
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "second\nfirst\n");
        rig.undo();
        rig.shell({show});
        QCOMPARE(rig.lastOutput().section('[', 0, 0), "first\n");
        QCOMPARE(dumpFolder(rig.workspace.path()), before);
    }

    void aForkHasTheRepositoryAsItWas_data()
    {
        QTest::addColumn<QString>("folder");
        QTest::newRow("plain") << "top";
        QTest::newRow("linked worktree") << "tree";
        QTest::newRow("submodule") << "outer/lib";
        QTest::newRow("one folder") << "top/web";
        QTest::newRow("one folder of a worktree") << "tree/web";
    }

    void aForkHasTheRepositoryAsItWas()
    {
        QFETCH(QString, folder);
        UndoRig rig;
        rig.onHost("git init -q top; git init -q outer; cd top; mkdir web; touch a web/a; git add .; git "
                   "commit -qm first; git worktree add -q ../tree\n"
                   "cd ../outer; git -c protocol.file.allow=always submodule -q add ../top lib");
        rig.begin({{"workspace", rig.workspace.path(folder)}});
        rig.shell({"touch staged; git add staged",
                   "git switch -qc later; git " + identity + "commit -qm second; git gc -q"});
        const Thread fork = must(forkThread(rig.engine(), rig.threadId(), {rig.snapshots().at(1).id}));
        rig.model.call(
            "Bash",
            QJsonObject{{"command", "git log --all --format=%s; git status -s; git fsck --no-dangling"}});
        rig.model.say("Done.");
        must(must(rig.engine().session(fork.id))->prompt({"Look"}));
        QCOMPARE(rig.model.lastRequest().lastToolResult().section('[', 0, 0), "first\nA  staged\n");
    }

    void aCopyHasLargeFilesAndGcFreesThem()
    {
        UndoRig rig;
        rig.configure(smallLimit);
        rig.onHost("seq 400000 > large");
        rig.begin();
        rig.shell({"true"});
        const Thread plain = must(forkThread(rig.engine(), rig.threadId(), {}));
        const Thread edited = must(forkThread(rig.engine(), rig.threadId(), {}));
        QCOMPARE(runShell(plain.settings.workspace, "tail -1 large"), "400000\n");
        runShell(edited.settings.workspace, "sleep 0.02; echo more >> large");
        QCOMPARE(rig.onHost("tail -1 large"), "400000\n");
        const QString conversation = rig.threadId();
        rig.begin();
        must(rig.engine().deleteConversation(conversation));
        QCOMPARE(must(collectGarbage(rig.engine())).kept, QStringList{edited.settings.workspace});
    }
};

QTEST_GUILESS_MAIN(RecoverableTest)
#include "RecoverableTest.moc"
