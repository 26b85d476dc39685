#include "tests/support/core/Calls.h"

#include <QRandomGenerator>

using namespace paddock;
using namespace paddock::test;

namespace {

// Writes scripts whose results and effects do not depend on timing. The labels of their calls do: each
// holds the clock, a random number and the order of all results so far, which a replay must reproduce.
class ScriptMaker {
public:
    explicit ScriptMaker(int seed) : m_random(seed) {}

    QString script()
    {
        return R"(
            const order: string[] = [];
            async function call(tool: Function, id: string, input: object) {
                const label = `${Date.now()} ${Math.random()} ${order}`;
                try { return await tool({ ...input, label }); } finally { order.push(id); }
            }
            const effect = async (id: string, value: number) =>
                +(await call(Bash, id, { command: `echo ${id}:${value} >> log; echo ${value + 1}` })).stdout;
            let x = 1;
            )" +
               QString("x = await %1;\nx = await %2;\n").arg(expression(2), expression(1)) +
               "data.x = x; data.runs = (data.runs ?? 0) + 1; console.log(x, await effect('last', x));";
    }

private:
    // A promise of a number.
    QString expression(int depth)
    {
        const QString id = QString("'c%1'").arg(m_calls++);
        if (depth == 0)
            return leaf(id);
        const QString one = expression(depth - 1);
        const QString other = expression(m_random.bounded(depth));
        const QStringList shapes{
            "Promise.all([%1, %2]).then(([a, b]) => a * 3 + b)",
            "Promise.all([%2, %1, effect(%3, x)]).then(([a, b, c]) => a + b * 2 + c)",
            "%1.then((x) => %2)",
            "%1.then((x) => (x % 2 ? %2 : effect(%3, x)))",
            "(async (x) => { for (let n = 0; n < 2; n++) x += await %2; return x + await %1; })(x)",
            "((all) => Promise.race(all).then(() => effect(%3, x)).then(() => all[0]))([%1, %2])"};
        return QString(shapes[m_random.bounded(shapes.size())])
            .replace("%1", one)
            .replace("%2", other)
            .replace("%3", id);
    }

    QString leaf(const QString &id)
    {
        const QStringList leaves{
            "effect(%1, x)",
            "effect(%1, x * 2)",
            "call(Read, %1, { path: 'seed' }).then((file) => file.metadata.size + x)",
            "call(Read, %1, { path: 'missing' }).catch((error) => error.outcome.length)",
            "call(Write, %1, { path: 'out/' + %1 + x, content: `${x}` }).then((file) => file.bytes)",
            "call(Write, %1, { path: 'forbidden', content: '' }).catch((e) => ({ denied: 7 })[e.outcome])"};
        return leaves[m_random.bounded(leaves.size())].arg(id);
    }

    QRandomGenerator m_random;
    int m_calls = 0;
};

QString outcomeOf(Rig &rig)
{
    QStringList effects = QString::fromUtf8(rig.workspace.read("log")).split('\n');
    for (const QString &name : QDir(rig.workspace.path("out")).entryList(QDir::Files))
        effects.append(name + '=' + rig.workspace.read("out/" + name));
    effects.sort();
    return QStringList{rig.model.lastRequest().lastToolResult(), jsonText(rig.timeline().scriptData()),
                       QString::number(rig.all<event::CallStarted>().size()), effects.join(' '),
                       rig.workspace.read("forbidden")}
        .join('\n');
}

} // namespace

class ScriptReplayTest : public QObject {
    Q_OBJECT

private slots:
    void restartsChangeNothing_data()
    {
        QTest::addColumn<int>("seed");
        const int scripts = std::max(8, qEnvironmentVariableIntValue("PADDOCK_RANDOM_SCRIPTS"));
        for (int seed = 1; seed <= scripts; ++seed)
            QTest::addRow("seed %d", seed) << seed;
    }

    void restartsChangeNothing()
    {
        QFETCH(int, seed);
        const QString script = ScriptMaker(seed).script();
        const QJsonObject limits{{"scripts", QJsonObject{{"maxParallelCalls", seed % 3 ? 32 : 2}}}};
        Rig unbroken;
        Rig broken;
        for (Rig *rig : {&unbroken, &broken}) {
            rig->workspace.write("seed", "12345");
            rig->configure(limits);
        }
        unbroken.start(json(R"x({"mode": "allow-all", "deny": ["Write(forbidden)"]})x"));
        QVERIFY_CONTAINS(runScript(unbroken, script), "\ndata keys: runs, x");

        // Each call with an effect waits for approval. One is answered at a time, by a new engine.
        QCOMPARE(runScript(broken, script), "(paused)");
        QRandomGenerator random(seed);
        for (auto pending = broken.pending(); !pending.isEmpty(); pending = broken.pending()) {
            const event::Interrupt &chosen = pending[random.bounded(pending.size())];
            broken.restart();
            broken.resume(
                {{chosen.id, chosen.input["path"] == "forbidden" ? Decision::Deny : Decision::Approve}});
        }
        QCOMPARE(outcomeOf(broken), outcomeOf(unbroken));
    }

    // Moving the head back leaves the journal as a crash after that event would.
    void aCrashAfterAnyEventChangesNothing()
    {
        Rig rig;
        rig.workspace.write("seed", "12345");
        const QString result = runScript(rig, R"(
            const order = [];
            const read = (n) => Read({ path: "seed", label: `${Math.random()} ${order}` }).then(() => order.push(n));
            await Promise.all([read(0).then(() => read(1)), read(2), read(3).then(() => read(4))]);
            data.runs = (data.runs ?? 0) + 1;
            console.log(order.length, data.runs);)");
        QCOMPARE(result, "5 1\ndata keys: runs");
        const QList<Event> events = rig.events();
        const Call script = rig.timeline().calls().first();
        for (const Event &event : events) {
            if (event.id < script.requestEvent || event.id >= script.resultEvent)
                continue;
            rig.restart();
            must(rig.engine().journal().moveHead(rig.threadId(), event.id));
            rig.model.say("Done.");
            QCOMPARE(rig.resume().reason, EndReason::Finished);
            QCOMPARE(rig.model.lastRequest().lastToolResult(), result);
            QCOMPARE(rig.timeline().scriptData(), json(R"({"runs": 1})"));
            QCOMPARE(rig.all<event::ToolResult>().size(), 6);
        }
    }
};

QTEST_GUILESS_MAIN(ScriptReplayTest)
#include "ScriptReplayTest.moc"
