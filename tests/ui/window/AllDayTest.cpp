#include "base/System.h"
#include "tests/support/ui/WaitFor.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/code/Highlighter.h"
#include "ui/diff/DiffView.h"
#include "ui/theme/TwoLineDelegate.h"

#include <QAbstractItemView>
#include <QDesktopServices>
#include <QDialog>
#include <QDockWidget>
#include <QLabel>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTcpSocket>
#include <QTextBlock>
#include <QTextEdit>

using namespace paddock;
using namespace paddock::test;

namespace {

MockCall command(const QString &text)
{
    return {"Bash", QJsonObject{{"command", text}}};
}

QString promptOf(const WindowRig &rig)
{
    return rig.find<QPlainTextEdit>("prompt")->toPlainText();
}

QString converse(WindowRig &rig, const QString &prompt, const QString &answer)
{
    rig.newConversation();
    rig.mock.say(answer);
    rig.run(prompt);
    return rig.workbench().currentThread().id;
}

void press(const WindowRig &rig, Qt::Key key, Qt::KeyboardModifiers modifiers = {})
{
    rig.window().activateWindow();
    waitUntil([&] { return rig.window().isActiveWindow(); });
    QTest::keyClick(rig.window().focusWidget(), key, modifiers);
}

QPoint placeOf(const WindowRig &rig, const QString &button)
{
    waitUntil([&] { return rig.isShown(button) && rig.find(button)->isEnabled(); });
    return rig.find(button)->mapTo(&rig.window(), QPoint());
}

QByteArray fetch(int port, const QByteArray &host)
{
    QTcpSocket socket;
    socket.connectToHost(QHostAddress::LocalHost, port);
    socket.write("GET / HTTP/1.1\r\nHost: " + host + ':' + QByteArray::number(port) + "\r\n\r\n");
    waitUntil([&] { return socket.state() == QTcpSocket::UnconnectedState; });
    return socket.isOpen() ? socket.readAll() : QByteArray();
}

} // namespace

class AllDayTest : public QObject {
    Q_OBJECT

public slots:
    void browse(const QUrl &url) { m_browsed = url; }

private slots:
    void emptyPanesTakeNoRoom()
    {
        WindowRig rig;
        for (const char *dock : {"callsDock", "inspectorDock", "outputDock"})
            QVERIFY(!rig.isShown(dock));
        rig.screenshot("day-start");
        rig.mock.reply({.text = "I will run the tests.",
                        .calls = {command("seq 20; until [ -e go ]; do sleep 0.02; done")}});
        rig.mock.say("Done.");
        rig.run("Test it");
        placeOf(rig, "approve");
        rig.screenshot("day-approval");
        QVERIFY(rig.isShown("callsDock") && !rig.isShown("inspectorDock"));
        QVERIFY(rig.find("conversationView")->height() > rig.window().height() / 2);
        QCOMPARE(rig.find<QAbstractItemView>("callList")->model()->rowCount(), 2);

        rig.click("approve");
        rig.waitForPageText("19\n20");
        rig.screenshot("day-running");
        rig.project.write("go", "");
        rig.waitForEnd();
        rig.clickRow("callList", "seq 20");
        QVERIFY(rig.isShown("inspectorDock"));
        rig.click("outputToggle");
        rig.click("quoteOutput");
        QVERIFY_CONTAINS(promptOf(rig), "```\n1\n2\n");
        rig.screenshot("day-all-panes");
        rig.restart();
        QVERIFY(rig.isShown("outputDock") && !rig.isShown("callsDock"));
        rig.clickRow("threadList", "Test it");
        WAIT_EQUAL(rig.isShown("callsDock"), true);
    }

    void aMaximisedLayoutStaysAsItWas()
    {
        WindowRig rig;
        const auto maximise = [&] {
            rig.window().resize(2400, 1300); // as a window manager does, once the window is shown
            rig.window().setWindowState(Qt::WindowMaximized);
        };
        maximise();
        rig.trigger("resetLayout");
        rig.trigger("outputShow");
        rig.window().resizeDocks({rig.find<QDockWidget>("threadsDock")}, {1000}, Qt::Horizontal);
        rig.window().resizeDocks({rig.find<QDockWidget>("outputDock")}, {700}, Qt::Vertical);
        WAIT_EQUAL(rig.find("threadsDock")->width(), 1000);
        const QSize center = rig.window().centralWidget()->size();
        for (int round = 0; round < 3; ++round) {
            rig.restart();
            maximise();
            WAIT_EQUAL(rig.window().centralWidget()->size(), center);
        }
    }

