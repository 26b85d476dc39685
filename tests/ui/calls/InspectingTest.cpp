#include "tests/support/ui/WaitFor.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/calls/CallDelegate.h"
#include "ui/calls/CallModel.h"
#include "ui/code/CodeView.h"
#include "ui/diff/DiffView.h"
#include "ui/inspector/ContextUse.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QLabel>
#include <QListView>
#include <QMenu>
#include <QPushButton>
#include <QSignalSpy>
#include <QTabWidget>
#include <QTreeView>

using namespace paddock;
using namespace paddock::test;

namespace {

// A thread that grows as the window's does.
struct GrowingThread {
    QList<Event> events;
    Timeline timeline;
    CallModel model{events, timeline};

    template <typename Payload>
    void add(qint64 time, const Payload &payload)
    {
        Event event = Event::of(payload);
        event.id = events.size() + 1;
        event.time = time;
        events.append(event);
        const QStringList keys = timeline.add(event);
        model.addNewEvents();
        model.updateCalls(keys);
    }
};

QString printRows(const QAbstractItemModel &model, const QModelIndex &parent = {})
{
    QStringList rows;
    for (int row = 0; row < model.rowCount(parent); ++row) {
        const QModelIndex index = model.index(row, 0, parent);
        rows << index.data().toString() +
                    (model.hasChildren(index) ? " (" + printRows(model, index) + ')' : "");
    }
    return rows.join(", ");
}

QString fact(const WindowRig &rig, const QString &name)
{
    const auto *label = rig.find("inspectorPane")->findChild<QLabel *>("fact:" + name);
    return label ? label->text() : QString();
}

QString inspected(const WindowRig &rig, int tab, const QString &view)
{
    rig.find<QTabWidget>("inspectorTabs")->setCurrentIndex(tab);
    return rig.find<CodeView>(view)->text();
}

QString diffIn(const WindowRig &rig, const QString &view)
{
    return rig.find<DiffView>(view)->text();
}

QString title(const WindowRig &rig)
{
    return rig.find<QLabel>("inspectorTitle")->text();
}

} // namespace

class InspectingTest : public QObject {
    Q_OBJECT

private slots:
    void rowsNestFilterAndAddUpTheirTime()
    {
        GrowingThread thread;
        CallFilter *filter = new CallFilter(&thread.model);
        const QAbstractItemModelTester tester(&thread.model);
        const QAbstractItemModelTester filterTester(filter);
        const QSignalSpy resets(&thread.model, &QAbstractItemModel::modelReset);
        thread.add(1000, event::Prompt{"Fix it"});
        thread.add(1300, event::Assistant{.toolCalls = {{"s", "1", "JavaScript", {{"code", "go()"}}},
                                                        {"r", "2", "Read", {{"path", "a"}}}},
                                          .startedAt = 1000});
        thread.add(1300, event::CallStarted{"s"});
        thread.add(1300, event::NestedCall{"s.0", "s", "Bash", {{"command", "make"}}});
        thread.add(1300,
                   event::Interrupt{.id = "i", .key = "s.0", .name = "Bash", .input = {{"command", "make"}}});
        thread.add(6300, event::Answer{"i", Decision::Approve});
        thread.add(6300, event::CallStarted{.key = "s.0", .noSnapshot = "the disk is full"});
        thread.model.setLive(false);
        QVERIFY_CONTAINS(thread.model.indexOf(Selection::call("s.0")).data(Qt::AccessibleTextRole).toString(),
                         "Outcome unknown");
        filter->setFilter({}, CallFilter::Status::Failed);
        QCOMPARE(printRows(*filter), "");
        thread.add(6340,
                   event::ToolResult{.key = "s.0", .outcome = Outcome::Done, .details = {{"exitCode", 2}}});
        thread.add(6350, event::ToolResult{.key = "s", .outcome = Outcome::Done});

        QCOMPARE(printRows(thread.model), "Fix it, Model asks for 2 calls, Script go() (Run make), Read a");
        QCOMPARE(printRows(*filter), "Script go() (Run make)");
        filter->setFilter("Read", CallFilter::Status::Active);
        QCOMPARE(printRows(*filter), "Read a");
        QCOMPARE(thread.model.totals(), Times({.model = 300, .tool = 40, .waiting = 5000}));
        const QModelIndex nested = thread.model.indexOf(Selection::call("s.0"));
        QVERIFY_CONTAINS(nested.data(Qt::AccessibleTextRole).toString(),
                         "Ran without a snapshot: the disk is full");
        const auto any = [](const QModelIndex &) { return true; };
        QCOMPARE(thread.model.findFrom(thread.model.findFrom(nested, 1, any), -1, any), nested);
        QVERIFY(resets.isEmpty());
    }

