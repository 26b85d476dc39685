#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/ui/WaitFor.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/code/CodeView.h"
#include "ui/diff/DiffView.h"

#include <QAbstractItemModelTester>
#include <QAction>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QTabWidget>
#include <QTreeView>

using namespace paddock;
using namespace paddock::test;

namespace {

void runCommands(WindowRig &rig, const QString &prompt, const QStringList &commands)
{
    for (const QString &command : commands)
        rig.mock.call("Bash", QJsonObject{{"command", command}});
    rig.mock.say("Finished: " + prompt);
    rig.run(prompt);
}

QString diffIn(const WindowRig &rig, const QString &parent)
{
    return rig.find(parent)->findChild<DiffView *>()->text();
}

QString label(const WindowRig &rig, const QString &name)
{
    return rig.find<QLabel>(name)->text();
}

} // namespace

class SnapshotsWindowTest : public QObject {
    Q_OBJECT

private slots:
    void oneClickAndAConfirmationBringBackAWipedProject()
    {
        WindowRig rig({{"mode", "auto"}});
        rig.project.write("src/main.py", "def main():\n    print('hello')\n");
        rig.project.write("data/ignored.csv", "1,2\n");
        runShell(rig.project.path(),
                 "echo data > .gitignore; mkdir empty; ln -s src/main.py run; chmod +x src/main.py;"
                 "git init -q; git add -A; git commit -qm First");
        const QStringList before = dumpFolder(rig.project.path());
        runCommands(rig, "Clean up", {"rm -rf ./* ./.[!.]*"});
        QVERIFY(!rig.project.has("src") && !rig.project.has(".git/HEAD"));

        rig.click("undoRun");
        WAIT_CONTAINS(diffIn(rig, "undoDialog"), "print('hello')");
        QVERIFY(!rig.project.has("src"));
        rig.screenshot("restore");
        rig.click("confirmAction");
        WAIT_EQUAL(rig.isShown("undoDialog"), false);
        QCOMPARE(dumpFolder(rig.project.path()), before);
        QCOMPARE(runShell(rig.project.path(), "git status --short; git log --format=%s"), "First\n");

        rig.click("restoredBannerButton0");
        WAIT_EQUAL(rig.project.has("src"), false);
    }

    void undoKeepsTheUsersWorkAndShowsMovesAndConflicts()
    {
        WindowRig rig({{"mode", "auto"}});
        runShell(rig.project.path(), "seq 9 > a.txt; echo old > b.txt; git init -qb main; git add -A; git "
                                     "commit -qm First; git branch keep");
        runCommands(rig, "Tidy up",
                    {"sed -i 1s/1/one/ a.txt; echo agent > b.txt; mkdir node_modules; touch "
                     "node_modules/{x,y}; git branch -D keep",
                     "touch later.txt"});
        runShell(rig.project.path(), "sed -i 9s/9/nine/ a.txt; echo mine | tee b.txt TODO.txt");
        rig.click("reviewRun");
        WAIT_CONTAINS(label(rig, "changesMoves"), "keep: deleted at");
        WAIT_CONTAINS(rig.find<DiffView>("changesDiff")->text(), "folder of dependencies");
        rig.screenshot("changes-moves");

        emit rig.workbench().requests().undo(
            Selection::call(rig.workbench().timeline().calls().first().request.key));
        WAIT_CONTAINS(label(rig, "dialogWarnings"), "Conflict in b.txt");
        WAIT_CONTAINS(diffIn(rig, "undoDialog"), "before the change");
        rig.screenshot("undo");
        rig.click("confirmAction");
        WAIT_EQUAL(label(rig, "changedFilesCount"), "1 file changed");
        WAIT_EQUAL(rig.isShown("undoDialog"), false);
        QCOMPARE(
            runShell(rig.project.path(), "ls; sed -n '1p;9p' a.txt; git branch --list keep").simplified(),
            "TODO.txt a.txt b.txt later.txt 1 nine keep");
    }

    void storageIsShownByProjectAndFreedInTheBackground()
    {
        WindowRig rig({{"mode", "auto"}});
        runCommands(rig, "Make", {"head -c 3M /dev/urandom > noise"});
        rig.find<QAction>("freeStorage")->trigger();
        rig.findRow("storageList", rig.project.path());
        rig.screenshot("storage");
        rig.click("cancelAction");

        const QDir packs(rig.workbench().paths().snapshots());
        const auto hasNoise = [&] {
            return std::ranges::any_of(packs.entryInfoList({"*.pack"}),
                                       [](const QFileInfo &pack) { return pack.size() > 1 << 20; });
        };
        QVERIFY(hasNoise());
        rig.workbench().core().inEngine([id = rig.workbench().currentThread().conversation](
                                            Engine &engine) { return engine.deleteConversation(id); },
                                        this, [](const Result<> &) {});
        WAIT_EQUAL(rig.workbench().threads().size(), 0);
        auto *sweeper = rig.workbench().findChild<QTimer *>("storageSweeper");
        QVERIFY(sweeper->isActive());
        sweeper->start(0);
        WAIT_EQUAL(hasNoise(), false);
    }

