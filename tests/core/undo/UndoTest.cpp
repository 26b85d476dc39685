#include "core/exchange/Export.h"
#include "core/exchange/Import.h"
#include "core/undo/Fork.h"
#include "core/undo/Garbage.h"
#include "core/undo/TryFirst.h"
#include "core/workspace/SandboxHost.h"
#include "tests/core/undo/UndoRig.h"

#include <QCryptographicHash>
#include <QSignalSpy>

using namespace paddock;
using namespace paddock::test;

class UndoTest : public QObject {
    Q_OBJECT

private slots:
    void snapshotsFollowCallsAndHandEdits_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver : {"bwrap", "local", "files", "behind-a-pipe"})
            QTest::newRow(driver) << driver;
    }

    void snapshotsFollowCallsAndHandEdits()
    {
        QFETCH(QString, driver);
        UndoRig rig;
        rig.configure({{"drivers", QJsonObject{{"behind-a-pipe", QJsonObject{{"start", "exec $PADDOCK_GUEST"},
                                                                             {"remote", true}}}}}});
        rig.workspace.write("a", "original");
        rig.begin({{"driver", driver}});
        QCOMPARE(rig.session().workspace.sandbox.info().remote, driver == "behind-a-pipe");
        for (const char *content : {"one", "two"}) {
            rig.model.call("Read", R"({"path": "a"})");
            rig.model.call("Write", QJsonObject{{"path", "a"}, {"content", content}});
            rig.model.say("Done.");
            rig.prompt();
            rig.workspace.write("mine", content);
        }
        QCOMPARE(rig.causes(), "first call user call");
        const auto snapshots = rig.snapshots();
        QVERIFY(!snapshots[0].call && snapshots[1].call && !snapshots[2].call);
        QCOMPARE(pathsOf(snapshots[2].files) + '/' + pathsOf(snapshots[3].files), "mine/a");
        const Paths &paths = rig.engine().paths();
        QCOMPARE(must(readSnapshotFile(paths, snapshots[1].root, "a")), "one");
        QCOMPARE(must(snapshotsThatChanged(paths, snapshots, "a")).size(), 2);

        const Restored restored = rig.restoreTo(0);
        QCOMPARE(rig.workspace.read("a") + rig.workspace.read("mine"), "original(missing)");
        must(undoRestore(rig.session(), restored));
        QCOMPARE(rig.workspace.read("a") + rig.workspace.read("mine"), "twotwo");
        rig.shell({});
        QVERIFY_CONTAINS(rig.model.lastRequest().userTexts().join('\n'), "mine (deleted)");
    }

    void aRemoteSnapshotIsNotRestoredHereWhenItsDriverIsGone()
    {
        UndoRig rig;
        const Folder elsewhere;
        const QJsonObject driver{{"start", "exec $PADDOCK_GUEST"}, {"workspace", elsewhere.path()}};
        rig.home.write("extra.json", jsonText(QJsonObject{{"drivers", QJsonObject{{"far", driver}}}}));
        rig.workspace.write("mine", "kept");
        rig.begin({{"driver", "far"}, {"configFile", rig.home.path("extra.json")}});
        rig.shell({"touch a"});
        QVERIFY_CONTAINS(errorOf(await(forkThread(rig.engine(), rig.threadId(), {}))), "second folder");
        QFile::remove(rig.home.path("extra.json"));
        rig.restart();
        QVERIFY_CONTAINS(errorOf(await(restore(rig.session(), {rig.snapshots()[0].id}))), "extra.json");
        QCOMPARE(rig.workspace.read("mine"), "kept");
    }

    void restoresInsideNestedRepositoriesAndKeepsIgnoredFiles()
    {
        UndoRig rig;
        rig.workspace.write("data/x", "precious");
        runShell(rig.workspace.path(), "echo data > .gitignore; git init -q one; git init -q two");
        rig.begin();
        rig.shell({"touch one/new; echo > .gitignore"});
        runShell(rig.workspace.path("two"), "git commit -q --allow-empty -m Mine");
        rig.restoreTo(0);
        QVERIFY(!rig.workspace.has("one/new"));
        QCOMPARE(rig.workspace.read("data/x") + rig.workspace.read(".gitignore"), "preciousdata\n");
        QCOMPARE(runShell(rig.workspace.path("two"), "git log --format=%s"), "Mine\n");
    }

    void aRestoreWritesOnlyWhatDiffersAndOnlyInTheWorkspace()
    {
        UndoRig rig;
        runShell(rig.workspace.path(),
                 "git init -q; mkdir frontend backend; cd frontend; seq 1000 | xargs touch -d 2001-01-01");
        rig.begin({{"workspace", rig.workspace.path("frontend")}});
        rig.shell({"echo changed > 7"});
        rig.workspace.write("backend/by-hand", "mine");
        const QStringList edited = dumpFolder(rig.workspace.path());
        QCOMPARE(pathsOf(must(previewRestore(rig.session(), {rig.snapshots()[0].id})).changes), "7");
        QCOMPARE(dumpFolder(rig.workspace.path()), edited);

        const Restored restored = rig.restoreTo(0);
        QCOMPARE(runShell(rig.workspace.path(), "find frontend -type f -newermt 2002-01-01"), "frontend/7\n");
        QCOMPARE(rig.workspace.read("backend/by-hand"), "mine");
        must(undoRestore(rig.session(), restored));
        QCOMPARE(dumpFolder(rig.workspace.path()), edited);
    }

    void bringsBackADeletedWorkspaceAndOddNames()
    {
        UndoRig rig;
        runShell(rig.workspace.path(), "mkdir project; echo x > project/$'caf\\351'");
        const QStringList before = dumpFolder(rig.workspace.path("project"));
        rig.begin({{"workspace", rig.workspace.path("project")}});
        rig.shell({});
        const QString root = rig.snapshots()[0].root;
        const QString name = must(listSnapshotFolder(rig.engine().paths(), root, "")).first().path;
        QCOMPARE(must(readSnapshotFile(rig.engine().paths(), root, name)), "x\n");
        runShell(rig.workspace.path(), "rm -r project");
        rig.restoreTo(0);
        QCOMPARE(dumpFolder(rig.workspace.path("project")), before);
        runShell(rig.workspace.path(), "rm -r project");
    }

    void revertsOneHunkAndKeepsLaterEdits()
    {
        UndoRig rig;
        runShell(rig.workspace.path(), "seq 40 > f");
        const QByteArray original = rig.workspace.read("f");
        rig.begin();
        rig.shell({"sed -i 's/^2$/two/; s/^20$/twenty/' f"});
        const TextDiff diff = diffText(original, rig.workspace.read("f"));
        rig.workspace.write("f", "mine\n" + rig.workspace.read("f"));
        must(revertHunk(rig.session(), rig.snapshots()[1].root, "f", diff.hunks[1]));
        QCOMPARE(rig.workspace.read("f"), "mine\n" + QByteArray(original).replace("\n2\n", "\ntwo\n"));
        must(revertFile(rig.session(), rig.snapshots()[0].root, "f"));
        QCOMPARE(rig.workspace.read("f"), original);
        QVERIFY_CONTAINS(errorOf(await(revertFile(rig.session(), rig.snapshots()[0].root, "../f"))),
                         "Neither");
    }

    void rewindsFilesConversationAndScriptData()
    {
        UndoRig rig;
        rig.begin();
        rig.model.call("JavaScript", R"({"code": "data.n = 1"})");
        rig.model.reply(
            {.calls = {{"Bash", R"({"command": "touch a"})"}, {"Bash", R"({"command": "touch b"})"}}});
        rig.model.call("JavaScript", R"({"code": "data.n = 2"})");
        rig.shell({}, "First");
        rig.shell({"touch c"}, "Second");

        const Restored rewound = rig.restoreTo(1, true);
        QCOMPARE(QDir(rig.workspace.path()).entryList(QDir::Files), QStringList{"a"});
        QCOMPARE(rig.timeline().scriptData()["n"].toInt(), 1);
        const Thread aside = must(rig.engine().journal().thread(rewound.setAside));
        QCOMPARE(aside.parent, rig.threadId());
        QCOMPARE(must(snapshotsOf(*must(rig.engine().session(aside.id)))).size(), 5);

        rig.model.say("Going on.");
        QCOMPARE(rig.resume().reason, EndReason::Finished);
        QVERIFY(!rig.workspace.has("b"));
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "did not run");

        rig.restoreTo(0, true);
        QCOMPARE(rig.causes(), "first");
        rig.shell({}, "Again");
        QCOMPARE(rig.model.lastRequest().userTexts(), (QStringList{"First", "Again"}));
        QVERIFY(rig.model.lastRequest().toolResults().isEmpty());
        QCOMPARE(rig.model.rejections(), QStringList());
    }

    void aRewindToAScriptsLastChangeKeepsItsData()
    {
        UndoRig rig;
        rig.begin();
        for (const char *round : {"1", "2"})
            rig.model.call(
                "JavaScript",
                QJsonObject{
                    {"code",
                     QString("for (const path of ['a', 'b']) await Write({path, content: '%1'}); data.n = %1")
                         .arg(round)}});
        rig.shell({});
        rig.restoreTo(3, true);
        QCOMPARE(rig.workspace.read("a") + rig.workspace.read("b"), "21");
        QCOMPARE(rig.timeline().scriptData()["n"].toInt(), 1);
        rig.restoreTo(2, true);
        QCOMPARE(rig.workspace.read("a") + rig.workspace.read("b"), "11");
        QCOMPARE(rig.timeline().scriptData()["n"].toInt(), 1);
        QCOMPARE(rig.shell({}).reason, EndReason::Finished);
    }

    void aCommandCannotLockItsChangesIn()
    {
        UndoRig rig;
        runShell(rig.workspace.path(),
                 "mkdir -p d/e read-only; echo 1 | tee a d/e/f read-only/g; chmod 555 read-only");
        const QStringList before = dumpFolder(rig.workspace.path());
        rig.begin();
        rig.shell({"mkdir -p .paddock-restore/1/x; echo 2 | tee a d/e/f read-only/g; chmod 0 a d/e/f d/e d "
                   ".paddock-restore/1; chmod 500 ."});
        rig.restoreTo(0);
        QCOMPARE(dumpFolder(rig.workspace.path()), before);
        runShell(rig.workspace.path(), "chmod 755 read-only");
    }

    void warnsOfAnOverwrittenFileThatWasLeftOut()
    {
        UndoRig rig;
        runShell(rig.workspace.path(), "truncate -s 1G weights");
        rig.begin({{"allow", QJsonArray{"Write(weights)"}}});
        rig.shell({"echo gone > weights"});
        QVERIFY_CONTAINS(rig.restoreTo(0).warnings.join(' '), "cannot be brought back: weights");
    }

    void aRewindWithdrawsApprovalsAndItsUndoBringsThemBack()
    {
        UndoRig rig;
        rig.begin({{"mode", "ask"}});
        QCOMPARE(rig.shell({"echo x >> f"}).reason, EndReason::Paused);
        const Restored rewound = rig.restoreTo(0, true);
        QVERIFY(must(rig.engine().journal().pendingInterrupts()).isEmpty());
        must(undoRestore(rig.session(), rewound));
        QCOMPARE(must(rig.engine().journal().threads()).size(), 1);
        QCOMPARE(rig.approve().reason, EndReason::Finished);
        QCOMPARE(rig.workspace.read("f"), "x\n");
    }

    void refusesDuringARunAndWarnsOfOtherThreads()
    {
        UndoRig rig;
        rig.begin();
        rig.shell({"touch first"});
        Session &first = rig.session();
        const QString start = rig.snapshots()[0].id;
        rig.begin();
        rig.model.call("Bash", R"({"command": "touch second; sleep 600"})");
        auto running = rig.session().prompt({"Go"});
        waitUntil([&] { return rig.workspace.has("second"); });
        QCOMPARE(await(restore(rig.session(), {rig.snapshots()[0].id})).error().kind, Error::Kind::Busy);

        // The other thread's call has the folder, so the restore waits for its end.
        QSignalSpy activity(&rig.engine().notifier(), &Notifier::activityChanged);
        auto restoring = restore(first, {start});
        waitUntil([&] { return !activity.isEmpty(); });
        QVERIFY(rig.workspace.has("first"));
        must(rig.session().cancel());
        must(std::move(running));
        QVERIFY_CONTAINS(must(std::move(restoring)).warnings.join(' '), "same folder: second");
    }

    void marksACallThatRanWithoutASnapshot()
    {
        UndoRig rig;
        rig.home.write("snapshots", "a file where the store belongs");
        rig.begin();
        QCOMPARE(rig.shell({"touch a"}).reason, EndReason::Paused);
        QCOMPARE(rig.approve().reason, EndReason::Finished);
        QVERIFY_CONTAINS(rig.all<event::CallStarted>().first().noSnapshot, "Not a directory");
    }

    void copiesForksAndApplies()
    {
        UndoRig rig;
        runShell(rig.workspace.path(), "seq 9 > f; mkdir node_modules; echo m > node_modules/m");
        rig.begin({{"copy", true}});
        rig.shell({"cat node_modules/m; sed -i s/1/one/ f", "touch later"});
        QVERIFY(rig.all<event::ToolResult>().first().output.startsWith("m"));
        QVERIFY(!rig.workspace.has("later"));

        const Thread fork =
            must(forkThread(rig.engine(), rig.threadId(), {.snapshot = rig.snapshots()[1].id}));
        const auto forked = must(rig.engine().session(fork.id));
        rig.model.call("Bash", R"({"command": "sed -i s/5/five/ f; ls"})");
        rig.model.say("Done.");
        must(forked->prompt({"Otherwise"}));
        QVERIFY(!rig.model.lastRequest().lastToolResult().contains("later"));

        runShell(rig.workspace.path(), "sed -i s/9/nine/ f");
        QCOMPARE(pathsOf(must(previewApply(*forked)).changes), "f");
        QVERIFY(must(applyToOrigin(*forked)).conflicts.isEmpty());
        QCOMPARE(rig.workspace.read("f").simplified(), "one 2 3 4 five 6 7 8 nine");
        // What was applied once is not applied again over the user's later edit.
        runShell(rig.workspace.path(), "sed -i s/five/FIVE/ f");
        QVERIFY(must(applyToOrigin(*forked)).changes.isEmpty());
        QCOMPARE(rig.workspace.read("node_modules/m"), "m\n");
    }

    void gcFreesADeletedConversationButNeverUnappliedWork()
    {
        UndoRig rig;
        rig.begin();
        rig.shell({"head -c 2000000 /dev/urandom > big; echo noise", "rm big; touch kept"});
        const QString conversation = rig.threadId();
        const Thread clean = must(forkThread(rig.engine(), rig.threadId(), {}));
        const Thread edited = must(forkThread(rig.engine(), rig.threadId(), {}));
        runShell(edited.settings.workspace, "touch work");
        rig.begin();
        rig.shell({"rm kept"});
        QVERIFY(must(collectGarbage(rig.engine())).bytes < 100'000);

        must(rig.engine().deleteConversation(conversation));
        QVERIFY(must(collectGarbage(rig.engine(), true)).bytes > 2'000'000);
        QVERIFY(QFileInfo::exists(clean.settings.workspace));
        const Collected freed = must(collectGarbage(rig.engine()));
        QVERIFY(freed.bytes > 2'000'000);
        QVERIFY(!QFileInfo::exists(clean.settings.workspace) &&
                !QFileInfo::exists(rig.engine().paths().logs(conversation)));
        QCOMPARE(freed.kept, QStringList{edited.settings.workspace});
        QCOMPARE(must(collectGarbage(rig.engine())).bytes, 0);
        rig.restoreTo(0);
        QVERIFY(rig.workspace.has("kept"));
    }

    void gcKeepsCommitsAndNamesAnOrphanedManagedWorkspace()
    {
        UndoRig rig;
        const QString commit = "git commit -q --allow-empty -m x; git pack-refs --all";
        runShell(rig.workspace.path(), "git init -q; " + commit + "; git init -q inner; cd inner; " + commit);
        rig.begin();
        rig.shell({});
        QStringList withWork;
        for (const char *folder : {"", "/inner"}) {
            withWork.append(must(forkThread(rig.engine(), rig.threadId(), {})).settings.workspace);
            runShell(withWork.last() + folder, commit);
        }
        runShell(must(forkThread(rig.engine(), rig.threadId(), {})).settings.workspace, "git status");
        must(rig.engine().deleteConversation(rig.threadId()));
        rig.begin({{"scope", "thread"}});
        rig.shell({"touch work"});
        withWork.append(rig.session().state.settings().workspace);
        must(rig.engine().deleteConversation(rig.threadId()));

        const QStringList kept = must(collectGarbage(rig.engine())).kept;
        QCOMPARE(QSet(kept.begin(), kept.end()), QSet(withWork.begin(), withWork.end()));
    }

    void importedSnapshotsNeitherBreakGcNorEmptyAFolder()
    {
        UndoRig rig;
        rig.workspace.write("a", "kept");
        rig.begin();
        rig.shell({"rm a"});
        QJsonObject exported = json(rig.exported(ExportFormat::Json));
        const QString first = rig.snapshots()[0].id;
        const QString ofAFile = QCryptographicHash::hash("kept", QCryptographicHash::Sha256).toHex();
        const QStringList strangeRoots{"", "rubbish", QString(64, 'f'), ofAFile};
        QJsonArray events = exported["events"].toArray();
        for (const QString &root : strangeRoots)
            events.append(QJsonObject{{"type", event::Snapshot::type},
                                      {"data", QJsonObject{{"id", "of-" + root}, {"root", root}}}});
        exported["events"] = events;
        rig.home.write("export.json", jsonText(exported));
        const auto imported = must(
            rig.engine().session(must(importFile(rig.engine(), rig.home.path("export.json"))).thread.id));
        must(rig.engine().deleteConversation(rig.threadId()));
        must(collectGarbage(rig.engine()));

        must(imported->state.changeSettings({{"workspace", rig.workspace.path()}}));
        must(restore(*imported, {first}));
        for (const QString &root : strangeRoots)
            QVERIFY_CONTAINS(errorOf(await(restore(*imported, {"of-" + root}))), "Choose another snapshot");
        QCOMPARE(rig.workspace.read("a"), "kept");
    }

    void aTrialWorksOnACopyWhereThereIsNoOverlay()
    {
        UndoRig rig;
        const QJsonObject driver{
            {"start", "exec $PADDOCK_GUEST"}, {"isolating", true}, {"limitsNetwork", true}};
        rig.configure({{"drivers", QJsonObject{{"no-overlay", driver}}}});
        rig.workspace.write("f", "old\n");
        rig.begin({{"mode", "ask"}, {"driver", "no-overlay"}});
        rig.shell({"true"});
        const Trial trial =
            must(tryFirst(rig.session(), rig.pending().first().id, QJsonObject{{"command", "cat f; rm f"}}));
        QVERIFY_CONTAINS(trial.output, "old");
        QCOMPARE(pathsOf(trial.changes), "f");
        QVERIFY(rig.workspace.has("f"));
        QVERIFY(QDir(rig.engine().paths().workspaces()).isEmpty());
    }

    void aTrialLeavesNoTraceAndHasNoGrants()
    {
        UndoRig rig;
        const Folder mounted;
        rig.workspace.write("f", "old\n");
        rig.begin({{"mode", "ask"},
                   {"network", "on"},
                   {"mounts", toJsonValue(QList{Mount{mounted.path(), true}})}});
        rig.shell({QString("echo new > f; touch %1/x; grep -c : /proc/net/dev; exit 3").arg(mounted.path())});
        const Trial trial = must(tryFirst(rig.session(), rig.pending().first().id));
        QCOMPARE(trial.exitCode, 3);
        QVERIFY_CONTAINS(trial.output, "Read-only file system");
        QVERIFY2(trial.output.split('\n').contains("1"), "Only the loopback interface is there.");
        QCOMPARE(pathsOf(trial.changes), "f");
        QCOMPARE(must(readSnapshotFile(rig.engine().paths(), trial.afterRoot, "f")), "new\n");
        QCOMPARE(rig.workspace.read("f"), "old\n");
        QCOMPARE(rig.pending().size(), 1);

        must(rig.session().state.changeSettings({{"driver", "local"}}));
        QVERIFY_CONTAINS(errorOf(await(tryFirst(rig.session(), rig.pending().first().id))), "isolating");
    }
};

QTEST_GUILESS_MAIN(UndoTest)
#include "UndoTest.moc"
