#include "tests/support/core/Cli.h"
#include "tests/support/sandbox/FolderDump.h"

#include <QTest>

using namespace paddock;
using namespace paddock::test;

class GitCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void aCopyIsBlamedAndAppliedAsABranch()
    {
        Cli cli;
        cli.workspace.write("a", "old\n");
        runShell(cli.workspace.path(), "git init -qb main; git config user.name N; git config user.email "
                                       "n@example.com; git add a; git commit -qm First");
        cli.model.reply({.calls = {{"Bash", QJsonObject{{"command", "echo new >> a"}}, "adds"}}});
        cli.model.say("Done.");
        const QString thread = cli.run({"--mode", "auto", "--copy"}).thread();

        const QList<QJsonObject> lines = cli({"blame", thread, "a", "--json"}).lines("line");
        QCOMPARE(lines.size(), 2);
        QVERIFY(lines[0]["call"].isNull() && lines[1]["call"] == "adds" && lines[1]["number"] == 2 &&
                lines[1]["text"] == "new");
        QCOMPARE(cli({"blame", thread, "a"}).out, "         1  old\nadds     2  new\n");
        QCOMPARE(cli({"blame", thread, "none"}).status, 1);

        QCOMPARE(cli({"apply", thread, "--branch", "a b"}).status, 2);
        QCOMPARE(cli({"apply", thread, "--branch", "topic", "--message", "Add a line"}).status, 0);
        QCOMPARE(runShell(cli.workspace.path(),
                          "git log --format=%s topic; git show topic:a; git status --short; cat a"),
                 "Add a line\nFirst\nold\nnew\nold\n");
    }
};

QTEST_GUILESS_MAIN(GitCommandsTest)
#include "GitCommandsTest.moc"