    void theTimelineRestoresChosenFilesAndRewinds()
    {
        WindowRig rig({{"mode", "auto"}});
        rig.project.write("target/CACHEDIR.TAG", "");
        rig.workbench().frame().showDock("snapshots");
        QAbstractItemModel *model = rig.find<QTreeView>("snapshotList")->model();
        const QAbstractItemModelTester tester(model);
        rig.screenshot("snapshots-empty");
        runCommands(rig, "First", {"echo 1 | tee a.txt b.txt"});
        rig.project.write("notes.md", "mine");
        runCommands(rig, "Second", {"echo 2 | tee a.txt b.txt"});
        rig.findRow("snapshotList", "Your own edits");

        rig.click("takeSnapshotButton");
        rig.type("snapshotName", "tests pass");
        rig.click("confirmAction");
        rig.findRow("snapshotList", "tests pass");
        rig.click("showLeftOutButton");
        rig.findRow("leftOutList", "target");
        rig.screenshot("left-out");
        rig.click("cancelAction");

        rig.clickRow("snapshotList", "echo 1");
        rig.screenshot("snapshots");
        rig.click("restoreFilesButton");
        rig.click("restoreChosen");
        rig.clickRow("restoreChooser", "a.txt");
        rig.screenshot("restore-chosen");
        rig.click("confirmAction");
        WAIT_EQUAL(rig.isShown("restoreDialog"), false);
        QCOMPARE(rig.project.read("a.txt") + rig.project.read("b.txt"), "1\n2\n");

        rig.clickRow("snapshotList", "echo 1");
        rig.click("rewindThreadButton");
        WAIT_CONTAINS(label(rig, "dialogExplanation"), "1 prompt and 1 call");
        rig.click("confirmAction");
        WAIT_EQUAL(rig.workbench().timeline().calls().size(), 1);
        WAIT_EQUAL(rig.project.has("notes.md"), false);
        WAIT_EQUAL(rig.workbench().threads().size(), 2);
        rig.screenshot("rewound");

        rig.click("restoredBannerButton0");
        WAIT_EQUAL(rig.project.read("notes.md"), "mine");
        rig.waitForPageText("Finished: Second");
        WAIT_EQUAL(rig.workbench().threads().size(), 1);
    }

    void changesHideSecretsAndRevertTheRealLines()
    {
        WindowRig rig({{"mode", "auto"}});
        const QByteArray before = "API_KEY=abc123def456\nPORT=1\n";
        rig.project.write(".env", before);
        runCommands(rig, "Rotate", {"sed -i s/abc/xyz/ .env"});
        rig.workbench().frame().showTab("changes");
        auto *diff = rig.find<DiffView>("changesDiff");
        WAIT_EQUAL(diff->text().count("API_KEY=[secret]"), 2);
        QVERIFY(!diff->text().contains("def456"));
        emit diff->hunkActionTriggered(0, 0);
        WAIT_EQUAL(rig.project.read(".env"), before);
    }

    void anEditedPromptRunsAgainFromThere()
    {
        WindowRig rig({{"mode", "auto"}});
        runCommands(rig, "Make a", {"touch a"});
        rig.mock.say("Nothing made.");
        emit rig.workbench().requests().replacePrompt(rig.workbench().events().first().id, {"Make nothing"});
        rig.click("confirmAction");
        rig.waitForPageText("Nothing made.");
        QVERIFY(!rig.project.has("a"));
        QCOMPARE(rig.mock.lastRequest().userTexts(), QStringList{"Make nothing"});
    }

    void forksComparesAndApplies()
    {
        WindowRig rig({{"mode", "auto"}});
        runCommands(rig, "Pick a colour", {"echo red > colour.txt", "echo round > shape.txt"});
        rig.workbench().frame().showDock("snapshots");
        rig.clickRow("snapshotList", "echo red");
        rig.click("forkThreadButton");
        rig.mock.call("Bash", R"({"command": "echo blue > colour.txt"})");
        rig.mock.say("It is blue.");
        rig.find<QComboBox>("forkModel")->setCurrentText("other-model");
        rig.type("forkPrompt", "Blue instead");
        rig.screenshot("fork");
        rig.click("confirmAction");
        rig.waitForPageText("It is blue.");
        QCOMPARE(rig.mock.lastRequest().json()["model"].toString(), "other-model");
        QCOMPARE(rig.project.read("colour.txt"), "red\n");

        rig.trigger("compareThreads");
        WAIT_CONTAINS(label(rig, "compareParting"), "echo red");
        rig.findRow("compareLeftRows", "echo round");
        rig.findRow("compareRightRows", "echo blue");
        WAIT_CONTAINS(label(rig, "compareRightTotals"), "other-model · 2 steps · 1 call");
        rig.screenshot("compare");
        rig.find<QTabWidget>("compareTabs")->setCurrentIndex(1);
        WAIT_CONTAINS(diffIn(rig, "compareTabs"), "blue");
        rig.screenshot("compare-files");

        rig.click("applyCopyButton");
        WAIT_CONTAINS(diffIn(rig, "applyDialog"), "blue");
        rig.screenshot("apply");
        rig.click("confirmAction");
        WAIT_EQUAL(rig.isShown("applyDialog"), false);
        QCOMPARE(rig.project.read("colour.txt") + rig.project.read("shape.txt"), "blue\nround\n");

        rig.trigger("freeStorage");
        WAIT_CONTAINS(label(rig, "dialogExplanation"), "belong to no conversation");
    }

    void tryFirstShowsTheOutcomeAndLeavesTheApprovalPending()
    {
        WindowRig rig;
        rig.project.write("config.py", "debug = True\n");
        runCommands(rig, "Switch it off", {"sed -i s/True/False/ config.py; echo $((6 * 7))"});
        rig.click("tryFirst");
        WAIT_CONTAINS(diffIn(rig, "trialDialog"), "debug = False");
        QVERIFY_CONTAINS(rig.find<CodeView>("trialOutput")->text(), "42");
        QCOMPARE(rig.project.read("config.py"), "debug = True\n");
        rig.screenshot("try-first");

        rig.click("approve");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QCOMPARE(rig.project.read("config.py"), "debug = False\n");
        QVERIFY(!rig.isShown("trialDialog"));
    }
};

QTEST_MAIN(SnapshotsWindowTest)
#include "SnapshotsWindowTest.moc"
