#include "core/undo/Bisect.h"
#include "tests/support/core/Calls.h"
#include "tests/support/sandbox/FolderDump.h"

#include <QRandomGenerator>

using namespace paddock;
using namespace paddock::test;

namespace {

struct Project : Rig {
    explicit Project(const QStringList &commands, const QJsonObject &options = {{"mode", "auto"}})
    {
        workspace.write("state", "good\n");
        start(options);
        for (qsizetype index = 0; index < commands.size(); ++index)
            model.reply({.calls = {{"Bash", QJsonObject{{"command", commands[index]}},
                                    QString("call%1").arg(index)}}});
        model.say("Done.");
        prompt();
    }
    Result<Culprit> search(const QString &check = "cat state; grep -q good state", const Cancel &cancel = {})
    {
        return await(bisect(session(), check, [](int, int, bool) {}, cancel));
    }
    QStringList copies() const
    {
        return QDir(home.path("workspaces")).entryList(QDir::AllEntries | QDir::NoDotAndDotDot);
    }
};

} // namespace

class BisectTest : public QObject {
    Q_OBJECT

private slots:
    void itFindsTheCallInAboutLogNRunsAndTouchesNothing()
    {
        QRandomGenerator random(18);
        for (int round = 0; round < 4; ++round) {
            const int count = random.bounded(1, 33);
            const int breaking = random.bounded(count);
            QStringList commands;
            for (int index = 0; index < count; ++index)
                commands << (index == breaking   ? "echo bad > state"
                             : random.bounded(4) ? "echo x >> log"
                                                 : "true");
            Project rig(commands);
            const qint64 head = rig.session().state.thread().head;
            const Culprit culprit =
                must(rig.search("test ! -e left && touch left && cat state && grep -q good state"));
            QCOMPARE(culprit.snapshot.call, QString("call%1").arg(breaking));
            QVERIFY_CONTAINS(culprit.output, "bad");
            QVERIFY(culprit.checksRun <= 2 + int(std::bit_width(unsigned(count))));
            QVERIFY(!rig.workspace.has("left") && rig.session().state.thread().head == head);
            QCOMPARE(rig.copies(), QStringList());
        }
    }

    void itSaysWhenThereIsNoCulprit()
    {
        Project rig({"touch a", "touch b"});
        QVERIFY_CONTAINS(rig.search().error().message, "still passes");
        QVERIFY_CONTAINS(rig.search("false").error().message, "never passed");
        rig.workspace.write("state", "mine\n");
        const Culprit culprit = must(rig.search());
        QVERIFY(culprit.snapshot.cause == SnapshotCause::User && !culprit.snapshot.call);
    }

    void whatWasMendedAndBrokenAgainIsFound()
    {
        Project rig({"touch a", "touch b", "touch fixed", "touch c", "touch d", "rm fixed", "touch e"});
        QCOMPARE(must(rig.search("test -e fixed")).snapshot.call, "call5");
    }

    void aCopyIsCheckedAtItsPathAndWithoutStaleCaches()
    {
        const QString check = "/usr/bin/python3 -c 'import m; assert m.x == 1'";
        Project rig({"echo x=1 > m.py; pwd > where", "touch a",
                     "echo x=2 > m.py; /usr/bin/python3 -c 'import m'", "touch b"},
                    {{"mode", "auto"}, {"copy", true}});
        QCOMPARE(must(rig.search("test ! -e m.py || { test $PWD = $(cat where) && " + check + "; }"))
                     .snapshot.call,
                 "call2");
    }

    void makeRebuildsWhatWasStaleThen()
    {
        Project rig({"printf 'out: state\\n\\tcp state out\\n' > Makefile; make", "touch a",
                     "echo bad > state", "touch b", "touch c", "make", "touch d"});
        QCOMPARE(must(rig.search("test ! -e Makefile || { make && grep good out; }")).snapshot.call, "call2");
    }

    void aStopLeavesNoCopy()
    {
        Project rig({"touch a"});
        const std::stop_source stop;
        auto search =
            bisect(rig.session(), "touch began; sleep 600", [](int, int, bool) {}, stop.get_token());
        waitUntil([&] { return rig.home.has("workspaces/" + rig.copies().value(0) + "/began"); });
        stop.request_stop();
        QCOMPARE(await(std::move(search)).error().kind, Error::Kind::Cancelled);
        QCOMPARE(rig.copies(), QStringList());
    }
};

QTEST_GUILESS_MAIN(BisectTest)
#include "BisectTest.moc"
