#include "tests/support/core/Cli.h"

using namespace paddock;
using namespace paddock::test;

namespace {

QStringList listed(const Cli &cli, const QStringList &options = {})
{
    QStringList grants;
    for (const QJsonObject &line : cli(QStringList{"grants", "--json"} + options).lines("grant"))
        grants << line["kind"].toString() + ' ' + line["text"].toString();
    return grants;
}

CliResult runs(Cli &cli, const QString &command, const QStringList &options = {})
{
    cli.model.otherwise([command](const MockRequest &request) {
        return request.toolResults().isEmpty()
                   ? MockReply{.calls = {{"Bash", QJsonObject{{"command", command}}}}}
                   : MockReply{.text = "Done."};
    });
    return cli.run(options);
}

} // namespace

class GrantsTest : public QObject {
    Q_OBJECT

private slots:
    void aProjectRemembersForItsLaterThreads()
    {
        Cli cli;
        const Folder data;
        const Folder other;
        data.write("f", "mounted");
        const QString reads = "cat " + data.path("f");
        QCOMPARE(runs(cli, reads,
                      {"--remember", "--mode", "auto", "--mount", data.path(), "--deny-rule", "Bash(rm *)",
                       "--allow-host", "example.org"})
                     .status,
                 0);
        QCOMPARE(listed(cli), QStringList({"mode auto", "model mock " + cli.model.baseUrl(),
                                           "deny Bash(rm *)", "host example.org", "mount " + data.path()}));
        QVERIFY(QDir(cli.workspace.path()).isEmpty(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot));

        QVERIFY_CONTAINS(cli({"run", "--copy", "No options at all"}).out, "mounted");
        QVERIFY_CONTAINS(runs(cli, "rm x").out, "deny rule");
        QCOMPARE(runs(cli, reads, {"--mode", "ask"}).status, 3);
        other.write("strict.json", R"({"mode": "ask"})");
        QCOMPARE(runs(cli, reads, {"--config", other.path("strict.json")}).status, 3);
        QCOMPARE(runs(cli, reads, {"--workspace", other.path()}).status, 3);
        QCOMPARE(listed(cli, {"--workspace", other.path()}), QStringList());

        QDir(data.path()).removeRecursively();
        QCOMPARE(runs(cli, "true").status, 0);
        QCOMPARE(cli({"grants", "--forget"}).status, 0);
        QCOMPARE(runs(cli, "true").status, 3);
    }

    void anApprovalCanBeRemembered()
    {
        Cli cli;
        const CliResult paused = runs(cli, "make test");
        QCOMPARE(cli({"resume", paused.thread(), "--approve", paused.interrupt(), "--always", "--remember"})
                     .status,
                 0);
        QCOMPARE(listed(cli), QStringList{"allow Bash(make test *)"});
        QCOMPARE(runs(cli, "make test -k").status, 0);
    }

    void noPasswordIsRememberedAndDamageIsNamed()
    {
        Cli cli;
        runs(
            cli, "true",
            {"--remember", "--base-url", QString(cli.model.baseUrl()).replace("://", "://me:hunter2-long@")});
        const QString file = "grants/" + QDir(cli.home.path("grants")).entryList({"*.json"}).value(0);
        QVERIFY_CONTAINS(cli.home.read(file), "me:***@");
        cli.home.write(file, "{");
        QVERIFY_CONTAINS(runs(cli, "true").err, "paddock grants --forget");
        QCOMPARE(runs(cli, "true", {"--scope", "thread", "--remember"}).status, 2);
    }
};

QTEST_GUILESS_MAIN(GrantsTest)
#include "GrantsTest.moc"
