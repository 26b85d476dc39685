#include "tests/support/ui/WaitFor.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/code/CodeView.h"
#include "ui/script/JsonTreeModel.h"

#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QLabel>
#include <QTabBar>
#include <QTabWidget>
#include <QTreeView>

using namespace paddock;
using namespace paddock::test;

class ScriptPaneTest : public QObject {
    Q_OBJECT

    static void run(WindowRig &rig, const QString &code)
    {
        rig.mock.call("JavaScript", QJsonObject{{"code", code}});
        rig.mock.say("Done.");
        rig.run("Go");
    }

    static void clickTab(WindowRig &rig, int index)
    {
        QTabBar *bar = rig.find<QTabWidget>("scriptTabs")->tabBar();
        QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(index).center());
    }

private slots:
    void showsScriptsTheirCallsAndEachVersionOfData()
    {
        WindowRig rig;
        rig.project.write("notes.txt", "one\ntwo\n");
        rig.workbench().frame().showDock("script");
        QVERIFY(!rig.isShown("scriptTabs"));
        rig.screenshot("script-empty");

        const QString first =
            "const file = await Read({ path: 'notes.txt' });\ndata.notes = { lines: ['one', 'two'] };\n"
            "data.size = file.metadata.size;\nconsole.log('<b>read</b>');\n" +
            QString(9000, ' ') + '\n';
        run(rig, first);
        run(rig, "data.size = 99; throw new Error('no');");
        rig.mock.call("JavaScript",
                      QJsonObject{{"code", "console.log('so far'); delete data.notes; await List();\n"
                                           "await Ask({ question: 'Go on?' });"}});
        rig.mock.say("Done.");
        QCOMPARE(rig.run("Again").reason, EndReason::Paused);

        const auto *code = rig.find<CodeView>("scriptCode");
        const auto *console = rig.find<CodeView>("scriptConsole");
        const auto *version = rig.find<QLabel>("scriptDataVersion");
        WAIT_EQUAL(console->text(), "so far\n");
        rig.findRow("scriptCalls", "Ask Go on?");
        rig.workbench().resume(
            {{rig.workbench().timeline().pendingInterrupts().first().id, Decision::Reply, {}, "Yes"}});
        rig.waitForEnd();
        WAIT_EQUAL(console->text(), "so far\ndata keys: size");
        WAIT_EQUAL(version->text(), "Version 2 of 2");

        rig.workbench().frame().showDock("script");
        clickTab(rig, 1);
        rig.clickRow("scriptCalls", "Ask Go on?");
        QCOMPARE(rig.workbench().timeline().call(rig.workbench().selection().id)->request.name, "Ask");
        rig.screenshot("script-calls");

        rig.click("previousScript");
        WAIT_CONTAINS(console->text(), "Error: no");
        QCOMPARE(version->text(), "Version 1 of 2");
        rig.trigger("goToPreviousScript");
        WAIT_EQUAL(code->text(), first);
        WAIT_CONTAINS(console->text(), "<b>read</b>");
        clickTab(rig, 0);
        rig.screenshot("script-code");

        clickTab(rig, 3);
        rig.clickRow("scriptData", "size");
        rig.click("copyScriptData");
        QCOMPARE(QGuiApplication::clipboard()->text(), "8");
        rig.find<QTreeView>("scriptData")->expandAll();
        rig.screenshot("script-data");

        rig.workbench().select(Selection::step(rig.workbench().events().last().id));
        WAIT_EQUAL(version->text(), "Version 2 of 2");
        rig.workbench().select(Selection::step(rig.workbench().events().first().id));
        waitUntil([&] { return !rig.isShown("scriptTabs"); });
    }

    void theDataTreeOpensInPages()
    {
        QJsonArray numbers;
        for (int number = 0; number < 1001; ++number)
            numbers.append(number);
        JsonTreeModel model;
        model.setObject({{"numbers", numbers}});
        const QModelIndex list = model.index(0, 0);
        QCOMPARE(list.siblingAtColumn(1).data().toString(), "1,001 items");
        QCOMPARE(model.rowCount(list), 0);
        model.fetchMore(list);
        QCOMPARE(model.rowCount(list), 1000);
        model.fetchMore(list);
        QCOMPARE(model.index(1000, 1, list).data().toString(), "1000");
        QVERIFY(!model.canFetchMore(list));

        model.setObject(json(R"({"a": [1, {"b": null}], "c": {}})"));
        const QAbstractItemModelTester tester(&model);
    }
};

QTEST_MAIN(ScriptPaneTest)
#include "ScriptPaneTest.moc"
