#include "tests/support/ui/Load.h"

#include <QClipboard>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QSignalSpy>
#include <QTcpServer>
#include <QWebEngineView>
#include <csignal>

using namespace paddock;
using namespace paddock::test;

namespace {

int countInPage(const WindowRig &rig, const QString &selector)
{
    return rig.evaluate("document.querySelectorAll('" + selector + "').length").toInt();
}

double distanceFromEnd(const WindowRig &rig)
{
    return rig.evaluate("document.documentElement.scrollHeight - innerHeight - scrollY").toDouble();
}

QString promptText(const WindowRig &rig)
{
    return rig.find<QPlainTextEdit>("prompt")->toPlainText();
}

} // namespace

class ConversationTest : public QObject {
    Q_OBJECT

private slots:
    void streamsMarkdownWithFoldedReasoning()
    {
        WindowRig rig;
        rig.mock.reply({.text = "A **bold** plan:\n\n```python\ndef f():\n",
                        .reasoning = "Let me think.",
                        .held = true});
        rig.send("Plan it");
        waitUntil([&] { return countInPage(rig, "#stream .hl-keyword") == 1; });
        QCOMPARE(countInPage(rig, "#stream strong"), 1);
        rig.mock.stream("    return 1\n```\nDone.");
        rig.mock.release();
        rig.waitForEnd();
        waitUntil([&] { return countInPage(rig, "#rows .hl-keyword") == 2; });
        QCOMPARE(rig.pageText().count("bold"), 1);
        QVERIFY(!rig.pageText().contains("Let me think."));
        rig.clickInPage("#rows summary");
        rig.waitForPageText("Let me think.");
    }

    void textStaysText()
    {
        WindowRig rig;
        QTcpServer server;
        QVERIFY(server.listen(QHostAddress::LocalHost));
        const QString url = QString("http://127.0.0.1:%1/a.png").arg(server.serverPort());
        const QString markup = "<img src=" + url + "><script>document.title='ran'</script>";
        rig.mock.reply({.text = markup + "\n\n![a](" + url + ") [b](https://docs.invalid/)",
                        .calls = {{"Grep", QJsonObject{{"pattern", markup}}}}});
        rig.mock.say("Done.");
        rig.run(markup);
        rig.clickInPage(".call-head");
        waitUntil([&] { return countInPage(rig, ".call-details") == 1; });
        QCOMPARE(countInPage(rig, "main img, main script"), 0);
        QCOMPARE(rig.evaluate("document.title"), "Conversation");

        rig.clickInPage(".markdown a[title^=https]");
        waitUntil([&] { return rig.isShown("conversationMenu"); });
        rig.find("conversationMenu")->close();
        // The page's own policy is a second line of defence.
        rig.evaluate("addEventListener('securitypolicyviolation', () => document.title = 'blocked');"
                     "new Image().src = '" +
                     url + "'");
        waitUntil([&] { return rig.evaluate("document.title") == "blocked"; });
        QVERIFY(!server.hasPendingConnections());
    }

    void aCallOpensInPlaceAndIsSelected()
    {
        WindowRig rig({{"mode", "auto"}});
        rig.project.write("src/a.py", "x = 1\n");
        rig.mock.call("Edit", QJsonObject{{"path", "src/a.py"}, {"oldString", "1"}, {"newString", "2"}});
        rig.mock.call("JavaScript", QJsonObject{{"code", "await Bash({command: 'exit 3'})"}});
        rig.mock.say("See src/a.py:1, not os.path or 1.5.");
        rig.run("Change it");
        rig.waitForPageText("See src");
        rig.clickInPage(".call-head");
        rig.waitForPageText("+x = 2");
        rig.waitForPageText("Allowed by mode auto");
        QCOMPARE(rig.workbench().selection(),
                 Selection::call(rig.workbench().timeline().calls()[0].request.key));

        rig.workbench().select(Selection::call(rig.workbench().timeline().calls()[2].request.key));
        waitUntil([&] { return countInPage(rig, ".nested .selected") == 1; });
        rig.waitForPageText("Exit 3");
        rig.screenshot("calls-open");

        const QSignalSpy opened(&rig.workbench().requests(), &Requests::openFile);
        QCOMPARE(countInPage(rig, ".markdown a.path"), 1);
        rig.clickInPage(".markdown a.path");
        waitUntil([&] { return !opened.isEmpty(); });
        QCOMPARE(opened.first(), QVariantList({"src/a.py", 1}));
    }

    void oneCallCanBeCancelled()
    {
        WindowRig rig({{"mode", "auto"}});
        rig.mock.call("Bash", QJsonObject{{"command", "sleep 600"}});
        rig.mock.say("Never mind.");
        rig.send("Wait");
        rig.clickInPage("[data-action=cancel]");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        rig.waitForPageText("Stopped");
    }

