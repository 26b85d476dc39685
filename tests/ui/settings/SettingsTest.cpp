#include "core/config/Config.h"
#include "core/config/ConfigFile.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/code/CodeView.h"
#include "ui/settings/Store.h"

#include <QAbstractItemView>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>

using namespace paddock;
using namespace paddock::test;

namespace {

using Where = std::source_location;

void openPage(WindowRig &rig, const QString &title)
{
    if (!rig.isShown("settingsDialog"))
        emit rig.workbench().requests().openSettings({});
    rig.clickRow("settingsPages", title);
}

void enter(WindowRig &rig, const QString &key, const QString &text, Where where = Where::current())
{
    auto *line = rig.find<QLineEdit>("setting:" + key, where);
    line->selectAll();
    QTest::keyClick(line, Qt::Key_Delete);
    QTest::keyClicks(line, text);
    QTest::keyClick(line, Qt::Key_Return);
}

void choose(WindowRig &rig, const QString &key, const QString &value, Where where = Where::current())
{
    auto *box = rig.find<QComboBox>("setting:" + key, where);
    box->showPopup();
    box->view()->setCurrentIndex(box->model()->index(box->findData(value), 0));
    QTest::keyClick(box->view(), Qt::Key_Return);
}

void toggle(WindowRig &rig, const QString &name, Where where = Where::current())
{
    QTest::keyClick(rig.find<QCheckBox>(name, where), Qt::Key_Space);
}

void waitForSaved(WindowRig &rig, const QString &key, const QJsonValue &value, Where where = Where::current())
{
    waitUntil([&] { return valueAt(must(readUserConfig(rig.paths())), key) == value; }, where);
}

void waitForLabel(WindowRig &rig, const QString &name, const QString &part, Where where = Where::current())
{
    waitUntil([&] { return rig.isShown(name) && rig.find<QLabel>(name)->text().contains(part); }, where);
}

void saveForm(WindowRig &rig, Where where = Where::current())
{
    rig.click("saveForm", where);
    waitUntil([&] { return !rig.isShown("formDialog"); }, where);
}

const Settings &settingsOf(WindowRig &rig)
{
    return rig.workbench().currentThread().settings;
}

} // namespace

class SettingsTest : public QObject {
    Q_OBJECT

private slots:
    void sandboxDefaultsAndRulesAreSavedAndApplied()
    {
        WindowRig rig(json(R"({"limits": {"logBytes": 4096}})"));
        openPage(rig, "Sandbox");
        choose(rig, "network", "off");
        waitUntil([&] { return settingsOf(rig).network == Network::Off; });
        enter(rig, "allowHosts", "example.org");
        enter(rig, "mounts", rig.home.path());
        rig.click("make writable:" + rig.home.path());
        waitForSaved(rig, "mounts", QJsonArray{toJson(Mount{rig.home.path(), true})});
        rig.screenshot("settings-sandbox");
        rig.click("remove:" + rig.home.path());
        enter(rig, "limits.commandTimeoutMs", "1.5");
        waitForSaved(rig, "limits", json(R"({"logBytes": 4096, "commandTimeoutMs": 1500})"));
        enter(rig, "maxSteps", "0");
        waitForLabel(rig, "problem:maxSteps", "must be at least 1");

        openPage(rig, "Approvals");
        choose(rig, "mode", "auto");
        enter(rig, "deny", "rm -rf");
        waitForLabel(rig, "problem:deny", "must be a tool's name");
        enter(rig, "deny", "Bash(rm *)");
        waitForSaved(rig, "deny", QJsonArray{"Bash(rm *)"});
        rig.screenshot("settings-approvals");
        rig.click("closeSettings");

        waitUntil([&] { return settingsOf(rig).mode == Mode::Auto; });
        rig.mock.call("Bash", R"({"command": "touch a"})");
        rig.mock.call("Bash", R"({"command": "rm a"})");
        rig.mock.say("Done.");
        QCOMPARE(rig.run("Go").reason, EndReason::Finished);
        QVERIFY(rig.project.has("a"));
    }

