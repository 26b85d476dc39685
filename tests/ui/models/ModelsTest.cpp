#include "core/config/ConfigFile.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/code/CodeView.h"

#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QToolButton>

using namespace paddock;
using namespace paddock::test;

namespace {

// No model yet. The local presets lead to the test's own server, where only Ollama's path exists.
QJsonObject firstRun(const MockModel &local)
{
    const QJsonObject absent{{"baseUrl", local.baseUrl() + "/absent"}};
    const QJsonObject providers{
        {"ollama", QJsonObject{{"baseUrl", local.baseUrl()}}}, {"lmstudio", absent}, {"llamacpp", absent}};
    return {{"model", QJsonValue()}, {"providers", providers}};
}

template <typename Widget = QLabel>
void waitForText(const WindowRig &rig, const QString &name, const QString &text,
                 std::source_location where = std::source_location::current())
{
    waitUntil([&] { return rig.find<Widget>(name)->text().contains(text); }, where);
}

void pickFile(const WindowRig &rig, const QString &dialogName, const QString &path)
{
    auto *const dialog = rig.find<QFileDialog>(dialogName);
    dialog->findChild<QLineEdit *>("fileNameEdit")->setText(path);
    const QPointer<QDialog> closing = dialog;
    closing->accept();
    waitUntil([&] { return !closing || !closing->isVisible(); });
}

} // namespace

class ModelsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase()
    {
        QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
        qunsetenv("OPENAI_API_KEY");
    }

    void theFirstRunFindsALocalServer()
    {
        MockModel local;
        local.setModels({"small", "tiny"});
        WindowRig rig(firstRun(local));
        rig.click("startChooseModel");
        waitForText(rig, "localServers", "Running on this machine: Ollama.");
        QCOMPARE(rig.find<QComboBox>("modelName")->currentText(), "small");
        local.call("ping", {{"word", "OK"}});
        rig.click("testConnection");
        waitForText(rig, "modelStatus", "Connected");
        rig.screenshot("model-setup");
        rig.click("useModel");
        waitForText<QToolButton>(rig, "modelPicker", "small");

        local.say("Hello.");
        QCOMPARE(rig.run("Hi").reason, EndReason::Finished);
        QCOMPARE(must(readUserConfig(rig.paths()))["model"],
                 json(R"({"name": "small", "provider": "ollama"})"));
        waitForText(rig, "statusCost", "cost unknown");
    }

    void aTypedKeyIsUsedAndNotWritten()
    {
        MockModel local;
        local.requireKey("not-this-one");
        WindowRig rig(firstRun(local));
        rig.mock.requireKey("sk-typed-secret");
        rig.click("modelPicker");
        waitForText(rig, "localServers", "No Ollama");
        rig.screenshot("model-setup-empty");
        rig.click("useModel");
        waitForText(rig, "modelStatus", "Name a model");
        rig.type("modelBaseUrl", rig.mock.baseUrl());
        rig.click("listModels");
        waitForText(rig, "modelStatus", "needs an API key");
        rig.type("modelKey", "sk-typed-secre");
        rig.click("listModels");
        waitForText(rig, "modelStatus", "Incorrect API key");
        rig.screenshot("model-setup-error");
        rig.type("modelKey", "t");
        rig.click("listModels");
        waitForText(rig, "modelStatus", "1 model");
        rig.click("useModel");
        waitForText<QToolButton>(rig, "modelPicker", "mock");

        rig.mock.say("Hello.");
        QCOMPARE(rig.run("Hi").reason, EndReason::Finished);
        QVERIFY(!rig.home.read("config.json").contains("sk-typed"));
    }

    void aTypedPasswordIsUsedAndNotWritten()
    {
        MockModel local;
        local.requireKey("not-this-one");
        WindowRig rig(firstRun(local));
        rig.click("modelPicker");
        waitForText(rig, "localServers", "No Ollama");
        rig.type("modelBaseUrl", rig.mock.baseUrl().replace("://", "://ann:swordfish@"));
        rig.click("listModels");
        waitForText(rig, "modelStatus", "1 model");
        rig.click("useModel");
        waitForText<QToolButton>(rig, "modelPicker", "mock");

        rig.mock.say("Hello.");
        QCOMPARE(rig.run("Hi").reason, EndReason::Finished);
        QCOMPARE(rig.mock.lastRequest().headers["authorization"],
                 "Basic " + QByteArray("ann:swordfish").toBase64());
        QVERIFY_CONTAINS(rig.home.read("config.json"), "://ann:***@");
    }

    void showsUsageAndCompacts()
    {
        WindowRig rig;
        emit rig.workbench().requests().openSettings("models");
        waitUntil([&] { return rig.find<QComboBox>("modelName")->currentText() == "mock"; });
        rig.type("modelContext", "100000");
        rig.type("modelInputPrice", "10");
        rig.type("modelOutputPrice", "0");
        rig.click("saveModel");
        waitForText(rig, "modelStatus", "Saved");
        rig.screenshot("model-settings");
        rig.find("saveModel")->window()->close();

        rig.mock.reply(
            {.text = "An early answer. " + QString("More of it. ").repeated(20), .inputTokens = 34'000});
        rig.run("Explain the project");
        waitForText<QToolButton>(rig, "statusContext", "context 34%");
        waitForText(rig, "statusTokens", "34k tokens");
        waitForText(rig, "statusCost", "$0.34");
        rig.trigger("showContext");
        waitForText<CodeView>(rig, "contextText", "An early answer");
        rig.mock.say("The user asked about the project.");
        rig.trigger("compactNow");
        waitForText<CodeView>(rig, "contextText", "The user asked about");
        QVERIFY(!rig.find<CodeView>("contextText")->text().contains("An early answer"));
        rig.screenshot("model-context");
    }

    void thePickerSwitchesModels()
    {
        WindowRig rig;
        rig.mock.say("One.");
        rig.run("Hi");
        QJsonObject other = rig.mock.choice("anthropic");
        other["name"] = "other";
        rig.newConversation({{"model", other}});
        auto *const menu = rig.find<QMenu>("modelMenu");
        menu->popup(rig.find("modelPicker")->mapToGlobal(QPoint()));
        rig.screenshot("model-picker");
        const QList<QAction *> actions = menu->actions();
        menu->setActiveAction(
            *std::ranges::find_if(actions, [](QAction *one) { return one->text().startsWith("mock"); }));
        QTest::keyClick(menu, Qt::Key_Return);
        waitForText<QToolButton>(rig, "modelPicker", "mock");
        rig.mock.say("Two.");
        rig.run("Hi");
        QCOMPARE(rig.mock.lastRequest().protocol(), "openai");
    }

    void exportsAndImports()
    {
        WindowRig rig;
        rig.mock.call("List", "{}");
        rig.mock.say("The folder is empty.");
        rig.run("Look around");
        const QString original = rig.workbench().currentThread().id;
        rig.trigger("exportJSON");
        pickFile(rig, "exportDialog", rig.home.path("saved"));
        waitUntil([&] { return rig.home.has("saved.json"); });
        rig.trigger("importConversation");
        pickFile(rig, "importDialog", rig.home.path("saved.json"));
        waitUntil([&] { return rig.workbench().currentThread().id != original; });
        rig.waitForPageText("The folder is empty.");
        QCOMPARE(rig.workbench().timeline().calls().size(), 1);
        rig.screenshot("imported");
    }
};

QTEST_MAIN(ModelsTest)
#include "ModelsTest.moc"
