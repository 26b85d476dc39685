#include "core/net/JsonRpcPeer.h"
#include "tests/support/sandbox/Check.h"

using namespace paddock;
using namespace paddock::test;

namespace {

Json parsed(QByteArray text)
{
    return must(Json::parse(text.replace('`', '"')));
}

QByteArray written(const Json &json)
{
    return json.text().replace('"', '`');
}

Task<Result<int>> valueOf(Deferred<int> gate)
{
    co_return co_await gate;
}

Task<Result<>> passTo(std::optional<JsonRpcPeer> *peer, Json message, Cancel)
{
    (*peer)->receive("a banner");
    (*peer)->receive(message.text());
    co_return success();
}

Task<Result<Json>> answerAs(int side, QString method, Json)
{
    co_return method == "side" ? Result<Json>(side) : fail("Unknown", Error::Kind::NotFound);
}

} // namespace

class BaseTest : public QObject {
    Q_OBJECT

private slots:
    void jsonKeepsItsOrderAlsoByWayOfQt()
    {
        const QByteArray text = "{`z`:1,`m`:[{`y`:`secret`,`b`:null}],`a`:{`z`:true,`a`:0.5}}";
        const Json json = parsed(text);
        QCOMPARE(written(json), text);
        QVERIFY(!json.outline().text().contains("secret"));
        QCOMPARE(written(inOrder(json.toQt(), json.outline().text())), text);
        QCOMPARE(written(parsed("{`a`:1,`n`:2,`z`:3}").inOrderOf(json)), "{`z`:3,`a`:1,`n`:2}");
        QCOMPARE(written(Json(json).set("m", {}).set("z", 2).set("a", "x")), "{`z`:2,`a`:`x`}");
    }

    void jsonTakesWhatTheLibraryThrowsOn()
    {
        const QString replacement(QChar::ReplacementCharacter);
        QCOMPARE(parsed("[`a\\ud83d`]")[0].toString(), 'a' + replacement);
        QCOMPARE(Json(QString(QChar(0xd83d))).toString(), replacement);
        QCOMPARE(parsed("[`two\nlines`]")[0].toString(), "two\nlines");
        QCOMPARE(parsed("null")["a"][3]["b"].toInteger(7), 7);
        QCOMPARE(parsed("{`a`:1,`a`:2}")["a"].toInteger(), 2);
        QVERIFY_CONTAINS(errorOf(Json::parse("{\n\"key\": sk-123}")), "line 2");
        QVERIFY(!Json::parse(QByteArray(100'000, '[') + QByteArray(100'000, ']')));
    }

    void aScopeIsJoinedOnlyOnceAllItsTasksHaveEnded()
    {
        TaskScope scope;
        const Deferred<int> gate;
        std::stop_source stop;
        auto waiting = scope.unlessCancelled(valueOf(gate), stop.get_token());
        scope.spawn(sleepFor(std::chrono::hours(1), scope.cancellation()));
        stop.request_stop();
        QCOMPARE(await(std::move(waiting)).error().kind, Error::Kind::Cancelled);

        auto joined = scope.join();
        scope.cancel();
        await(sleepFor({}));
        QVERIFY(!joined.isReady());
        gate.resolve(1);
        await(std::move(joined));
        QVERIFY(scope.isIdle());
    }

    void peersAskEachOther()
    {
        std::array<std::optional<JsonRpcPeer>, 2> peers;
        QStringList heard;
        for (const int side : {0, 1}) {
            peers.at(side).emplace(JsonRpcPeer::Handlers{
                std::bind_front(passTo, &peers.at(1 - side)), std::bind_front(answerAs, side),
                [&](const QString &method, const Json &) { heard.append(method); }});
        }
        QCOMPARE(must(peers[0]->request({"side"})).toInteger(), 1);
        QCOMPARE(must(peers[1]->request({"side"})).toInteger(-1), 0);
        QVERIFY_CONTAINS(errorOf(await(peers[0]->request({"other"}))), "-32601");
        peers[1]->notify("news");
        QCOMPARE(heard, QStringList{"news"});
        await(peers[0]->close());
        QCOMPARE(await(peers[0]->request({"side"})).error().kind, Error::Kind::NotFound);
    }
};

QTEST_GUILESS_MAIN(BaseTest)
#include "BaseTest.moc"