    void holdsTheViewThenFollowsAgain()
    {
        WindowRig rig;
        rig.openThread(addLongThread(rig, 200));
        rig.mock.reply({.text = "Begin.\n\n", .held = true});
        rig.send("Go");
        rig.waitForPageText("Begin.");
        QVERIFY(distanceFromEnd(rig) < 2);

        rig.evaluate("scrollBy(0, -300)");
        waitUntil(
            [&] { return countInPage(rig, "body.away") == 1 && countInPage(rig, ".row > .spacer") == 0; });
        rig.evaluate("window.mark = list.slots.get(list.indexAt(scrollY + 100))");
        const QString place = "Math.round(mark.getBoundingClientRect().top)";
        const QVariant before = rig.evaluate(place);
        rig.mock.stream(QString("More.\n\n").repeated(40) + "Middle.\n\n");
        rig.waitForPageText("Middle.");
        QCOMPARE(rig.evaluate(place), before);

        rig.evaluate("scrollTo(0, document.documentElement.scrollHeight)");
        waitUntil([&] { return countInPage(rig, "body.away") == 0; });
        rig.mock.stream(QString("More.\n\n").repeated(40) + "Last.");
        rig.waitForPageText("Last.");
        QVERIFY(distanceFromEnd(rig) < 2);
    }

