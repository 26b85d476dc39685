#include "base/System.h"
#include "core/engine/Session.h"
#include "tests/support/ui/Load.h"
#include "ui/threads/ThreadsModel.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QDockWidget>
#include <QInputDialog>
#include <QLabel>
#include <QPlainTextEdit>
#include <QSignalSpy>
#include <QToolButton>

using namespace paddock;
using namespace paddock::test;

namespace {

QString converse(WindowRig &rig, const QString &prompt, const QString &answer)
{
    rig.newConversation();
    rig.mock.say(answer);
    rig.run(prompt);
    return rig.workbench().currentThread().id;
}

QString printed(const QAbstractItemModel &model, const QModelIndex &parent = {})
{
    QStringList rows;
    for (int row = 0; row < model.rowCount(parent); ++row) {
        const QModelIndex index = model.index(row, 0, parent);
        rows.append(index.data().toString() +
                    (model.hasChildren(index) ? '(' + printed(model, index) + ')' : QString()));
    }
    return rows.join(' ');
}

qsizetype processesNaming(const QString &marker)
{
    return std::ranges::count_if(QDir("/proc").entryList({"[0-9]*"}, QDir::Dirs), [&](const QString &pid) {
        return loadFile("/proc/" + pid + "/cmdline").value_or(QByteArray()).contains(marker.toUtf8());
    });
}

qsizetype openDescriptors()
{
    return QDir("/proc/self/fd").entryList(QDir::AllEntries | QDir::System).size();
}

} // namespace

class MainWindowTest : public QObject {
    Q_OBJECT

private slots:
    void leadsToAModelAndKeepsThePrompt()
    {
        WindowRig rig({{"model", QJsonValue()}});
        QVERIFY_CONTAINS(rig.window().windowTitle(), "Paddock");
        QVERIFY(rig.isShown("startChooseModel"));
        QVERIFY(rig.isShown("startDemo"));
        rig.screenshot("start");
        rig.workbench().requests().disconnect(SIGNAL(chooseModel()));
        const QSignalSpy asked(&rig.workbench().requests(), &Requests::chooseModel);
        rig.send("Hello");
        QCOMPARE(asked.size(), 1);
        QCOMPARE(rig.find<QPlainTextEdit>("prompt")->toPlainText(), "Hello");
        QVERIFY(rig.workbench().threads().isEmpty());
    }

    void welcomesWithoutAFolderAndNamesAMissingOne()
    {
        WindowRig rig;
        converse(rig, "Hello", "Hi.");
        rig.workbench().openFolder({});
        QCOMPARE(rig.find<QLabel>("startTitle")->text(), "Welcome to Paddock");
        QVERIFY(!rig.find("prompt")->isEnabled());
        rig.screenshot("welcome");
        rig.workbench().openFolder(rig.project.path("gone"));
        QVERIFY_CONTAINS(rig.find<QLabel>("errorBannerText")->text(), "gone");
        QCOMPARE(rig.workbench().folder(), "");
        rig.click("recentFolder");
        waitUntil([&] { return rig.workbench().folder() == rig.project.path(); });
        QCOMPARE(rig.window().focusWidget(), rig.find("prompt"));
    }

    void theDemoFixesItsBug()
    {
        WindowRig rig({{"model", QJsonValue()}});
        rig.click("startDemo");
        QVERIFY_CONTAINS(rig.find<QLabel>("demoBannerText")->text(), "recorded");
        while (rig.waitForEnd().reason == EndReason::Paused)
            rig.click("approve");
        rig.waitForPageText("all five tests pass");
        QVERIFY_CONTAINS(
            must(loadFile(rig.workbench().currentThread().settings.workspace + "/tally/split.py")), "divmod");
        rig.screenshot("demo");
        rig.resize(2560, 1440);
        rig.screenshot("demo-large");
        rig.newConversation();
        QCOMPARE(rig.workbench().currentThread().settings.workspace, rig.project.path());
    }

    void listsForksUnderTheirConversation()
    {
        ThreadsModel model;
        const QAbstractItemModelTester tester(&model);
        const Thread a{"a", "a", {}, "A"}, b{"b", "b", {}, "B"}, fork{"f", "a", "a", "F"};
        model.showThreads({b, a});
        const QPersistentModelIndex kept = model.indexOf("b");
        model.showThreads({fork, b, a});
        QCOMPARE(printed(model), "Imported(A(F) B)");
        QCOMPARE(kept.data(), "B");
        model.showThreads({b});
        QCOMPARE(printed(model), "Imported(B)");
        QCOMPARE(kept.data(), "B");
    }