    void aLongWriteShowsWhileItStreams()
    {
        WindowRig rig;
        const QString thread = converse(rig, "Hello", "Hi.");
        rig.workbench().core().inEngine(
            [thread](Engine &engine) {
                emit engine.notifier().activityChanged(
                    thread, {Activity::Kind::Call, "Write", 0, 4200, "src/big.py"});
            },
            nullptr, [](const Result<> &) {});
        rig.waitForPageText("src/big.py");
        rig.waitForPageText("4.2 kB");
    }

    void aReplysEditsAreReviewedTogether()
    {
        WindowRig rig;
        rig.project.write("a.py", "one\ntwo\nthree\n");
        const auto edit = [](const QString &word) {
            return MockCall(
                "Edit", QJsonObject{{"path", "a.py"}, {"oldString", word}, {"newString", word.toUpper()}});
        };
        const auto write = [](const QString &path) {
            return MockCall("Write", QJsonObject{{"path", path}, {"content", "new\n"}});
        };
        rig.mock.reply({.calls = {edit("one"), edit("two"), edit("three"), write("b"), write("c")}});
        rig.mock.reply({.calls = {write("d"), write("e"), command("true")}});
        rig.mock.say("Done.");
        rig.run("Shout");
        const QPoint approve = placeOf(rig, "approve");
        QCOMPARE(rig.find<QPushButton>("approve")->text(), "Approve all 5");
        WAIT_CONTAINS(rig.find<DiffView>("approvalDiff")->text(), "THREE");
        rig.screenshot("day-edits");
        rig.click("approve");
        rig.waitForEnd();
        QCOMPARE(rig.project.read("a.py") + rig.project.read("c"), "ONE\nTWO\nTHREE\nnew\n");
        rig.waitForPageText("+1 −1");

        rig.click("oneByOne");
        QCOMPARE(placeOf(rig, "approve"), approve);
        rig.click("deny");
        rig.waitForEnd();
        QCOMPARE(placeOf(rig, "approve"), approve);
        rig.click("approve");
        rig.waitForEnd();
        QCOMPARE(placeOf(rig, "approve"), approve);
        QVERIFY(!rig.project.has("d") && rig.project.has("e"));
    }

    void aTrialCanBeRunOrDenied()
    {
        WindowRig rig;
        for (const char *name : {"denied", "made"})
            rig.mock.reply({.calls = {command(QString("touch ") + name)}});
        rig.mock.say("Done.");
        rig.run("Go");
        for (const char *button : {"denyTried", "confirmAction"}) {
            rig.click("tryFirst");
            WAIT_CONTAINS(rig.find<QLabel>("dialogExplanation")->text(), "It exited with 0");
            rig.screenshot("day-trial");
            rig.click(button);
            rig.waitForEnd();
        }
        QVERIFY(!rig.project.has("denied") && rig.project.has("made"));
    }

    void nothingUnsentIsLostAndQuittingNamesTheServer()
    {
        WindowRig rig({{"mode", "auto"}});
        rig.mock.call("Bash", QJsonObject{{"command", "sleep 6062"}, {"waitUntil", 0}});
        rig.mock.reply({.text = "Working", .held = true});
        rig.send("Serve");
        rig.waitForPageText("Working");
        rig.send("Queued words");
        rig.waitForPageText("Queued words");
        rig.type("prompt", "Drafted words");
        const Thread thread = rig.workbench().currentThread();
        // On disk without a quit, so a crash loses neither.
        waitUntil([&] {
            const QByteArray kept =
                loadFile(rig.paths().logs(thread.conversation) + '/' + thread.id + ".json")
                    .value_or(QByteArray());
            return kept.contains("Queued words") && kept.contains("Drafted words");
        });
        QVERIFY(!rig.window().close());
        QVERIFY_CONTAINS(rig.find("confirmation")->findChild<QLabel *>()->text(), "sleep 6062");
        rig.restart();
        QCOMPARE(promptOf(rig), "");
        rig.type("prompt", "Of a new task");
        rig.openThread(thread.id);
        QCOMPARE(promptOf(rig), "Queued words\n\nDrafted words");
        QVERIFY(!rig.pageText().contains("Queued words"));
        rig.restart();
        QCOMPARE(promptOf(rig), "Of a new task");
        const Folder other;
        rig.newConversation({{"workspace", other.path()}});
        QCOMPARE(promptOf(rig), "");
        emit rig.workbench().promptReturned(thread, {"Refused words"});
        QCOMPARE(promptOf(rig), "");
        rig.openThread(thread.id);
        QVERIFY(promptOf(rig).endsWith("Drafted words\n\nRefused words"));
    }

