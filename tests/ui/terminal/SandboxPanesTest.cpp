#include "tests/support/sandbox/DriverFixture.h"
#include "tests/support/sandbox/TemporaryVariable.h"
#include "tests/support/ui/Load.h"
#include "tests/support/ui/WaitFor.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/changes/Moments.h"
#include "ui/terminal/GridView.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QScrollArea>
#include <QScrollBar>

#include <QScrollArea>

using namespace paddock;
using namespace paddock::test;

namespace {

const QJsonObject unattended{{"mode", "auto"}};

void queueBash(WindowRig &rig, const QJsonObject &input)
{
    rig.mock.call("Bash", input);
    rig.mock.say("Done.");
}

void enterLine(WindowRig &rig, const QString &name, const QString &text)
{
    rig.type(name, text);
    QTest::keyClick(rig.find(name), Qt::Key_Return);
}

void choose(QComboBox *box, const QString &text)
{
    box->showPopup();
    box->view()->setCurrentIndex(box->model()->index(box->findText(text), 0));
    QTest::keyClick(box->view(), Qt::Key_Return);
}

const Settings &settingsOf(const WindowRig &rig)
{
    return rig.workbench().currentThread().settings;
}

} // namespace

class SandboxPanesTest : public QObject {
    Q_OBJECT

private slots:
    void outputIsLiveAndHasItsOwnCancel()
    {
        WindowRig rig(unattended);
        rig.project.write(
            "build.sh",
            "printf '\\r\\e[32m%d%%\\e[0m' $(seq 100); echo; echo 'warning: unused variable' >&2\n"
            "printf '\\e[1;34m==>\\e[0m linking \\e[41m slow \\e[0m 日本\\n'; sleep 600");
        queueBash(rig, {{"command", "bash build.sh"}});
        rig.send("Build it");
        rig.click("outputToggle");
        const auto *view = rig.find<GridView>("outputView");
        WAIT_CONTAINS(view->text(), "linking");
        WAIT_CONTAINS(view->text(), "warning");
        QVERIFY(view->text().contains("100%") && !view->text().contains("99%"));
        QVERIFY(view->emulator()
                    .row(view->emulator().find("100%", {}, false)->begin.row)
                    .cells[0]
                    .style.foreground == 3);
        QVERIFY(view->emulator().row(view->emulator().find("warning", {}, false)->begin.row).isError);
        QVERIFY(rig.isShown("outputLegend"));
        rig.screenshot("output");
        const QString thread = rig.workbench().currentThread().id;
        rig.newConversation();
        rig.openThread(thread);
        WAIT_CONTAINS(view->text(), "linking");

        rig.click("cancelCommand");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QCOMPARE(rig.find<QLabel>("outputStatus")->text(), "Stopped");
        QVERIFY(!rig.isShown("cancelCommand"));
    }

