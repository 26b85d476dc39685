#include "core/demo/Demo.h"
#include "tests/support/core/Rig.h"

using namespace paddock;
using namespace paddock::test;

class DemoTest : public QObject {
    Q_OBJECT

private slots:
    void itFixesTheBugAcrossRestarts()
    {
        Rig rig;
        rig.configure({{"mode", "allow-all"}, {"driver", "files"}});
        const Thread thread = must(openDemo(rig.engine()));
        const auto session = [&] { return must(rig.engine().session(thread.id)); };
        event::End end = must(session()->prompt(demoPrompt()));

        QStringList asked;
        while (end.reason == EndReason::Paused) {
            rig.restart();
            QCOMPARE(must(openDemo(rig.engine())).id, thread.id);
            const event::Interrupt interrupt =
                must(rig.engine().journal().pendingInterrupts()).value(0).interrupt;
            asked.append(interrupt.name + (interrupt.key.contains('.') ? " in a script" : ""));
            end = must(session()->resume({{interrupt.id, Decision::Approve}}));
        }
        QCOMPARE(end.reason, EndReason::Finished);
        QCOMPARE(asked, QStringList({"Bash", "Edit", "Bash in a script"}));

        QStringList testRuns;
        for (const Event &event : must(rig.engine().journal().events(thread.id))) {
            if (!event.is<event::ToolResult>())
                continue;
            const auto result = event.as<event::ToolResult>();
            QVERIFY2(result.ok, qPrintable(result.output));
            if (result.name == "Bash")
                testRuns.append(result.output);
        }
        QVERIFY_CONTAINS(testRuns.value(0), "999 != 1000");
        QVERIFY_CONTAINS(testRuns.value(1), QRegularExpression("Ran 5 tests.*\n\nOK"));
        QVERIFY(must(openDemo(rig.engine())).id != thread.id);
    }
};

QTEST_GUILESS_MAIN(DemoTest)
#include "DemoTest.moc"
