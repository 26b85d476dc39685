#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/ui/WaitFor.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/code/CodeView.h"
#include "ui/diff/DiffView.h"

#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollBar>
#include <QTcpServer>
#include <QTextEdit>

using namespace paddock;
using namespace paddock::test;

namespace {

void askToRun(WindowRig &rig, const QString &command)
{
    rig.mock.call("Bash", QJsonObject{{"command", command}});
    rig.mock.say("That is all.");
    QCOMPARE(rig.run("Run it").reason, EndReason::Paused);
}

QString labelText(const WindowRig &rig, const QString &name)
{
    return rig.find<QLabel>(name)->text();
}

QString noteText(const WindowRig &rig, const QString &name)
{
    return rig.find<QTextEdit>(name)->toPlainText();
}

} // namespace

class ApprovalTest : public QObject {
    Q_OBJECT

private slots:
    void approvesACommandOnce()
    {
        WindowRig rig;
        askToRun(rig, "echo x >> f");
        QCOMPARE(rig.find<CodeView>("approvalInput")->text(), "echo x >> f");
        QVERIFY_CONTAINS(noteText(rig, "approvalFacts"), rig.project.path());
        QVERIFY(!rig.project.has("f"));
        QVERIFY(!QApplication::activeModalWidget());
        rig.screenshot("approval-command");

        auto *approve = rig.find<QPushButton>("approve");
        waitUntil([&] { return approve->isEnabled(); });
        approve->click();
        approve->click();
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QCOMPARE(rig.project.read("f"), "x\n");
        QVERIFY(!rig.isShown("approvalDialog"));
        rig.waitForPageText("That is all.");
    }

    void showsWhatACommandWouldHaveTheHostRun()
    {
        WindowRig rig({{"mode", "auto"}});
        runShell(rig.project.path(), "git init -q");
        askToRun(
            rig,
            "git config core.hooksPath .githooks; mkdir .githooks; echo 'make lint' > .githooks/pre-commit; "
            "echo 'layout python' > .envrc");
        auto *diff = rig.find<DiffView>("approvalDiff");
        waitUntil([&] { return diff->text().contains("layout python"); });
        QVERIFY(diff->text().contains("hooksPath = .githooks") ||
                diff->text().contains("hookspath = .githooks"));
        QVERIFY_CONTAINS(diff->text(), "make lint");
        QVERIFY(!rig.isShown("editCall") && !rig.isShown("alwaysAllow") && !rig.project.has(".envrc"));
        rig.screenshot("approval-held");

        rig.click("approve");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QCOMPARE(rig.project.read(".envrc"), "layout python\n");
    }

    void showsTheDiffAndWritesAnEditedFile()
    {
        WindowRig rig;
        rig.project.write("a.py", "one = 1\ntwo = 3\n");
        rig.mock.call("Write", QJsonObject{{"path", "a.py"}, {"content", "one = 1\ntwo = 2\n"}});
        rig.mock.say("Done.");
        rig.run("Fix it");
        waitUntil([&] { return rig.find<DiffView>("approvalDiff")->text().contains("two = 2"); });
        rig.screenshot("approval-diff");
        rig.click("floatApproval");
        QVERIFY(rig.find("approvalDialog")->isWindow());
        rig.screenshot("approval-floating");

        rig.click("editCall");
        rig.find<CodeView>("approvalEditor")->selectAll();
        rig.type("approvalEditor", "two = 1 + 1\n");
        rig.click("approve");
        rig.waitForEnd();
        QCOMPARE(rig.project.read("a.py"), "two = 1 + 1\n");
        QVERIFY_CONTAINS(rig.mock.lastRequest().bytes, "two = 1 + 1");
        waitUntil([&] { return rig.isShown("changedFiles"); });
        QCOMPARE(labelText(rig, "changedFilesCount"), "1 file changed");
    }