    void theListShowsWhatIsUnreadAndWhereAWordWasFound()
    {
        WindowRig rig;
        rig.mock.reply({.text = "One two three four five six seven eight nine needle ten.", .held = true});
        rig.send("Slow");
        rig.waitForPageText("needle");
        converse(rig, "Quick", "Hi.");
        rig.mock.release();
        const auto subtitle = [&] {
            return rig.findRow("threadList", "Slow").data(TwoLineDelegate::SubtitleRole);
        };
        WAIT_EQUAL(subtitle(), "New");
        QCOMPARE(rig.findRow("threadList", "Slow").parent().data(), QFileInfo(rig.project.path()).fileName());
        rig.screenshot("day-unread");
        press(rig, Qt::Key_Tab, Qt::ControlModifier);
        WAIT_EQUAL(rig.workbench().currentThread().title, "Slow");
        press(rig, Qt::Key_Tab, Qt::ControlModifier);
        WAIT_EQUAL(rig.workbench().currentThread().title, "Quick");
        WAIT_EQUAL(subtitle(), "");
        rig.type("threadSearch", "needle");
        QCOMPARE(rig.findRow("threadList", "needle").data(), "…nine needle ten.");
    }

    void theKeysWork()
    {
        WindowRig rig;
        rig.type("prompt", "Draft");
        press(rig, Qt::Key_A, Qt::AltModifier);
        press(rig, Qt::Key_Return, Qt::ControlModifier);
        QCOMPARE(promptOf(rig), "Draft");

        for (const char *text : {"First words", "Second words"})
            rig.mock.reply({.text = text, .held = true});
        press(rig, Qt::Key_Return);
        rig.waitForPageText("First words");
        rig.type("prompt", "Now this");
        press(rig, Qt::Key_Return, Qt::AltModifier);
        rig.waitForPageText("Second words");
        QCOMPARE(rig.mock.lastRequest().userTexts().last().section('\n', -1), "Now this");
        waitUntil([&] { return rig.workbench().isRunning(); });
        press(rig, Qt::Key_Escape);
        WAIT_EQUAL(rig.workbench().currentThread().status, ThreadStatus::Stopped);
        rig.findRow("callList", "Model Stopped");

        press(rig, Qt::Key_F, Qt::ControlModifier);
        rig.type("findInConversationInput", "WORDS");
        WAIT_EQUAL(rig.find<QLabel>("findInConversationPosition")->text(), "2 of 2");
        press(rig, Qt::Key_Return);
        QCOMPARE(rig.workbench().findEvent(rig.workbench().selection().event)->data["text"], "First words");
        rig.screenshot("day-find");

        rig.workbench().select({});
        rig.trigger("forkThread");
        rig.mock.say("Forked words");
        rig.type("forkPrompt", "Another way");
        QTest::keyClick(rig.find("forkPrompt"), Qt::Key_Return);
        rig.waitForPageText("Forked words");
    }

    void aSlashListsCommandsAndAFileCanBeSent()
    {
        WindowRig rig;
        rig.project.write(".claude/commands/commit.md", "Commit with a haiku.");
        rig.project.write(".claude/skills/bake/SKILL.md", "---\ndescription: Bakes bread.\n---\nKnead.");
        QTest::keyClicks(rig.find("prompt"), "/");
        for (const char *line : {"/bake    Bakes bread", "/commit    Commit with a haiku", "/undo"})
            rig.findRow("pathCompletions", line);
        rig.screenshot("day-commands");
        QTest::keyClicks(rig.find("prompt"), "chan");
        WAIT_EQUAL(rig.find<QAbstractItemView>("pathCompletions")->model()->rowCount(), 1);
        QTest::keyClick(rig.find("pathCompletions"), Qt::Key_Tab);
        QCOMPARE(promptOf(rig), "/changes ");
        rig.click("send");
        WAIT_EQUAL(rig.isShown("changesPane"), true);
        rig.mock.say("Done.");
        rig.run("/commit");
        QVERIFY(rig.mock.lastRequest().bytes.contains("a haiku"));

        rig.home.write("notes.txt", "Outside ``` words\n");
        QMimeData dropped;
        dropped.setUrls({QUrl::fromLocalFile(rig.home.path("notes.txt"))});
        QDragEnterEvent enter({5, 5}, Qt::CopyAction, &dropped, {}, {});
        QDropEvent drop({5, 5}, Qt::CopyAction, &dropped, {}, {});
        for (QEvent *event : std::initializer_list<QEvent *>{&enter, &drop})
            QApplication::sendEvent(rig.find<QPlainTextEdit>("prompt")->viewport(), event);
        QCOMPARE(promptOf(rig), "notes.txt:\n````\nOutside ``` words\n````\n");
    }