    void toolsAndServersAreDefinedWithoutJson()
    {
        WindowRig rig(QJsonObject{{"mode", "auto"}});
        rig.project.write(".agents/skills/tidy/SKILL.md",
                          "---\ndescription: Tidies the code before a review.\n---\nTidy.");
        openPage(rig, "Tools");
        rig.click("add:customTools");
        enter(rig, "name", "Bash");
        rig.type("setting:description", "Greets.");
        rig.type("setting:command", "echo hello");
        rig.click("saveForm");
        waitForLabel(rig, "formProblem", "a name that Paddock uses");
        rig.screenshot("settings-tool", rig.find("formDialog"));
        enter(rig, "name", "Greet");
        saveForm(rig);
        waitForSaved(rig, "customTools",
                     json(R"({"Greet": {"description": "Greets.", "command": "echo hello"}})"));
        rig.screenshot("settings-tools");

        openPage(rig, "MCP");
        rig.click("add:mcpServers");
        enter(rig, "name", "docs");
        enter(rig, "command", "left over");
        choose(rig, "kind", "url");
        enter(rig, "url", "https://example.com/mcp");
        rig.type("setting:headers", "Authorization: Bearer a:b");
        toggle(rig, "setting:disabled");
        rig.screenshot("settings-server", rig.find("formDialog"));
        saveForm(rig);
        waitForSaved(rig, "mcpServers.docs",
                     QJsonObject{{"url", "https://example.com/mcp"},
                                 {"disabled", true},
                                 {"headers", QJsonObject{{"Authorization", "Bearer a:b"}}}});
        rig.click("remove:docs");
        rig.click("confirm");
        waitForSaved(rig, "mcpServers", QJsonValue::Undefined);

        openPage(rig, "Skills");
        waitUntil([&] { return rig.isShown("foundSkills"); });
        rig.type("setting:instructions", "Be brief.");
        rig.screenshot("settings-skills");
        rig.click("closeSettings");
        waitForSaved(rig, "instructions", "Be brief.");

        rig.mock.call("Greet", "{}");
        rig.mock.say("Done.");
        rig.run("Go");
        QVERIFY_CONTAINS(rig.mock.lastRequest().lastToolResult(), "hello");
        QVERIFY_CONTAINS(rig.mock.lastRequest().systemPrompt(), "Be brief.");
    }

    void aConversationTakesAnAgentAndNarrowsIt()
    {
        WindowRig rig(json(
            R"({"context": {"token": {"secret": true, "minLength": 8, "description": "For the service."}},
            "customTools": {"Size": {"description": "d", "context": ["token"], "effect": "reads",
                                     "command": "echo $CONTEXT_TOKEN | wc -c"}}})"));
        openPage(rig, "Agents");
        rig.click("add:agents");
        enter(rig, "name", "reader");
        enter(rig, "description", "Reads and reports.");
        choose(rig, "mode", "read-only");
        toggle(rig, "tool:Bash");
        rig.screenshot("settings-agent", rig.find("formDialog"));
        saveForm(rig);
        rig.screenshot("settings-agents");
        rig.click("closeSettings");

        rig.click("agentButton");
        rig.trigger("agent:reader");
        rig.find<QMenu>("agentMenu")->close();
        waitUntil([&] { return settingsOf(rig).agent == "reader"; });
        QCOMPARE(settingsOf(rig).mode, Mode::ReadOnly);

        rig.trigger("conversationSettings");
        QVERIFY(!rig.find("tool:Bash")->isEnabled());
        toggle(rig, "tool:Write");
        enter(rig, "deny", "Read(.env)");
        enter(rig, "context.token", "short");
        rig.click("saveForm");
        waitForLabel(rig, "formProblem", "at least 8");
        rig.screenshot("settings-conversation");
        enter(rig, "context.token", "0123456789");
        saveForm(rig);

        rig.mock.call("Size", "{}");
        rig.mock.say("Done.");
        rig.run("Go");
        const QStringList offered = rig.mock.lastRequest().toolNames();
        QVERIFY(offered.contains("Read") && !offered.contains("Bash") && !offered.contains("Write"));
        QVERIFY_CONTAINS(rig.mock.lastRequest().lastToolResult(), "11");
        QCOMPARE(settingsOf(rig).deny, QStringList{"Read(.env)"});
    }

    void aProjectIsTrustedAsItWasShown()
    {
        WindowRig rig;
        rig.project.write(".paddock/config.json", "{\n  \"mode\": \"auto\"\n}\n");
        rig.project.write(".paddock/hooks/check.ts", "export function beforeTool() {}\n");
        rig.newConversation();
        waitUntil([&] { return rig.isShown("trustBanner"); });
        QCOMPARE(settingsOf(rig).mode, Mode::Ask);

        rig.trigger("reviewProject");
        rig.screenshot("settings-trust");
        rig.clickRow("trustFiles", "check.ts");
        QVERIFY_CONTAINS(rig.find<CodeView>("trustContent")->text(), "beforeTool");
        rig.project.write(".paddock/config.json", R"({"mode": "allow-all"})");
        rig.click("trustProject");
        waitUntil([&] {
            return must(Config::load(rig.paths(), rig.project.path(), {})).trust() == Trust::Changed;
        });
        QCOMPARE(settingsOf(rig).mode, Mode::Ask);

        rig.trigger("reviewProject");
        rig.click("trustProject");
        waitUntil([&] { return settingsOf(rig).mode == Mode::AllowAll && !rig.isShown("trustBanner"); });
    }

    void aBrokenFileIsNeverOverwritten()
    {
        WindowRig rig;
        rig.home.write("config.json", "{broken");
        openPage(rig, "Approvals");
        QVERIFY(rig.find("brokenConfig"));
        QCOMPARE(rig.home.read("config.json"), "{broken");
    }
};

QTEST_MAIN(SettingsTest)
#include "SettingsTest.moc"