    void aLongThreadReloadsToTheSameRows()
    {
        GrowingThread thread;
        for (int step = 0; step < 3400; ++step) {
            const QString key = QString::number(step);
            thread.add(step, event::Assistant{.toolCalls = {{key, key, "Read", {{"path", key}}}}});
            thread.add(step + 1, event::CallStarted{key});
            thread.add(step + 3, event::ToolResult{
                                     .key = key, .outcome = step == 3000 ? Outcome::Failed : Outcome::Done});
        }
        const CallModel reloaded(thread.events, thread.timeline);
        QCOMPARE(reloaded.rowCount(), 6800);
        QCOMPARE(reloaded.totals(), thread.model.totals());
        const QModelIndex failure =
            reloaded.findFrom({}, 1, [&](const QModelIndex &row) { return reloaded.isFailure(row); });
        QCOMPARE(failure.data().toString(), "Read 3000");
    }

    void stepsThroughARunAndInspectsItsCalls()
    {
        WindowRig rig({{"allow", QJsonArray{"Bash(exit *)"}}});
        const QAbstractItemModelTester tester(rig.find<QTreeView>("callList")->model());
        const QString content = QString("total = price + tax\n").repeated(300) + "last = 1\n";
        rig.project.write("a.py", "total = price - tax\n");
        rig.mock.call("Read", R"({"path": "a.py"})");
        rig.mock.call("Bash", R"({"command": "exit 3"})");
        rig.mock.call("Write", QJsonObject{{"path", "a.py"}, {"content", content}});
        rig.mock.say("The sign was wrong; it is fixed now.");
        QCOMPARE(rig.run("Fix the total").reason, EndReason::Paused);
        rig.workbench().resume(
            {{rig.workbench().timeline().pendingInterrupts().first().id, Decision::Approve}});
        rig.waitForEnd();

        rig.click("nextFailureButton");
        WAIT_CONTAINS(fact(rig, "Allowed by"), "Bash(exit *)");
        QCOMPARE(fact(rig, "Status"), "Exit 3");
        rig.trigger("previousCall");
        WAIT_CONTAINS(inspected(rig, 2, "inspectorOutput"), "price - tax");
        QTest::keyClick(rig.find("callList"), Qt::Key_Down);
        WAIT_EQUAL(title(rig), "Run exit 3");

        rig.clickRow("callList", "Write a.py");
        WAIT_EQUAL(inspected(rig, 1, "inspectorInput"), content);
        QCOMPARE(fact(rig, "Allowed by"), "you");
        WAIT_CONTAINS(diffIn(rig, "inspectorDiff"), "total = price - tax\ntotal = price + tax");
        rig.screenshot("inspector-input");
        rig.find<QTabWidget>("inspectorTabs")->setCurrentIndex(0);
        rig.screenshot("inspector-call");

        rig.find<QComboBox>("callToolFilter")->setCurrentText("Read");
        QCOMPARE(printRows(*rig.find<QTreeView>("callList")->model()), "Read a.py");
        QCOMPARE(title(rig), "Write a.py");
    }

    void showsTheExactExchange_data()
    {
        QTest::addColumn<QString>("protocol");
        for (const char *protocol : {"openai", "anthropic", "openai-responses"})
            QTest::newRow(protocol) << protocol;
    }