    void searchesRenamesAndDeletes()
    {
        WindowRig rig;
        const QString first = converse(rig, "About apples", "They grow on espaliers.");
        converse(rig, "About pears", "They ripen later.");
        rig.type("prompt", "unsent");
        rig.type("threadSearch", "espaliers");
        rig.clickRow("threadList", "on espaliers");
        rig.waitForPageText("espaliers");
        QCOMPARE(rig.workbench().currentThread().id, first);
        QCOMPARE(rig.find<QPlainTextEdit>("prompt")->toPlainText(), "");
        rig.screenshot("search");
        rig.find<QLineEdit>("threadSearch")->clear();

        rig.trigger("renameThread");
        rig.find<QInputDialog>("renameDialog")->setTextValue("Orchard");
        rig.find<QInputDialog>("renameDialog")->accept();
        rig.findRow("threadList", "Orchard");
        waitUntil([&] { return rig.window().windowTitle().contains("Orchard"); });

        rig.trigger("deleteThread");
        rig.screenshot("delete");
        rig.click("confirm");
        waitUntil([&] { return rig.workbench().threads().size() == 1 && rig.isShown("startPage"); });
        rig.clickRow("threadList", "pears");
        rig.waitForPageText("ripen");
        QCOMPARE(rig.find<QPlainTextEdit>("prompt")->toPlainText(), "unsent");
    }

    void keepsAThreadsWarningsUntilItIsShown()
    {
        WindowRig rig;
        const QString other = converse(rig, "Hello", "Hi.");
        rig.newConversation();
        for (const char *text : {"The first", "The second"})
            rig.workbench().core().inEngine(
                [=](Engine &engine) { emit engine.notifier().warned(other, text); }, nullptr,
                [](const Result<> &) {});
        QVERIFY(!rig.isShown("warningBanner"));
        rig.openThread(other);
        QCOMPARE(rig.find<QLabel>("warningBannerText")->text(), "The first\nThe second");
    }

    void aFolderThatFailsToOpenLeavesTheThreadLive()
    {
        WindowRig rig;
        const QString thread = converse(rig, "Hello", "Hi.");
        rig.workbench().openThread(thread);
        rig.workbench().openFolder(rig.project.path("gone"));
        rig.find("errorBanner");
        rig.mock.say("Still here.");
        rig.send("Again");
        rig.waitForPageText("Still here.");
    }

    void followsWhatAnotherProcessWrites()
    {
        WindowRig rig;
        const QString thread = converse(rig, "Hello", "Hi.");
        const auto journal = must(Journal::open(rig.paths().database()));
        const qint64 head = rig.workbench().events().last().id;
        must(journal->append(thread, Event::of(event::Prompt{"From the terminal"})));
        rig.waitForPageText("From the terminal");
        must(journal->moveHead(thread, head));
        waitUntil([&] { return !rig.pageText().contains("From the terminal"); });
    }

    void theModeAppliesToTheNextCall()
    {
        WindowRig rig;
        QCOMPARE(rig.workbench().currentThread().settings.network, Network::Ask);
        rig.trigger("mode-auto");
        waitUntil([&] { return rig.find<QToolButton>("modePicker")->text() == "Auto"; });
        rig.mock.call("Bash", QJsonObject{{"command", "touch f"}});
        rig.mock.say("Done.");
        QCOMPARE(rig.run("Go").reason, EndReason::Finished);
        QVERIFY(rig.project.has("f"));
    }

    void thePaletteRunsACommandAndTheThemeIsRemembered()
    {
        WindowRig rig;
        rig.trigger("showCommands");
        rig.screenshot("palette");
        rig.type("commandInput", "dark light");
        QTest::keyClick(rig.find("commandInput"), Qt::Key_Return);
        QVERIFY(Theme::isDark());
        waitUntil([&] {
            return rig.evaluate("document.documentElement.style.getPropertyValue('--base')") ==
                   Theme::color(Color::Base).name();
        });
        Theme::instance().setChoice(ThemeChoice::Light);
        rig.restart();
        QVERIFY(Theme::isDark());
        emit rig.workbench().requests().openSettings("appearance");
        rig.find<QComboBox>("themeChoice")->setCurrentText("Light");
        QVERIFY(!Theme::isDark());
        rig.screenshot("appearance");
        QVERIFY(rig.find("settingsDialog")->height() <= 600);
    }

