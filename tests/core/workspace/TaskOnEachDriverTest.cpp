#include "tests/support/core/Rig.h"
#include "tests/support/sandbox/DriverFixture.h"

using namespace paddock;
using namespace paddock::test;

class TaskOnEachDriverTest : public QObject {
    Q_OBJECT

private slots:
    void anAgentSearchesEditsAndRuns_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver : {"container", "ssh", "custom"})
            QTest::newRow(driver) << QString(driver);
    }

    void anAgentSearchesEditsAndRuns()
    {
        QFETCH(QString, driver);
        const DriverFixture fixture(driver);
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        Rig rig;
        rig.configure(fixture.config());
        rig.workspace.write("greet.sh", "echo helo\n");
        rig.start({{"mode", "allow-all"}});
        rig.model.call("Grep", json("{\"pattern\": \"helo\"}"));
        rig.model.call("Edit",
                       json("{\"path\": \"greet.sh\", \"oldString\": \"helo\", \"newString\": \"hello\"}"));
        rig.model.call("Bash", json("{\"command\": \"sh greet.sh > said\"}"));
        rig.model.say("Done.");

        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        QVERIFY_CONTAINS(rig.all<event::ToolResult>().first().output, "greet.sh");
        QCOMPARE(rig.workspace.read("said"), "hello\n");
        QSet<QString> roots;
        for (const event::Snapshot &snapshot : rig.all<event::Snapshot>())
            roots.insert(snapshot.root);
        QCOMPARE(roots.size(), 3);
    }
};

QTEST_GUILESS_MAIN(TaskOnEachDriverTest)
#include "TaskOnEachDriverTest.moc"
