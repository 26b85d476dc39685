#include "tests/support/core/InstalledAgents.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/workbench/AgentWatch.h"

#include <QAbstractItemView>
#include <QMenu>
#include <QPlainTextEdit>
#include <QTest>

using namespace paddock;
using namespace paddock::test;

namespace {

// As a user does who has a gateway: in the programs' own settings.
void pointAt(const MockModel &mock, const InstalledAgents &installed)
{
    qputenv("HOME", installed.home.path().toUtf8()); // the rig has set its own
    installed.home.write(
        ".claude/settings.json",
        jsonText(QJsonObject{{"env", QJsonObject{{"ANTHROPIC_BASE_URL", mock.baseUrl().chopped(3)}}}}));
    installed.home.write(".codex/config.toml",
                         "model_provider = 'm'\n[model_providers.m]\nname = 'm'\nbase_url = '" +
                             mock.baseUrl().toUtf8() + "'\n");
}

} // namespace

class OwnAgentTest : public QObject {
    Q_OBJECT

public:
    static void initMain() { isolateForAgents(); }

private slots:
    void initTestCase() { SKIP_WITHOUT_AGENTS(); }

    void fromTheFirstStartToAnUndo_data()
    {
        QTest::addColumn<QString>("agent");
        for (const char *agent : {"claude-code", "codex"})
            QTest::newRow(agent) << QString(agent);
    }
    void fromTheFirstStartToAnUndo()
    {
        QFETCH(QString, agent);
        const InstalledAgents installed;
        const AgentScript script{agent};
        WindowRig rig({{"model", QJsonValue()}});
        rig.mock.setLenient();
        pointAt(rig.mock, installed);
        rig.screenshot("own-agent-start");
        rig.click("startUse-" + agent);
        waitUntil([&] { return AgentWatch::of(rig.workbench()).offer().isSignedIn; });

        auto *const models = rig.find<QMenu>("modelMenu");
        emit models->aboutToShow();
        models->actions().at(2)->trigger();
        waitUntil([&] { return rig.workbench().currentThread().settings.model.name != "default"; });
        rig.type("prompt", "/com");
        QTest::keyClick(rig.find("prompt"), Qt::Key_P);
        rig.findRow("pathCompletions", "/compact");
        rig.screenshot("own-agent-commands");
        QTest::keyClick(rig.find("pathCompletions"), Qt::Key_Tab);
        QCOMPARE(rig.find<QPlainTextEdit>("prompt")->toPlainText(), "/compact ");
        rig.find<QPlainTextEdit>("prompt")->clear();

        rig.mock.reply({.text = "First a plan.", .calls = {script.plan("Write the notes")}});
        script.delegate(rig.mock,
                        {{.calls = {script.command("echo hi > notes")}}, {"The notes are written."}});
        QCOMPARE(rig.run("Write the notes").reason, EndReason::Paused);
        rig.waitForPageText("0 of 1 done");
        rig.screenshot("own-agent-approval-" + agent);
        rig.click("approve");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QCOMPARE(rig.project.read("notes"), "hi\n");
        rig.waitForPageText("All done.");
        rig.clickRow("callList", "Model");
        rig.screenshot("own-agent-done-" + agent);
        rig.click("undoRun");
        rig.click("confirmAction");
        waitUntil([&] { return !rig.project.has("notes"); });

        rig.newConversation();
        QCOMPARE(outsideAgentOf(rig.workbench().currentThread().settings.model), outsideAgentNamed(agent));
    }

    void aSessionIsPickedFromTheListAndContinued()
    {
        const InstalledAgents installed;
        WindowRig rig;
        rig.mock.setLenient();
        pointAt(rig.mock, installed);
        const QJsonObject prompt{
            {"type", "user"},
            {"cwd", rig.project.path()},
            {"message", QJsonObject{{"role", "user"}, {"content", "How is bread made?"}}}};
        installed.home.write(".claude/projects/bakery/one.jsonl", jsonText(prompt) + '\n');
        rig.trigger("importConversation");
        rig.clickRow("installedSessions", "How is bread made?");
        rig.screenshot("own-agent-sessions");
        rig.click("importToContinue");
        rig.waitForPageText("How is bread made?");
        rig.mock.say("With yeast.");
        rig.send("Well?");
        rig.waitForPageText("With yeast.");
        QVERIFY(rig.mock.lastRequest().headers.contains("x-claude-code-session-id"));
        QVERIFY(rig.mock.lastRequest().bytes.contains("How is bread made?"));
    }
};

QTEST_MAIN(OwnAgentTest)
#include "OwnAgentTest.moc"
