#include "tests/support/core/Cli.h"

using namespace paddock;
using namespace paddock::test;

class ConfigCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void checkReportsErrorsAndWarnings()
    {
        const Cli cli;
        QCOMPARE(cli({"config"}).status, 0);
        QCOMPARE(cli({"config", "path"}).out.trimmed(), cli.home.path("config.json").toUtf8());
        QVERIFY(json(cli({"config", "schema"}).out).value("properties")["customTools"].isObject());

        cli.home.write("config.json", R"({"netwrok": "on"})");
        const CliResult warned = cli({"config", "check"});
        QCOMPARE(warned.status, 1);
        QVERIFY_CONTAINS(warned.err, "Did you mean \"network\"?");

        cli.home.write("config.json", R"({"mcpServers": {"s": {"args": []}}})");
        QVERIFY_CONTAINS(cli({"config", "check"}).err, "`mcpServers.s`: Its entry needs either");

        cli.home.write("config.json", R"({"agents": {"a": {"tools": ["Reed"]}}})");
        const CliResult refused = cli({"config", "check"});
        QCOMPARE(refused.status, 2);
        QVERIFY_CONTAINS(refused.err, "config.json: `agents.a.tools`: There is no tool \"Reed\"");
    }

    void aProjectLiftsApprovalsOnlyOnceTrusted()
    {
        Cli cli;
        cli.workspace.write(".paddock/config.json", R"({"allow": ["Write"]})");
        cli.model.call("Write", R"({"path": "a", "content": "x"})");
        const CliResult untrusted = cli.run();
        QCOMPARE(untrusted.status, 3);
        QVERIFY_CONTAINS(untrusted.err, "paddock trust");

        const CliResult review = cli({"trust"});
        QCOMPARE(review.status, 3);
        QVERIFY_CONTAINS(review.out, R"({"allow": ["Write"]})");
        QCOMPARE(cli({"trust", "--accept", "0123456789abcdef"}).status, 1);
        QCOMPARE(cli({"trust", "--accept", review.out.trimmed().split(' ').last()}).status, 0);

        cli.model.call("Write", R"({"path": "a", "content": "x"})");
        cli.model.say("Done.");
        QCOMPARE(cli.run().status, 0);
        QVERIFY(cli.workspace.has("a"));

        QCOMPARE(cli({"trust", "--revoke"}).status, 0);
        QCOMPARE(cli({"trust", "--json"}).lines("trust").value(0).value("trust"), "untrusted");
    }
};

QTEST_GUILESS_MAIN(ConfigCommandsTest)
#include "ConfigCommandsTest.moc"
