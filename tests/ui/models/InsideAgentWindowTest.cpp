#include "tests/support/core/InstalledAgents.h"
#include "tests/support/ui/WaitFor.h"
#include "tests/support/ui/WindowRig.h"

#include <QLabel>

using namespace paddock;
using namespace paddock::test;

class InsideAgentWindowTest : public QObject {
    Q_OBJECT

private slots:
    void anAcpAgentIsChosenApprovedInspectedAndUndone()
    {
        const QString script =
            "model('The first request'); say('I will write a note.')\n"
            "update('plan', entries=[dict(content='Write the note', status='in_progress')])\n"
            "report('w', 'edit', content=[dict(type='diff', path='note.txt', newText='hello')])\n"
            "if ask('w'): sh('echo hello > note.txt'); finish('w')\n"
            "model(); model(); run('cat note.txt', False); say('All done.')";
        WindowRig rig({{"agents", QJsonObject{{"scripted", scriptedAgent(script)}}}});
        rig.mock.otherwise([](const MockRequest &) { return MockReply{"Hello"}; });
        rig.click("agentButton");
        rig.trigger("agent:scripted");
        rig.find("agentMenu")->close();
        waitUntil([&] { return rig.workbench().currentThread().settings.agent == "scripted"; });
        QCOMPARE(rig.run("Write a note").reason, EndReason::Paused);
        rig.waitForPageText("cannot promise that it runs a call at most once");
        rig.waitForPageText("Write the note");
        rig.find("approvalDiff");
        rig.screenshot("acp-approval");
        rig.click("approve");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QCOMPARE(rig.project.read("note.txt"), "hello\n");
        rig.waitForPageText("All done.");

        rig.clickRow("callList", "on the side");
        WAIT_CONTAINS(rig.find<QLabel>("fact:Tokens")->text(), "out");
        rig.screenshot("acp-inspector");
        rig.click("undoRun");
        rig.click("confirmAction");
        WAIT_EQUAL(rig.project.has("note.txt"), false);
    }
};

QTEST_MAIN(InsideAgentWindowTest)
#include "InsideAgentWindowTest.moc"