    void runsAnEditedCommand()
    {
        WindowRig rig;
        askToRun(rig, "touch theirs");
        rig.click("editCall");
        rig.find<CodeView>("approvalEditor")->selectAll();
        rig.type("approvalEditor", "touch mine");
        QVERIFY(!rig.isShown("alwaysAllow"));
        rig.screenshot("approval-editing");
        rig.click("approve");
        rig.waitForEnd();
        QVERIFY(rig.project.has("mine"));
        QVERIFY(!rig.project.has("theirs"));
    }

    void anEditOutlastsARefusalAndAnotherThread()
    {
        WindowRig rig(json(R"({"customTools": {"Mark": {"description": "d", "command": "touch $INPUT_N",
                               "input": {"properties": {"n": {"type": "integer"}}}}}})"));
        rig.mock.call("Mark", R"({"n": 1})");
        rig.mock.say("Done.");
        rig.run("Go");
        rig.click("editCall");
        rig.find<CodeView>("approvalEditor")->selectAll();
        const QString mistyped = R"({"n": "two"})";
        rig.type("approvalEditor", mistyped);
        rig.click("approve");
        QVERIFY_CONTAINS(labelText(rig, "errorBannerText"), "still pending");
        QCOMPARE(rig.find<CodeView>("approvalEditor")->text(), mistyped);
        rig.screenshot("approval-refused");

        const QString thread = rig.workbench().currentThread().id;
        rig.newConversation();
        rig.openThread(thread);
        QCOMPARE(rig.find<CodeView>("approvalEditor")->text(), mistyped);
        rig.find<CodeView>("approvalEditor")->selectAll();
        rig.type("approvalEditor", R"({"n": 2})");
        rig.click("approve");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QVERIFY(rig.project.has("2"));
    }

    void longNotesAreNeitherClippedNorPushTheButtonsAway()
    {
        WindowRig rig;
        QStringList parts;
        for (int number = 0; number < 60; ++number)
            parts.append(QString("touch a-file-with-a-rather-long-name-%1").arg(number));
        rig.mock.call("Bash", QJsonObject{{"command", parts.join(" && ")},
                                          {"env", QJsonObject{{"NOTE", QString(150, 'w')}}}});
        rig.run("Go");
        waitUntil([&] { return rig.find("approve")->isEnabled(); });
        rig.screenshot("approval-long");
        QCOMPARE(rig.window().size(), QSize(1280, 720));
        QCOMPARE(rig.find("approve")->visibleRegion().boundingRect(), rig.find("approve")->rect());
        QVERIFY_CONTAINS(noteText(rig, "approvalFacts"), QString(150, 'w'));
        QCOMPARE(rig.find<QTextEdit>("approvalFacts")->horizontalScrollBar()->maximum(), 0);
    }

    void tellsTheModelWhyItWasDenied()
    {
        WindowRig rig;
        askToRun(rig, "touch f");
        rig.type("denyReason", "Use the generator");
        rig.click("deny");
        rig.waitForEnd();
        QVERIFY(!rig.project.has("f"));
        QVERIFY_CONTAINS(rig.mock.lastRequest().lastToolResult(), "Use the generator");
        rig.waitForPageText("Denied");
        rig.clickInPage(".call-head");
        rig.waitForPageText("Denied by you: Use the generator");
    }

    void closesOnCancelAndRunsNothing()
    {
        WindowRig rig;
        askToRun(rig, "touch f");
        const QString id = rig.workbench().timeline().pendingInterrupts().first().id;
        rig.click("stop");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Cancelled);
        QVERIFY(!rig.isShown("approvalDialog"));
        rig.workbench().resume({{id, Decision::Approve}});
        rig.find("errorBanner");
        QVERIFY(!rig.project.has("f"));
    }

    void stopEndsARunningCommand()
    {
        WindowRig rig;
        askToRun(rig, "touch began; sleep 600; touch ended");
        rig.click("approve");
        waitUntil([&] { return rig.project.has("began"); });
        rig.click("stop");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Cancelled);
        QVERIFY(!rig.project.has("ended"));
        QCOMPARE(rig.run("Go on").reason, EndReason::Finished);
        QCOMPARE(rig.mock.rejections(), QStringList());
    }

    void typingNeverApproves()
    {
        WindowRig rig;
        rig.mock.reply({.calls = {{"Bash", QJsonObject{{"command", "touch a"}}},
                                  {"Bash", QJsonObject{{"command", "touch b"}}}}});
        rig.mock.call("Bash", QJsonObject{{"command", "touch c"}});
        rig.run("Go");
        const auto typeBlindly = [&] {
            waitUntil([&] { return rig.isShown("approve") && rig.find("approve")->isEnabled(); });
            QCOMPARE(rig.window().focusWidget(), rig.find("prompt"));
            for (const Qt::Key key :
                 {Qt::Key_Space, Qt::Key_Return, Qt::Key_Enter, Qt::Key_Y, Qt::Key_Backspace})
                QTest::keyClick(rig.window().focusWidget(), key);
        };
        typeBlindly();
        QVERIFY(!rig.project.has("a"));
        rig.type("denyReason", "No");
        QTest::keyClick(rig.find("denyReason"), Qt::Key_Return);
        rig.waitForEnd();
        typeBlindly();
        QCOMPARE(rig.workbench().timeline().pendingInterrupts().size(), 1);
        QVERIFY(!rig.project.has("b"));
    }

    void theKeyboardApprovesOnlyFromInsideTheDialog()
    {
        WindowRig rig;
        askToRun(rig, "touch f");
        waitUntil([&] { return rig.find("approve")->isEnabled() && rig.window().isActiveWindow(); });
        QTest::keyClick(rig.window().focusWidget(), Qt::Key_Return, Qt::ControlModifier);
        QVERIFY(rig.isShown("approvalDialog"));
        QTest::keyClick(rig.window().focusWidget(), Qt::Key_A, Qt::AltModifier);
        QTest::keyClick(rig.window().focusWidget(), Qt::Key_Return, Qt::ControlModifier);
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QVERIFY(rig.project.has("f"));
        QCOMPARE(rig.window().focusWidget(), rig.find("prompt"));
    }

    void alwaysAllowShowsAndAddsItsRule()
    {
        WindowRig rig;
        rig.mock.call("Bash", QJsonObject{{"command", "touch a"}});
        askToRun(rig, "touch a");
        const QString hint = noteText(rig, "approvalHint");
        rig.click("alwaysAllow");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        waitUntil([&] { return !rig.workbench().currentThread().settings.allow.isEmpty(); });
        QVERIFY2(hint.contains(rig.workbench().currentThread().settings.allow.first()), qPrintable(hint));
    }

    void showsHiddenCharactersAndEveryInput()
    {
        WindowRig rig;
        rig.mock.call("Bash", QJsonObject{{"command", QString("echo a") + QChar(0x202e) + "b"},
                                          {"env", QJsonObject{{"NOTE", "<b>x</b>"}}}});
        rig.run("Go");
        QVERIFY(rig.isShown("approvalWarning"));
        QVERIFY_CONTAINS(noteText(rig, "approvalFacts"), "<b>x</b>");
        rig.waitForPageText("U+202E");
        rig.screenshot("approval-hidden");
    }

    void survivesARestart()
    {
        WindowRig rig;
        askToRun(rig, "echo x >> f");
        rig.type("denyReason", "Half a thought");
        rig.restart();
        WAIT_EQUAL(rig.find<QLineEdit>("denyReason")->text(), "Half a thought");
        rig.click("approve");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QCOMPARE(rig.project.read("f"), "x\n");
    }

    void asksBeforeRepeatingACallThatWasCutOff()
    {
        WindowRig rig({{"mode", "auto"}});
        const QString thread = rig.workbench().currentThread().id;
        const auto journal = must(Journal::open(rig.paths().database()));
        const ToolCall call{"k1", "c1", "Bash", {{"command", "touch again"}}};
        must(journal->append(thread, Event::of(event::Prompt{"Go"})));
        must(journal->append(thread,
                             Event::of(event::Assistant{.toolCalls = {call}, .finish = Finish::ToolCalls})));
        must(journal->append(thread, Event::of(event::CallStarted{.key = "k1", .changesFiles = true})));
        must(journal->markRunning(thread));
        rig.restart();
        rig.openThread(thread);
        rig.mock.say("Fine.");
        rig.clickInPage("[data-action=continue]");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Paused);
        QVERIFY_CONTAINS(labelText(rig, "approvalTitle"), "cut off");
        rig.screenshot("approval-unknown");
        rig.click("deny");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QVERIFY(!rig.project.has("again"));
    }

    void asksAboutTheNetworkWhileTheCommandWaits()
    {
        WindowRig rig({{"mode", "auto"}});
        QTcpServer server;
        QVERIFY(server.listen(QHostAddress::LocalHost));
        const QString address = QString("127.0.0.1:%1").arg(server.serverPort());
        rig.mock.call("Bash", QJsonObject{{"command", "curl -s --noproxy none http://" + address}});
        rig.mock.say("Fine.");
        rig.send("Fetch");
        waitUntil([&] { return rig.isShown("approvalDialog"); });
        QVERIFY_CONTAINS(labelText(rig, "approvalTitle"), address);
        rig.screenshot("approval-network");
        rig.click("deny");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QVERIFY(!server.hasPendingConnections());
        rig.waitForPageText("Blocked a connection to " + address);
    }

    void answersQuestions()
    {
        WindowRig rig;
        rig.mock.call("Ask",
                      QJsonObject{{"question", "Which database should the service use?"},
                                  {"choices", QJsonArray{"SQLite", "Postgres & Redis",
                                                         QString("Neither, but files. ").repeated(9)}}});
        rig.mock.call("Ask", QJsonObject{{"question", "Its name?"}});
        rig.mock.say("Thanks.");
        rig.run("Set it up");
        rig.screenshot("question");
        rig.click("choice1");
        rig.waitForEnd();
        QVERIFY_CONTAINS(rig.mock.lastRequest().lastToolResult(), "Postgres & Redis");
        rig.type("reply", "orders");
        rig.click("sendReply");
        rig.waitForEnd();
        QVERIFY_CONTAINS(rig.mock.lastRequest().lastToolResult(), "orders");
    }

    void asksForAPerRunValueAndMasksIt()
    {
        WindowRig rig(json(R"({"context": {"token": {"secret": true}}, "customTools": {"Size":
            {"description": "d", "context": ["token"], "effect": "reads", "command": "true"}}})"));
        rig.mock.call("Size", "{}");
        rig.run("Go");
        QVERIFY_CONTAINS(noteText(rig, "question"), "token");
        QCOMPARE(rig.find<QLineEdit>("reply")->echoMode(), QLineEdit::Password);
        rig.screenshot("question-secret");
    }

    void saysWhatTheAgentIsStuckOn()
    {
        WindowRig rig;
        rig.mock.otherwise([](const MockRequest &) {
            return MockReply{.calls = {{"Read", QJsonObject{{"path", "absent"}}}}};
        });
        QCOMPARE(rig.run("Go").reason, EndReason::Paused);
        QVERIFY_CONTAINS(noteText(rig, "question"), "failing Read call");
        rig.screenshot("question-stuck");
    }

    void theInboxLeadsToAnotherThread()
    {
        WindowRig rig;
        askToRun(rig, "touch first");
        const QString waiting = rig.workbench().currentThread().id;
        rig.newConversation();
        QVERIFY(!rig.isShown("approvalDialog"));
        rig.click("inboxCounter");
        rig.screenshot("inbox");
        rig.clickRow("inboxList", "touch first");
        rig.click("approve");
        QCOMPARE(rig.workbench().currentThread().id, waiting);
        waitUntil([&] { return rig.project.has("first") && !rig.isShown("inboxCounter"); });
    }
};

QTEST_MAIN(ApprovalTest)
#include "ApprovalTest.moc"
