#include "sandbox/SandboxInfo.h"
#include "tests/support/sandbox/Check.h"

#include <QThread>

using namespace paddock;
using namespace paddock::test;

class JsonTest : public QObject {
    Q_OBJECT

private slots:
    void scalarsRoundTrip()
    {
        for (const QByteArray text : {"12", "\"a\\n\"", "null", "true", "[1]", "{\"a\":{}}"})
            QCOMPARE(jsonText(must(parseJson(text))), text);
    }

    void errorsNameTheLine()
    {
        QVERIFY_CONTAINS(errorOf(parseJson("{\n  \"a\": 1,\n  b\n}")), "line 3");
        QVERIFY(!parseJson(""));
        QVERIFY(!parseJson("1, 2"));
    }

    void recordsRoundTrip()
    {
        const SandboxInfo info{.driver = "ssh", .network = Network::Ask, .mounts = {{"/opt", true}}};
        QCOMPARE(toJson(info)["network"].toString(), "ask");
        QVERIFY(fromJson<SandboxInfo>(toJson(info)) == info);
    }

    void missingKeysKeepDefaults()
    {
        const auto info = fromJson<SandboxInfo>(json(R"({"driver": "local", "unknown": 1})"));
        QCOMPARE(info.driver, "local");
        QCOMPARE(info.shell, "bash");
    }

    void workRunsOffTheCallersThread()
    {
        QVERIFY(await(onWorker([] { return QThread::currentThread(); })) != QThread::currentThread());
    }
};

QTEST_GUILESS_MAIN(JsonTest)
#include "JsonTest.moc"