    void theLayoutIsRememberedAndCanBeReset()
    {
        WindowRig rig;
        QCOMPARE(rig.window().size(), QSize(1280, 720));
        rig.trigger("toggleLeft");
        QVERIFY(!rig.isShown("threadsDock"));
        rig.trigger("toggleLeft");
        rig.window().addDockWidget(Qt::RightDockWidgetArea, rig.find<QDockWidget>("threadsDock"));
        rig.restart();
        QCOMPARE(rig.window().dockWidgetArea(rig.find<QDockWidget>("threadsDock")), Qt::RightDockWidgetArea);
        rig.trigger("resetLayout");
        QCOMPARE(rig.window().dockWidgetArea(rig.find<QDockWidget>("threadsDock")), Qt::LeftDockWidgetArea);
        waitUntil([&] { return rig.find("centerTabs")->width() > 640; });
    }

    void everyCommandHasAShortcutOfItsOwn()
    {
        const WindowRig rig;
        QSet<QKeySequence> taken;
        QStringList faulty;
        for (const QAction *action : rig.window().actions()) {
            if (action->shortcut().isEmpty() || taken.contains(action->shortcut()))
                faulty.append(action->text() + ' ' + action->shortcut().toString());
            taken.insert(action->shortcut());
        }
        QVERIFY2(faulty.isEmpty(), qPrintable(faulty.join("; ")));
    }

    void labelsArePlainAndControlsHaveNames()
    {
        const WindowRig rig;
        QStringList faulty;
        for (const QWidget *widget : rig.window().findChildren<QWidget *>()) {
            const auto *label = qobject_cast<const QLabel *>(widget);
            const auto *button = qobject_cast<const QToolButton *>(widget);
            const bool ours = !widget->objectName().isEmpty() && !widget->objectName().startsWith("qt_");
            if ((label && label->textFormat() != Qt::PlainText) ||
                (button && ours && button->text().isEmpty() && button->accessibleName().isEmpty()))
                faulty.append(QString("%1 in %2")
                                  .arg(widget->objectName(), widget->parent()->metaObject()->className()));
        }
        QVERIFY2(faulty.isEmpty(), qPrintable(faulty.join("; ")));
    }

    void quittingDuringARunAsksFirst()
    {
        WindowRig rig;
        rig.mock.reply({.text = "Working", .held = true});
        rig.send("Go");
        waitUntil([&] { return rig.workbench().isRunning(); });
        QVERIFY(!rig.window().close());
        rig.click("confirm");
        QVERIFY(!rig.window().isVisible());
    }

    void closedThreadsLeaveNothingBehind()
    {
        const QString marker = "server-" + randomId();
        const QString serve =
            "while read -r line; do id=$(echo \"$line\" | sed -n 's/.*\"id\":\\([^,}]*\\).*/\\1/p'); "
            "[ -n \"$id\" ] && printf \"$REPLY_FORM\\n\" \"$id\"; done";
        const QString replyForm =
            "{\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{\"protocolVersion\":\"2025-06-18\","
            "\"capabilities\":{\"tools\":{}},\"serverInfo\":{\"name\":\"s\",\"version\":\"1\"},"
            "\"tools\":[{\"name\":\"ping\",\"inputSchema\":{\"type\":\"object\"}}]}}";
        const QJsonObject server{{"command", "sh"},
                                 {"args", QJsonArray{"-c", "sh -c \"$SERVE\" " + marker + "; true"}},
                                 {"env", QJsonObject{{"SERVE", serve}, {"REPLY_FORM", replyForm}}}};
        WindowRig rig({{"mcpServers", QJsonObject{{"wrapped", server}}}});
        const auto openAndClose = [&] {
            converse(rig, "Hello", "Hi.");
            QVERIFY_CONTAINS(rig.mock.lastRequest().toolNames().join(' '), "ping");
            rig.trigger("closeThread");
            // As the file tree does when its turn comes late.
            rig.workbench().inSession([](Session &session) { return session.workspace.sandbox.browse(); });
            waitUntil([&] { return rig.workbench().events().isEmpty(); });
        };
        openAndClose();
        waitUntil([&] { return processesNaming(marker) == 0; });
        const qsizetype descriptors = openDescriptors();
        for (int round = 0; round < 50 && !QTest::currentTestFailed(); ++round)
            openAndClose();
        // The web view and the draft's own sandbox hold a few that come and go.
        waitUntil([&] { return processesNaming(marker) == 0 && openDescriptors() <= descriptors + 16; });

        for (int round = 0; round < 6; ++round)
            converse(rig, "Left open", "Hi.");
        waitUntil([&] { return processesNaming(marker) <= 3 * 2; });
    }
};

QTEST_MAIN(MainWindowTest)
#include "MainWindowTest.moc"
