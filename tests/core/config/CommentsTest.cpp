#include "core/config/CommentedJson.h"
#include "core/config/Config.h"
#include "core/config/ConfigFile.h"
#include "tests/support/sandbox/Check.h"

#include <QRandomGenerator>

using namespace paddock;
using namespace paddock::test;

namespace {

QJsonValue randomValue(QRandomGenerator &random, int depth)
{
    const int kind = random.bounded(depth == 0 ? 2 : 4);
    if (kind < 2)
        return kind == 0 ? QJsonValue(random.bounded(3)) : QJsonValue("a // \"b\" /* c,]");
    QJsonObject object;
    QJsonArray list;
    for (int count = random.bounded(4); count > 0; --count) {
        list.append(randomValue(random, depth - 1));
        object[QString::number(random.bounded(4))] = list.last();
    }
    return kind == 2 ? QJsonValue(object) : QJsonValue(list);
}

} // namespace

class CommentsTest : public QObject {
    Q_OBJECT

private slots:
    void theyAreReadAndKept()
    {
        const Folder home;
        const Paths paths{home.path(), home.path()};
        home.write("config.json",
                   "// mine\r\n{\r\n  \"mode\": \"auto\", // trusted\r\n  /* why */\r\n  \"deny\": [\r\n"
                   "    \"Read(//etc/**)\", // never\r\n  ],\r\n  \"maxSteps\": 5,\r\n}\r\n");
        QCOMPARE(must(Config::load(paths, {}, {})).section("deny"), QJsonArray{"Read(//etc/**)"});
        must(changeUserConfig(paths, {{"mode", "edits"},
                                      {"maxSteps", QJsonValue()},
                                      {"deny", QJsonArray{"Read(//etc/**)", "Bash"}},
                                      {"driver", "local"}}));
        QCOMPARE(
            home.read("config.json"),
            "// mine\r\n{\r\n  \"mode\": \"edits\", // trusted\r\n  /* why */\r\n  \"deny\": [\r\n"
            "    \"Read(//etc/**)\", // never\r\n    \"Bash\",\r\n  ],\r\n  \"driver\": \"local\",\r\n}\r\n");
    }

    void anErrorNamesItsLine()
    {
        QVERIFY_CONTAINS(errorOf(parseConfig("f", "/* one\ntwo */ {\n\"a\": [,]}")), "line 3");
        QVERIFY_CONTAINS(errorOf(parseConfig("f", "{} /* open")), "not valid JSON");
    }

    void anyChangeKeepsEveryComment()
    {
        QRandomGenerator random(15);
        for (int round = 0; round < 500; ++round) {
            QByteArray text;
            for (const QByteArray &line :
                 Json(QJsonObject{{"0", randomValue(random, 3)}}).text(2).split('\n'))
                text += line + QByteArrayList{"\n", " // note\n", " /* note */ ", ""}[random.bounded(4)];
            const Json wanted = QJsonObject{{QString::number(random.bounded(2)), randomValue(random, 3)}};
            const QByteArray rewritten = rewrittenJson(text, wanted);
            QVERIFY2(Json::parse(plainJson(rewritten)).value_or(Json()).toQt() == wanted.toQt(),
                     text + "\n=>\n" + rewritten);
            QCOMPARE(rewritten.count("note"), text.count("note"));
        }
    }
};

QTEST_GUILESS_MAIN(CommentsTest)
#include "CommentsTest.moc"