    void outputShowsTheSelectedCallsWholeLog()
    {
        WindowRig rig(unattended);
        rig.mock.call("Bash", QJsonObject{{"command", "seq -f 'line %g.' 20000"}});
        queueBash(rig, {{"command", "echo second"}});
        rig.run("Count");
        const QString thread = rig.workbench().currentThread().id;
        rig.restart();
        rig.openThread(thread);
        auto *view = rig.find<GridView>("outputView");
        WAIT_EQUAL(view->text(), "second");

        emit rig.workbench().requests().showOutput(rig.workbench().timeline().calls().first().request.key);
        WAIT_EQUAL(view->text().count('\n'), 19'999);
        rig.type("outputSearch", "LINE 10000.");
        QCOMPARE(view->selectedText(), "line 10000.");
        QVERIFY(std::abs(view->verticalScrollBar()->value() - 10'000) < 20);
        QTest::keyClick(view, Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QApplication::clipboard()->text(), "line 10000.");

        const QPoint start(12, 6);
        QTest::keyClick(view, Qt::Key_Home);
        QTest::mousePress(view->viewport(), Qt::LeftButton, {}, start);
        QTest::mouseRelease(view->viewport(), Qt::LeftButton, {}, start);
        QTest::mouseClick(view->viewport(), Qt::LeftButton, Qt::ShiftModifier, start + QPoint(300, 0));
        QCOMPARE(view->selectedText(), "line 1.");
    }

    void aFloodOfOutputStaysBounded()
    {
        WindowRig rig(unattended);
        queueBash(rig, {{"command", "yes 'a line of output' | head -c 100000000; echo; echo the end"}});
        const auto *view = rig.find<GridView>("outputView");
        rig.send("Flood");
        spinUntil([&] { return rig.workbench().timeline().end().has_value(); });
        spinUntil(
            [&] { return !view->isCatchingUp() && view->emulator().find("Save log", {99'000}, false); });
        QVERIFY(view->text().endsWith("the end"));
        QVERIFY(view->emulator().endRow() - view->emulator().firstRow() <= qint64(Emulator::maxLogRows));
    }

    void theTerminalSharesTheSandboxAndIsSnapshotted()
    {
        WindowRig rig(unattended);
        queueBash(rig, {{"command", "echo from-agent > /tmp/note"}});
        rig.run("Leave a note");
        rig.workbench().frame().showDock("terminal");
        rig.screenshot("terminal-empty");
        rig.click("openShell");
        auto *view = rig.find<GridView>("terminalView");
        // The pane may still be growing, so the size is also printed when it changes.
        enterLine(rig, "terminalView",
                  "test -t 0 && cp /tmp/note mine.txt; ls --color -a; bash -c 'trap \"stty size\" WINCH; "
                  "stty size; echo sleep$((1+1)); while :; do sleep 0.1; done'");
        WAIT_CONTAINS(view->text(), "sleep2");
        WAIT_CONTAINS(
            view->text(),
            QString("%1 %2").arg(view->emulator().size().rows).arg(view->emulator().size().columns));
        QCOMPARE(rig.project.read("mine.txt"), "from-agent\n");
        WAIT_EQUAL(rig.workbench().timeline().snapshots().last().files.value(0).path, "mine.txt");
        QCOMPARE(rig.workbench().timeline().snapshots().last().cause, SnapshotCause::User);
        QVERIFY(!rootsOfRun(rig.workbench(), {}).differs());

        QTest::keyClick(view, Qt::Key_C, Qt::ControlModifier);
        WAIT_CONTAINS(view->text(), "^C");
        rig.screenshot("terminal");
        const QString thread = rig.workbench().currentThread().id;
        rig.newConversation();
        QVERIFY(rig.isShown("openShell"));
        rig.openThread(thread);
        enterLine(rig, "terminalView", "echo still$((1+2)); exit");
        WAIT_CONTAINS(view->text(), "still3");
        WAIT_EQUAL(rig.find<QLabel>("terminalState")->text(), "The shell has ended.");
        rig.click("toggleShell");
        enterLine(rig, "terminalView", "echo new$((2+2))");
        WAIT_CONTAINS(view->text(), "new4");
    }

    void theTerminalCanBeUndoneBeforeTheFirstPrompt()
    {
        WindowRig rig;
        rig.project.write("only.txt", "copy");
        rig.trigger("openTerminal");
        enterLine(rig, "terminalView", "rm only.txt");
        WAIT_EQUAL(rig.workbench().timeline().snapshots().size(), 2);
        rig.trigger("restoreFiles");
        rig.click("confirmAction");
        WAIT_EQUAL(rig.project.read("only.txt"), "copy");
    }

    void aGrantWarnsThatItEndsTheShell()
    {
        WindowRig rig;
        rig.click("sandboxStatus");
        WAIT_EQUAL(rig.find<QLabel>("sandboxState")->text(), "Running.");
        rig.trigger("openTerminal");
        WAIT_CONTAINS(rig.find<QLabel>("sandboxLease")->text(), "this window");
        choose(rig.find<QComboBox>("sandboxNetwork"), "Off");
        rig.click("confirm");
        WAIT_CONTAINS(rig.find<QLabel>("terminalState")->text(), "The shell has ended.");
        WAIT_CONTAINS(rig.find<QLabel>("sandboxLease")->text(), "Free");
    }

    void processesTakeInputAndStop()
    {
        WindowRig rig(unattended);
        queueBash(rig, {{"command", "echo listening; while read x; do echo got $x; done"}, {"waitUntil", 0}});
        rig.run("Serve");
        rig.workbench().frame().showDock("processes");
        rig.findRow("processList", "Running");
        const auto *log = rig.find<GridView>("processLog");
        WAIT_EQUAL(log->text(), "listening");
        enterLine(rig, "processInput", "hello");
        WAIT_EQUAL(log->text(), "listening\ngot hello");
        rig.screenshot("processes");
        rig.click("stopProcess");
        rig.findRow("processList", "Stopped");
        QVERIFY(!rig.find("processInput")->isEnabled());
    }

    void oneTaskRunsUnderEachDriver_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver : {"bwrap", "container", "ssh"})
            QTest::newRow(driver) << driver;
    }

    void oneTaskRunsUnderEachDriver()
    {
        QFETCH(QString, driver);
        const DriverFixture fixture(driver);
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        QJsonObject config = fixture.config();
        config["mode"] = "auto";
        WindowRig rig(config);
        rig.project.write("sum.sh", "echo $(($1 - $2))\n");
        rig.mock.call("Grep", QJsonObject{{"pattern", "echo"}});
        rig.mock.call("Read", QJsonObject{{"path", "sum.sh"}});
        rig.mock.call("Edit", QJsonObject{{"path", "sum.sh"}, {"oldString", "-"}, {"newString", "+"}});
        queueBash(rig, {{"command", "sh sum.sh 40 2"}});
        QCOMPARE(rig.run("Fix the sum").reason, EndReason::Finished);
        QCOMPARE(rig.mock.lastRequest().toolResults().first(), "sum.sh:1:echo $(($1 - $2))\n");
        QCOMPARE(rig.project.read("sum.sh"), "echo $(($1 + $2))\n");
        WAIT_EQUAL(rig.find<GridView>("outputView")->text(), "42");
        WAIT_EQUAL(rig.find<QAbstractButton>("sandboxStatus")->text(), driver + ", network ask");

        rig.trigger("openTerminal");
        enterLine(rig, "terminalView", "sh sum.sh 1000 234");
        WAIT_CONTAINS(rig.find<GridView>("terminalView")->text(), "1234");
    }

    void detailsGrantAndRevoke()
    {
        QJsonObject config = unattended;
        config["credentials"] = json(R"({"github": {"variable": "GH_TOKEN", "fromVariable": "TEST_TOKEN"}})");
        const TemporaryVariable token("TEST_TOKEN", "a-test-token");
        WindowRig rig(config);
        const Folder extra;
        const auto *status = rig.find<QAbstractButton>("sandboxStatus");
        WAIT_EQUAL(status->text(), "bwrap, network ask");
        rig.click("sandboxStatus");
        rig.screenshot("sandbox");

        enterLine(rig, "newHost", "not a host");
        QVERIFY_CONTAINS(rig.find<QLabel>("hostProblem")->text(), "HOST:PORT");
        rig.find<QLineEdit>("newHost")->clear();
        enterLine(rig, "newHost", "Packages.test");
        WAIT_EQUAL(settingsOf(rig).allowHosts, QStringList{"packages.test"});
        rig.click("grant:github");
        WAIT_EQUAL(settingsOf(rig).credentials, QStringList{"github"});
        rig.click("addFolder");
        auto *dialog = rig.find<QFileDialog>("grantFolderDialog");
        auto *name = dialog->findChild<QLineEdit *>("fileNameEdit");
        name->setText(extra.path());
        QTest::keyClick(name, Qt::Key_Return);
        WAIT_EQUAL(settingsOf(rig).mounts, QList<Mount>{{extra.path()}});
        rig.find("revoke:" + extra.path());
        rig.screenshot("sandbox-page", rig.find<QScrollArea>("sandboxDetails")->widget());
        for (const QString &grant : {extra.path(), QString("github"), QString("packages.test")})
            rig.click("revoke:" + grant);
        waitUntil([&] {
            return settingsOf(rig).mounts.isEmpty() && settingsOf(rig).credentials.isEmpty() &&
                   settingsOf(rig).allowHosts.isEmpty();
        });

        choose(rig.find<QComboBox>("sandboxDriver"), "local");
        rig.click("confirm");
        WAIT_EQUAL(status->text(), "local, no isolation");
        rig.screenshot("sandbox-local");
    }

    void aHiddenProgramIsOfferedAndTheProjectRemembers()
    {
        WindowRig rig(unattended);
        const QString shims = "user/bin";
        rig.home.write(shims + "/mypython", "#!/bin/sh\necho Python 3\n");
        QFile::setPermissions(rig.home.path(shims + "/mypython"), QFile::ReadOwner | QFile::ExeOwner);
        const TemporaryVariable path("PATH", rig.home.path(shims) + ':' + qEnvironmentVariable("PATH"));
        rig.restart();
        queueBash(rig, {{"command", "sleep 600 & mypython"}});
        rig.run("Try");
        rig.screenshot("toolchain-offer");
        rig.click("hiddenBannerButton1");
        rig.find("confirm");
        QVERIFY(settingsOf(rig).mounts.isEmpty());
        rig.click("confirm");
        WAIT_EQUAL(settingsOf(rig).mounts.size(), 1);
        queueBash(rig, {{"command", "mypython"}});
        rig.run("Again");
        QVERIFY_CONTAINS(rig.mock.lastRequest().lastToolResult(), "Python 3");

        rig.trigger("mode-edits");
        WAIT_EQUAL(rig.workbench().currentThread().settings.mode, Mode::Edits);
        rig.trigger("rememberMode");
        rig.newConversation();
        QCOMPARE(settingsOf(rig).mounts.size(), 1);
        queueBash(rig, {{"command", "make test"}});
        QCOMPARE(rig.run("Test").reason, EndReason::Paused);
        rig.screenshot("always-for-project");
        rig.click("alwaysForProject");
        rig.waitForEnd();
        rig.trigger("sandboxDetailsCommand");
        rig.find<QScrollArea>("sandboxDetails")->ensureWidgetVisible(rig.find("forget:edits"));
        rig.screenshot("project-grants");
        rig.click("forget:edits");
        waitUntil([&] { return !rig.isShown("forget:edits"); });
        rig.newConversation();
        QCOMPARE(settingsOf(rig).allow, QStringList{"Bash(make test *)"});
        QVERIFY(settingsOf(rig).mode != Mode::Edits);
    }
};

QTEST_MAIN(SandboxPanesTest)
#include "SandboxPanesTest.moc"