    void aLongThreadStaysLight()
    {
        WindowRig rig;
        rig.openThread(addLongThread(rig, 10'000));
        rig.waitForPageText("The end.");
        QVERIFY(countInPage(rig, ".row") < 120);
        rig.evaluate("scrollTo(0, 0)");
        rig.waitForPageText("Task 0");
        QVERIFY(countInPage(rig, ".row") < 120);

        rig.mock.say("Still here.");
        QTest::keyClicks(rig.find("prompt"), "one more thing\r");
        rig.waitForPageText("Still here.");
        QVERIFY(countInPage(rig, ".row") < 120);
    }

    void largeResultsAreNotKeptInMemory()
    {
        if (__has_feature(address_sanitizer))
            QSKIP("AddressSanitizer holds freed memory back");
        constexpr int resultBytes = 100'000;
        WindowRig rig;
        recordResults(rig, 200, resultBytes);
        const qint64 before = residentBytes();
        recordResults(rig, 500, resultBytes);
        const qint64 grown = residentBytes() - before;
        QVERIFY2(grown < 500 * resultBytes / 4, qPrintable(QString::number(grown)));
    }

    void comesBackAfterTheRendererDies()
    {
        WindowRig rig;
        rig.mock.call("List", QJsonObject());
        rig.mock.reply({.text = "Half an answer", .held = true});
        rig.send("Look");
        rig.waitForPageText("Half an answer");
        rig.clickInPage(".call-head");
        waitUntil([&] { return countInPage(rig, ".call.open") == 1; });
        auto *view = rig.find<QWebEngineView>("conversationView");
        const QSignalSpy died(view, &QWebEngineView::renderProcessTerminated);
        const qint64 renderer = view->page()->renderProcessPid();
        QVERIFY(renderer > 1);
        kill(renderer, SIGKILL);
        waitUntil([&] { return !died.isEmpty(); });
        rig.mock.stream(", and the rest.");
        rig.waitForPageText("Half an answer, and the rest.");
        QCOMPARE(countInPage(rig, ".call.open"), 1);
    }

    void aFailedRunContinuesWithOneClick()
    {
        WindowRig rig;
        rig.mock.reply(MockReply::error(401, "Wrong key"));
        QCOMPARE(rig.run("Hello").reason, EndReason::Error);
        rig.waitForPageText("Wrong key");
        rig.screenshot("failed-run");
        rig.clickInPage("[data-action=chooseModel]");
        rig.click("modelCancel");
        rig.mock.say("Hello again.");
        rig.clickInPage("[data-action=continue]");
        rig.waitForPageText("Hello again.");
        QCOMPARE(countInPage(rig, "[data-action=continue]"), 0);
    }

    void aRetryCountsDownAndCanBeCancelled()
    {
        WindowRig rig;
        MockReply busy = MockReply::error(429, "Slow down");
        busy.headers.insert("Retry-After", "55");
        rig.mock.reply(busy);
        rig.send("Hello");
        rig.waitForPageText("Trying again in");
        rig.send("And another thing");
        rig.waitForPageText("Queued for the next step");
        rig.screenshot("retry");
        rig.clickInPage(".retry button");
        QCOMPARE(rig.waitForEnd().reason, EndReason::Cancelled);
        QCOMPARE(rig.mock.requestCount(), 1);
    }

    void aQueuedPromptReachesTheNextStep()
    {
        WindowRig rig;
        rig.mock.reply({.text = "Working", .calls = {{"List", QJsonObject()}}, .held = true});
        rig.mock.say("Both done.");
        rig.send("First");
        rig.waitForPageText("Working");
        rig.send("Second");
        rig.waitForPageText("Queued for the next step");
        rig.mock.release();
        rig.waitForPageText("Both done.");
        QCOMPARE(rig.mock.lastRequest().userTexts().last(), "Second");
        QCOMPARE(countInPage(rig, ".queued"), 0);
    }

    void aQueuedPromptCanBeTakenBack()
    {
        WindowRig rig;
        rig.mock.reply({.text = "Working", .held = true});
        rig.send("First");
        rig.waitForPageText("Working");
        rig.send("Second");
        rig.type("prompt", "a draft");
        rig.clickInPage("[data-action=takeBack]");
        waitUntil([&] { return promptText(rig) == "a draft\n\nSecond"; });
        rig.mock.release();
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QCOMPARE(rig.mock.requestCount(), 1);
    }

    void marksACompaction()
    {
        WindowRig rig;
        rig.openThread(addLongThread(rig, 100));
        rig.mock.say("The gist of it.");
        rig.workbench().compact();
        rig.waitForPageText("Context compacted");
        rig.clickInPage(".compaction summary");
        rig.waitForPageText("The gist of it.");
        rig.screenshot("compaction");
    }

    void sendsAPastedImage()
    {
        WindowRig rig;
        QImage picture(3000, 1500, QImage::Format_RGB32);
        picture.fill(Qt::darkCyan);
        QApplication::clipboard()->setImage(picture);
        rig.find<QPlainTextEdit>("prompt")->paste();
        waitUntil([&] { return rig.isShown("attachment"); });
        rig.screenshot("attachment");
        rig.restart();
        waitUntil([&] { return rig.isShown("attachment"); });
        rig.mock.say("A rectangle.");
        rig.run("What is this?");
        QVERIFY_CONTAINS(rig.mock.lastRequest().bytes, "data:image/png;base64,");
        waitUntil([&] { return countInPage(rig, ".prompt img") == 1; });
        QVERIFY(!rig.isShown("attachment"));
        rig.restart();
        rig.newConversation();
        QVERIFY(!rig.isShown("attachment"));
    }

    void refusesABrokenImage()
    {
        WindowRig rig;
        rig.project.write("broken.png", "not a picture");
        auto *files = new QMimeData;
        files->setUrls({QUrl::fromLocalFile(rig.project.path("broken.png")),
                        QUrl::fromLocalFile(rig.project.path("a b.txt"))});
        QApplication::clipboard()->setMimeData(files);
        rig.find<QPlainTextEdit>("prompt")->paste();
        rig.find("errorBanner");
        QCOMPARE(promptText(rig), "@\"a b.txt\" ");
    }

    void completesAPath()
    {
        WindowRig rig;
        rig.project.write("src/parser.py", "");
        rig.newConversation();
        QTest::keyClicks(rig.find("prompt"), "Read @pars");
        waitUntil([&] { return QApplication::activePopupWidget() != nullptr; });
        rig.screenshot("mention");
        QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Return);
        QCOMPARE(promptText(rig), "Read @src/parser.py ");
        QCOMPARE(rig.mock.requestCount(), 0);
    }

    void editsAnEarlierPrompt()
    {
        WindowRig rig;
        rig.mock.say("Sure.");
        rig.run("Paint it red");
        rig.type("prompt", "a draft");
        rig.clickInPage("[data-action=edit]");
        waitUntil([&] { return promptText(rig) == "Paint it red"; });
        QTest::keyClick(rig.find("prompt"), Qt::Key_Escape);
        QCOMPARE(promptText(rig), "a draft");

        rig.clickInPage("[data-action=edit]");
        waitUntil([&] { return promptText(rig) == "Paint it red"; });
        std::optional<event::Prompt> edited;
        connect(&rig.workbench().requests(), &Requests::replacePrompt, &rig.window(),
                [&](qint64, const event::Prompt &prompt) { edited = prompt; });
        rig.send("dish");
        QCOMPARE(edited.value_or(event::Prompt()).text, "Paint it reddish");
    }

    void aHelpersCallsShowInsideItsRowAsTheyHappen()
    {
        WindowRig rig;
        rig.project.write("docs/notes.md", "alpha");
        rig.project.write("docs/AGENTS.md", "Keep it short.");
        rig.mock.call("Agent", R"({"prompt": "Where are the notes?", "label": "Find the notes"})");
        rig.mock.reply(
            {.calls = {{"Grep", R"({"pattern": "alpha"})"}, {"Read", R"({"path": "docs/notes.md"})"}}});
        rig.mock.reply({.text = "In docs/notes.md.", .held = true});
        rig.mock.say("They are in `docs/notes.md`.");
        rig.send("Find my notes");
        rig.waitForPageText("2 calls");
        rig.clickInPage(".call-head");
        rig.waitForPageText("docs/notes.md");
        waitUntil([&] { return rig.mock.heldStreams() == 1; });
        rig.mock.release();
        rig.waitForPageText("They are in");
        rig.screenshot("helper");
        rig.clickInPage("[data-action=openThread]");
        rig.waitForPageText("The agent was given docs/AGENTS.md.");
        QCOMPARE(rig.workbench().currentThread().title, "Find the notes");
    }
};

QTEST_MAIN(ConversationTest)
#include "ConversationTest.moc"