    void wordsAreForAPerson()
    {
        WindowRig rig({{"mode", "auto"}});
        rig.project.write("src/click/utils.py", QByteArray(94, '\n') + "here\n");
        rig.mock.call("Ask", QJsonObject{{"question", "Use **tabs** or `spaces`? <img src=x>"}});
        rig.mock.reply(
            {.calls = {command("source /dev/null && test -d src && echo something rather long > made")}});
        rig.mock.say("See utils.py:95.\n\n```diff\n-old\n+new\n```");
        rig.run("Go");
        QCOMPARE(rig.find<QTextEdit>("question")->toPlainText().trimmed(), "Use tabs or spaces? <img src=x>");
        rig.screenshot("day-question");
        rig.type("reply", "Tabs");
        rig.click("sendReply");
        rig.waitForEnd();
        rig.waitForPageText("→ Tabs");
        QCOMPARE(highlightHtml("-old\n+new", "diff"),
                 "<span class=\"hl-error\">-old</span>\n<span class=\"hl-string\">+new</span>");

        emit rig.workbench().requests().restore(
            Selection::snapshot(rig.workbench().timeline().snapshots().first().id));
        rig.click("confirmAction");
        rig.waitForPageText("Files restored. Affected: made (deleted).");
        rig.screenshot("day-words");
        emit rig.workbench().requests().undo(
            Selection::call(rig.workbench().timeline().calls().last().request.key));
        QVERIFY_CONTAINS(rig.find("undoDialog")->windowTitle(), "Undo this command");
        rig.click("cancelAction");
        rig.clickInPage(".answer a.path");
        WAIT_EQUAL(rig.find<QPlainTextEdit>("fileText")->textCursor().block().text(), "here");
    }

    void aRequestForTheNetworkWaits()
    {
        WindowRig rig({{"mode", "auto"}});
        rig.mock.reply({.calls = {command("curl -s http://packages.invalid/")}});
        rig.send("Go");
        rig.waitForPageText("/\nWaiting");
        QVERIFY_CONTAINS(rig.findRow("callList", "curl").data(Qt::AccessibleTextRole).toString(), "Waiting");
        WAIT_EQUAL(rig.findRow("threadList", "Go").data(TwoLineDelegate::SubtitleRole), "Waiting");
        rig.click("stop");
        rig.waitForEnd();
        QVERIFY_CONTAINS(rig.findRow("callList", "curl").data(Qt::AccessibleTextRole).toString(), "Stopped");
    }

    void aServersPageTalksBackAndOpensInTheBrowser()
    {
        WindowRig rig({{"mode", "auto"}});
        rig.project.write("index.html", "<h1>Shop</h1>\n<script>missing()</script>");
        rig.mock.call("Bash", QJsonObject{{"command", "/usr/bin/python3 -um http.server -b 127.0.0.1 48123"},
                                          {"waitUntil", 0}});
        rig.mock.reply(
            {.calls = {command("until curl -sI --noproxy '*' 127.0.0.1:48123; do sleep 0.02; done")}});
        rig.mock.say("It runs at `localhost:48123`.");
        rig.run("Serve");
        rig.clickInPage(".answer a.path");
        rig.click("quotePreviewErrors");
        QVERIFY_CONTAINS(promptOf(rig), "ReferenceError: missing is not defined");
        rig.click("previewScreenshot");
        rig.screenshot("day-preview");
        rig.mock.say("I see.");
        rig.click("send");
        rig.waitForPageText("I see.");
        QVERIFY(rig.mock.lastRequest().bytes.contains("data:image/png"));

        QDesktopServices::setUrlHandler("http", this, "browse");
        rig.trigger("showPreview");
        rig.click("previewInBrowser");
        waitUntil([&] { return m_browsed.isValid(); });
        QDesktopServices::unsetUrlHandler("http");
        QVERIFY_CONTAINS(fetch(m_browsed.port(), "localhost"), "<h1>Shop");
        QVERIFY_CONTAINS(fetch(m_browsed.port(), "rebound.invalid"), "403");
        rig.click("browserPortBannerButton0");
        WAIT_EQUAL(fetch(m_browsed.port(), "localhost"), "");
    }

private:
    QUrl m_browsed;
};

QTEST_MAIN(AllDayTest)
#include "AllDayTest.moc"