    void showsTheExactExchange()
    {
        QFETCH(QString, protocol);
        WindowRig rig;
        rig.newConversation({{"model", rig.mock.choice(protocol)}});
        rig.project.write("long.txt", QByteArray("words and more words\n").repeated(500));
        rig.mock.call("Read", R"({"path": "long.txt"})");
        rig.mock.reply({.text = "It repeats.", .inputTokens = 800, .cachedTokens = 200});
        rig.run("Read it");

        rig.clickRow("callList", "It repeats.");
        WAIT_EQUAL(fact(rig, "Tokens"), "800 in, 10 out");
        QCOMPARE(fact(rig, "Cache"), "200 read (25%)");
        QVERIFY_CONTAINS(rig.find("inspectorShares")->accessibleDescription(),
                         QRegularExpression("Prompt .*Tools .*History .*Results "));
        rig.screenshot("inspector-step");
        const ContextUse use = measureContext(rig.mock.lastRequest().json());
        QVERIFY(use.results > 10'000 && use.history < 1000);
        WAIT_CONTAINS(diffIn(rig, "inspectorDiff"), "more words");

        inspected(rig, 1, "inspectorInput");
        rig.click("inspectorInputRaw");
        QCOMPARE(inspected(rig, 1, "inspectorInput").toUtf8(), rig.mock.lastRequest().bytes);
        QCOMPARE(inspected(rig, 2, "inspectorOutput"), "It repeats.");
        rig.click("inspectorOutputRaw");
        QVERIFY_CONTAINS(inspected(rig, 2, "inspectorOutput"), "data: {");
    }

    void cancelsOneCommandAndOffersItsMenu()
    {
        WindowRig rig({{"mode", "allow-all"}});
        rig.mock.call("Bash", R"({"command": "touch started; sleep 600"})");
        rig.mock.say("It was cancelled.");
        rig.send("Wait");
        const QPersistentModelIndex row = rig.findRow("callList", "sleep 600");
        waitUntil([&] {
            return rig.project.has("started") && row.data(CallModel::RowRole).value<CallRow>().running &&
                   rig.isShown("callList");
        });
        rig.screenshot("calls-running");
        auto *list = rig.find<QTreeView>("callList");
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                          CallDelegate::cancelButtonIn(list->visualRect(row)).center());
        QCOMPARE(rig.waitForEnd().reason, EndReason::Finished);
        QCOMPARE(rig.workbench().timeline().calls().first().status(), CallStatus::Cancelled);

        const QSignalSpy forks(&rig.workbench().requests(), &Requests::fork);
        emit list->customContextMenuRequested(list->visualRect(row).center());
        QVERIFY(rig.find<QAction>("restoreToCall")->isEnabled() &&
                rig.find<QAction>("rewindToCall")->isEnabled());
        auto *menu = rig.find<QMenu>("callMenu");
        menu->setActiveAction(rig.find<QAction>("forkAtCall"));
        QTest::keyClick(menu, Qt::Key_Return);
        QCOMPARE(forks.size(), 1);
    }

    void showsChangesAndRevertsThem()
    {
        WindowRig rig({{"mode", "allow-all"}});
        const QAbstractItemModelTester tester(rig.find<QListView>("changeList")->model());
        const QByteArray top = "\xEF\xBB\xBFtop = 1\r\n" + QByteArray("# caf\xE9\r\n").repeated(8);
        rig.project.write("a.py", top + "end = 1");
        for (const char *command : {"sed -i 's/= 1/= 2/' a.py", "echo made > new.txt"}) {
            rig.mock.call("Bash", QJsonObject{{"command", command}});
            rig.mock.say("Done.");
            rig.run("Change something");
        }
        const auto summary = [&] { return rig.find<QLabel>("changesSummary")->text(); };
        emit rig.workbench().requests().showRunChanges();
        WAIT_EQUAL(summary(), "1 file  +1 −0");
        rig.clickRow("callList", "sed -i");
        WAIT_EQUAL(summary(), "1 file  +2 −2");
        const QList<event::Snapshot> snapshots = rig.workbench().timeline().snapshots();
        emit rig.workbench().requests().showChanges(snapshots.last().id, snapshots.first().id);
        WAIT_EQUAL(summary(), "2 files  +2 −3");
        rig.click("sideBySide");
        waitUntil([&] { return rig.isShown("diffBefore"); });
        rig.screenshot("changes-side-by-side");
        rig.click("sideBySide");
        rig.trigger("backToNow");
        WAIT_EQUAL(summary(), "2 files  +3 −2");
        rig.screenshot("changes");

        rig.click("hunkAction0.0");
        WAIT_EQUAL(summary(), "2 files  +2 −1");
        QCOMPARE(rig.project.read("a.py"), top + "end = 2");
        rig.click("fileAction1");
        WAIT_EQUAL(summary(), "1 file  +1 −1");
        QVERIFY(!rig.project.has("new.txt"));
        rig.click("restoredBannerButton0");
        WAIT_EQUAL(rig.project.read("new.txt"), "made\n");

        WAIT_EQUAL(summary(), "2 files  +2 −1");
        rig.click("fileAction1");
        waitUntil([&] { return rig.isShown("restoredBanner"); });
        rig.mock.say("Noted.");
        rig.run("Go on");
        QVERIFY(!rig.isShown("restoredBanner"));
    }

    void aFileBehindAnEndlessDiffCanBeReached()
    {
        WindowRig rig({{"mode", "allow-all"}});
        rig.mock.call("Bash", R"({"command": "seq 100100 > a.txt; echo behind > b.txt"})");
        rig.mock.say("Done.");
        rig.run("Count");
        rig.trigger("showChanges");
        WAIT_CONTAINS(rig.find<QLabel>("changesSummary")->text(), "2 files");
        rig.clickRow("changeList", "b.txt");
        WAIT_CONTAINS(diffIn(rig, "changesDiff"), "behind");
    }
};

QTEST_MAIN(InspectingTest)
#include "InspectingTest.moc"
