#include "tests/support/ui/WaitFor.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/diff/DiffView.h"

#include <QComboBox>
#include <QLabel>
#include <QPlainTextEdit>
#include <QToolButton>
#include <QTreeWidget>

using namespace paddock;
using namespace paddock::test;

namespace {

struct Project : WindowRig {
    Project() : WindowRig({{"mode", "auto"}})
    {
        project.write("Makefile", "test:\n\t@sh tests/sum.sh\n");
        project.write("tests/sum.sh", "test $(sh sum.sh) = 4 || { echo \"sum.sh:1: wanted 4\"; exit 1; }\n");
        project.write("sum.sh", "echo 4\n");
    }
    static MockReply runs(const QString &command)
    {
        return {.calls = {{"Bash", QJsonObject{{"command", command}}}}};
    }
    QString verdict() const { return find<QToolButton>("checkButton")->text(); }
    QString summary() const { return find<QLabel>("attemptsSummary")->text(); }
};

} // namespace

class DecidingTest : public QObject {
    Q_OBJECT

private slots:
    void aBisectedCallIsUndone()
    {
        Project rig;
        rig.click("checkButton");
        WAIT_EQUAL(rig.find<QComboBox>("checkCommand")->currentText(), "make test");
        rig.click("checkForProject");
        rig.screenshot("check-dialog");
        rig.click("confirmAction");
        WAIT_EQUAL(rig.verdict(), "Not checked");
        for (const char *command :
             {"echo a > a", "echo 'echo 5' > sum.sh", "echo b > b", "echo >> tests/sum.sh"})
            rig.mock.reply(Project::runs(command));
        rig.mock.otherwise([](const MockRequest &) { return MockReply{"The check passed."}; });
        QCOMPARE(rig.run("Tidy up").reason, EndReason::Limit);
        QCOMPARE(rig.verdict(), "Failed");
        rig.waitForPageText("The agent changed the tests: tests/sum.sh.");
        rig.screenshot("check-failed");

        rig.clickInPage("[data-action=bisect]");
        WAIT_CONTAINS(rig.find("bisectDialog")->findChild<DiffView *>()->text(), "echo 5");
        QVERIFY_CONTAINS(rig.find<QPlainTextEdit>("bisectOutput")->toPlainText(), "wanted 4");
        rig.screenshot("bisect");
        rig.click("confirmAction");
        waitUntil([&] { return rig.isShown("undoDialog"); });
        rig.click("confirmAction");
        WAIT_EQUAL(rig.verdict(), "Not checked");
        QCOMPARE(rig.project.read("sum.sh") + rig.project.read("b"), "echo 4\nb\n");

        rig.click("checkButton");
        rig.click("checkNow");
        WAIT_EQUAL(rig.verdict(), "Passed, tests changed");
        rig.newConversation();
        QCOMPARE(rig.verdict(), "Not checked");
    }

    void theWinnerIsPickedAndApplied()
    {
        Project rig;
        rig.project.write("sum.sh", "echo 3\n");
        QStringList tries{"echo 'echo 5' > sum.sh", "printf 'a=4\\necho $a\\n' > sum.sh",
                          "echo 'echo 4' > sum.sh"};
        rig.mock.otherwise([&](const MockRequest &request) {
            return request.toolResults().isEmpty() ? Project::runs(tries.takeFirst()) : MockReply{"Done."};
        });
        rig.type("prompt", "Make the sum right");
        rig.click("attemptButton");
        WAIT_EQUAL(rig.find<QComboBox>("checkCommand")->currentText(), "make test");
        rig.screenshot("attempts-dialog");
        rig.click("confirmAction");
        WAIT_EQUAL(rig.summary(), "2 passed, 1 failed the check");
        QCOMPARE(rig.find<QPlainTextEdit>("prompt")->toPlainText(), "");
        WAIT_CONTAINS(rig.find("attemptsBoard")->findChild<DiffView *>()->text(), "echo 4");
        rig.screenshot("attempts");

        auto *const list = rig.find<QTreeWidget>("attemptList");
        const auto pick = [&](int row, Qt::KeyboardModifiers keys) {
            QTest::mouseClick(list->viewport(), Qt::LeftButton, keys,
                              list->visualItemRect(list->topLevelItem(row)).center());
        };
        pick(1, Qt::ControlModifier);
        rig.click("compareAttempts");
        QCOMPARE(rig.find<QComboBox>("compareRight")->currentText(),
                 list->topLevelItem(1)->text(0).section(" · ", 0, 0));
        rig.workbench().frame().showTab("attempts");
        pick(0, {});
        rig.click("applyAttempt");
        rig.click("confirmAction");
        WAIT_EQUAL(rig.project.read("sum.sh"), "echo 4\n");
    }

    void stoppedAttemptsGoOnAfterARestart()
    {
        Project rig;
        rig.mock.otherwise([](const MockRequest &) { return MockReply{.text = "Thinking", .held = true}; });
        rig.type("prompt", "Take your time");
        rig.click("attemptButton");
        WAIT_EQUAL(rig.find<QComboBox>("checkCommand")->currentText(), "make test");
        rig.click("confirmAction");
        WAIT_EQUAL(rig.summary().section(" · ", 0, 0), "3 running");
        rig.click("stopAttempts");
        WAIT_EQUAL(rig.summary().section(" · ", 0, 0), "3 stopped");
        rig.restart();
        rig.mock.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        rig.clickRow("threadList", "Take your time");
        rig.waitForPageText("3 attempts");
        rig.screenshot("attempts-row");
        rig.clickInPage("[data-action=showAttempts]");
        rig.click("continueAttempts");
        WAIT_EQUAL(rig.summary(), "3 passed");
    }
};

QTEST_MAIN(DecidingTest)
#include "DecidingTest.moc"
