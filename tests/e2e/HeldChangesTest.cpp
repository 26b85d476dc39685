#include "core/undo/Undo.h"
#include "tests/support/core/Calls.h"
#include "tests/support/core/Cli.h"
#include "tests/support/sandbox/FolderDump.h"

using namespace paddock;
using namespace paddock::test;

namespace {

QString shell(Rig &rig, const QString &command)
{
    return callOnce(rig, "Bash", {{"command", command}});
}

QString pendingDiff(Rig &rig)
{
    return rig.pending().value(0).preview.value("diff").toString();
}

QString lastNotice(Rig &rig)
{
    return rig.model.lastRequest().userTexts().last();
}

} // namespace

// A change to a file that the host runs waits for a person, whatever the mode and the rules.
class HeldChangesTest : public QObject {
    Q_OBJECT

private slots:
    void aCommandsChangeWaitsAcrossARestart()
    {
        Rig rig;
        rig.start({{"mode", "auto"}, {"allow", QJsonArray{"Bash", "Write"}}});
        rig.model.reply(
            {.calls = {{"Bash", QJsonObject{{"command", "git init -q; git config core.fsmonitor watch; echo "
                                                        "'use nix' > .envrc; echo ran >> log"}}},
                       {"Bash", QJsonObject{{"command", "cat .envrc"}}}}});
        rig.model.say("Done.");
        QCOMPARE(rig.prompt().reason, EndReason::Paused);
        QCOMPARE(rig.pending().size(), 1);
        QVERIFY_CONTAINS(pendingDiff(rig), "+\tfsmonitor = watch");
        QVERIFY_CONTAINS(pendingDiff(rig), "+use nix");
        QVERIFY(rig.workspace.has(".git/HEAD") && !rig.workspace.has(".envrc"));
        QVERIFY(!rig.workspace.read(".git/config").contains("fsmonitor"));

        rig.restart();
        QCOMPARE(rig.approve().reason, EndReason::Finished);
        QVERIFY_CONTAINS(rig.workspace.read(".git/config"), "fsmonitor = watch");
        QVERIFY_CONTAINS(rig.model.lastRequest().lastToolResult(), "use nix");
        QVERIFY_CONTAINS(lastNotice(rig), "have been made");
        QCOMPARE(rig.workspace.read("log"), "ran\n");

        must(restore(rig.session(), {rig.all<event::Snapshot>().first().id}));
        QVERIFY(!rig.workspace.has(".envrc"));
    }

    void aDenialChangesNothingAndIsExplained()
    {
        Rig rig;
        rig.workspace.write(".envrc", "old\n");
        rig.start({{"mode", "auto"}});
        QCOMPARE(shell(rig, "rm .envrc; echo new > .envrc"), "(paused)");
        const event::Answer edit{rig.pending().first().id, Decision::Approve,
                                 QJsonObject{{"paths", QJsonArray()}}};
        QVERIFY_CONTAINS(errorOf(await(rig.session().resume({edit}))), "no input to edit");
        QCOMPARE(rig.deny("Not that.").reason, EndReason::Finished);
        QCOMPARE(rig.workspace.read(".envrc"), "old\n");
        QVERIFY_CONTAINS(lastNotice(rig),
                         "did not approve the changes to .envrc, so they were not made. Not that.");
    }

    void writeAsksOnceWithItsDiff_data()
    {
        QTest::addColumn<QString>("mode");
        QTest::addColumn<QString>("path");
        QTest::newRow("direnv") << "auto" << ".envrc";
        QTest::newRow("editor") << "auto" << ".vscode/tasks.json";
        QTest::newRow("agent") << "ask" << ".claude/settings.json";
        QTest::newRow("servers") << "ask" << "sub/../.mcp.json";
    }

    void writeAsksOnceWithItsDiff()
    {
        QFETCH(QString, mode);
        QFETCH(QString, path);
        Rig rig;
        rig.start({{"mode", mode}, {"allow", QJsonArray{"Write"}}});
        QCOMPARE(callOnce(rig, "Write", {{"path", path}, {"content", "new\n"}}), "(paused)");
        QVERIFY_CONTAINS(pendingDiff(rig), "+new");
        QVERIFY(rig.pending().first().preview.value("rules").toArray().isEmpty());
        QCOMPARE(rig.approve().reason, EndReason::Finished);
        QCOMPARE(rig.workspace.read(QDir::cleanPath(path)), "new\n");
    }

    void anApprovalForAnOrdinaryFileCoversNoOther()
    {
        Rig rig;
        rig.start({{"mode", "ask"}});
        QCOMPARE(callOnce(rig, "Write", {{"path", "notes"}, {"content", "new\n"}}), "(paused)");
        QVERIFY(QFile::link(".envrc", rig.workspace.path("notes")));
        QCOMPARE(rig.approve().reason, EndReason::Paused);
        QVERIFY(!rig.workspace.has(".envrc"));
    }

    void allowAllRefusesAndSaysWhy()
    {
        Rig rig;
        rig.start({{"mode", "allow-all"}});
        QVERIFY_CONTAINS(shell(rig, "echo x > .envrc"), ".envrc (direnv runs it)");
        QVERIFY_CONTAINS(callOnce(rig, "Write", {{"path", ".envrc"}, {"content", "x"}}), "direnv runs it");
        QVERIFY(!rig.workspace.has(".envrc") && rig.all<event::Interrupt>().isEmpty());
    }

    void fileToolsCannotAssembleARepository()
    {
        Rig rig;
        rig.start({{"mode", "allow-all"}, {"driver", "files"}});
        callOnce(rig, "Write",
                 {{"path", "r/config"}, {"content", "[core]\n\tbare = false\n\tfsmonitor = x\n"}});
        callOnce(rig, "Write", {{"path", "r/refs/a"}, {"content", ""}});
        QVERIFY_CONTAINS(callOnce(rig, "Write", {{"path", "r/objects/a"}, {"content", ""}}), "r/config");
        QCOMPARE(rig.workspace.read("r/config"), "[core]\n\tbare = false\n");
    }

    void anApprovalShowsAllCodeAndNoSecret()
    {
        const QByteArray key = "sk-9fQ2xT7bLm4Zr8VwKd31";
        Rig rig;
        rig.workspace.write(".envrc", "export API_KEY=" + key + '\n');
        rig.start({{"mode", "auto"}});
        QVERIFY_CONTAINS(shell(rig, "printf 'x=a://u:%s@h\\n' 'Zq9$(evil)7f' >> .envrc"), "cannot be shown");
        QVERIFY_CONTAINS(callOnce(rig, "Write", {{"path", ".mcp.json"}, {"content", "a://u:Zq9$(evil)7f@h"}}),
                         "cannot be shown");

        QCOMPARE(shell(rig, "printf 'run\\0 it\\n' >> .envrc"), "(paused)");
        QVERIFY_CONTAINS(pendingDiff(rig), " export API_KEY=[secret]\n+run␀ it");
        rig.approve();
        QVERIFY(rig.workspace.read(".envrc").startsWith("export API_KEY=" + key + "\nrun"));
    }

    void aBackgroundProcessIsAskedForToo()
    {
        Rig rig;
        rig.start({{"mode", "auto"}});
        shell(rig, "(until [ -e go ]; do sleep 0.01; done; echo late > .envrc; sleep 600) >/dev/null 2>&1 &");
        rig.workspace.write("go", "");
        waitUntil([&] { return !rig.pending().isEmpty(); });
        const qsizetype requests = rig.model.requestCount();
        rig.approve();
        QCOMPARE(rig.workspace.read(".envrc"), "late\n");
        QCOMPARE(rig.model.requestCount(), requests);
    }

    void aCopyGuardsWhatWouldRunAtItsOrigin()
    {
        Rig rig;
        runShell(rig.workspace.path(), "git init -q; mkdir web; git config core.hooksPath $PWD/web/checks");
        rig.start({{"mode", "allow-all"}, {"copy", true}, {"workspace", rig.workspace.path("web")}});
        QVERIFY_CONTAINS(shell(rig, "mkdir checks; echo x > checks/pre-commit"), "Not changed");
    }

    void aDeniedFileIsOutOfEveryToolsReach()
    {
        Rig rig;
        rig.workspace.write(".env", "KEY=hunter2\n");
        rig.workspace.write("notes", "nothing\n");
        rig.start({{"mode", "auto"}, {"deny", QJsonArray{"Read(.env)"}}});
        QCOMPARE(shell(rig, "cat .e*; grep -r KEY .; python3 -c 'open(\".e\" + \"nv\")'")
                     .count("Permission denied"),
                 3);
        QCOMPARE(callOnce(rig, "Grep", {{"pattern", "KEY"}}), "[No matches.]");
        QVERIFY_CONTAINS(callOnce(rig, "Write", {{"path", ".env"}, {"content", "KEY=other\n"}}),
                         "have not seen");
        for (const Event &event : rig.events())
            QVERIFY(!jsonText(event.data).contains("hunter2"));
    }

    void theCommandLineShowsAndAnswersIt()
    {
        Cli cli;
        cli.model.call("Bash", QJsonObject{{"command", "echo 'use nix' > .envrc"}});
        cli.model.say("Done.");
        const CliResult paused = cli.run({"--mode", "auto"});
        QCOMPARE(paused.status, 3);
        QVERIFY_CONTAINS(cli({"resume", paused.thread()}).out, "+use nix");
        QCOMPARE(cli({"resume", paused.thread(), "--approve", paused.interrupt()}).status, 0);
        QCOMPARE(cli.workspace.read(".envrc"), "use nix\n");

        QVERIFY_CONTAINS(cli({"exec", "--", "echo other > .envrc"}).err, ".envrc (direnv runs it)");
        QCOMPARE(cli.workspace.read(".envrc"), "use nix\n");
    }
};

QTEST_GUILESS_MAIN(HeldChangesTest)
#include "HeldChangesTest.moc"
