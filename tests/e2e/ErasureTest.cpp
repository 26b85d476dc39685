#include "base/System.h"
#include "core/journal/Journal.h"
#include "tests/support/core/Cli.h"
#include "tests/support/sandbox/FolderDump.h"

#include <QFileInfo>

using namespace paddock;
using namespace paddock::test;

// What must not be in the data folder, by its raw bytes.
class ErasureTest : public QObject {
    Q_OBJECT

    // Another process reads them: closing the database's file here would drop this one's locks.
    static QString filesHolding(const Cli &paddock, const QString &word)
    {
        return runShell(paddock.home.path(), QString("grep -rlia %1 . || true").arg(word));
    }

    static QString contents(const Cli &paddock)
    {
        return runShell(paddock.home.path(),
                        "find . -type f -size +0 ! -name '*-shm' | sort | xargs sha256sum");
    }

    static qint64 databaseSize(const Cli &paddock)
    {
        return QFileInfo(paddock.home.path("paddock.db")).size();
    }

    static QString addressWith(const Cli &paddock, const QString &password)
    {
        return paddock.model.baseUrl().replace("://", "://ann:" + password + '@');
    }

    static QString talkAboutZebras(Cli &paddock)
    {
        paddock.model.call("Bash",
                           QJsonObject{{"command", "echo zebrafish | tee zebrafish.txt ~/zebrafish.log; "
                                                   "seq -f zebrafish%g 9000"}});
        paddock.model.say("The zebrafish is done.");
        return paddock.run({"--mode", "auto"}, "Count each zebrafish").thread();
    }

private slots:
    void aPasswordAuthenticatesAndIsNeitherStoredNorShown_data()
    {
        QTest::addColumn<QString>("spelt");
        QTest::addColumn<QByteArray>("sent");
        QTest::newRow("plain") << "swordfish" << QByteArray("swordfish");
        QTest::newRow("encoded") << "swordfish%40%2F%25" << QByteArray("swordfish@/%");
        QTest::newRow("not encoded") << "swordfish/@#" << QByteArray("swordfish/@#");
    }

    void aPasswordAuthenticatesAndIsNeitherStoredNorShown()
    {
        QFETCH(QString, spelt);
        QFETCH(QByteArray, sent);
        Cli paddock;
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        const QString url = addressWith(paddock, spelt);
        const QByteArray header = "Basic " + ("ann:" + sent).toBase64();
        const CliResult first = paddock({"run", "--json", "--model", "mock", "--base-url", url, "Go"});
        QCOMPARE(first.status, 0);
        QCOMPARE(paddock.model.lastRequest().headers["authorization"], header);

        const QString thread = first.thread();
        const CliResult without = paddock({"run", "--thread", thread, "Again"});
        QCOMPARE(without.status, 1);
        QVERIFY_CONTAINS(without.err, "Pass --base-url again");
        QCOMPARE(paddock.model.requestCount(), 1);
        const CliResult again = paddock({"resume", thread, "--base-url", url});
        QCOMPARE(again.status, 0);
        QCOMPARE(paddock.model.lastRequest().headers["authorization"], header);

        paddock.model.reply(MockReply::error(401, "Wrong password " + sent));
        const CliResult refused = paddock({"run", "--thread", thread, "--base-url", url, "Once more"});
        QVERIFY_CONTAINS(refused.err, "Check the user and password");
        for (const CliResult &result :
             {first, again, refused, paddock({"threads", "--json"}), paddock({"export", thread}),
              paddock({"models", "--base-url", url}), paddock({"models", "--base-url", url.mid(7)})})
            QVERIFY2(!(result.out + result.err).contains("swordfish"), qPrintable(result.out + result.err));
        QCOMPARE(filesHolding(paddock, "swordfish"), "");
    }

    void aResumedThreadFindsThePasswordInTheConfiguration()
    {
        Cli paddock;
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        const QJsonObject model{{"name", "mock"}, {"baseUrl", addressWith(paddock, "swordfish")}};
        paddock.home.write("config.json", jsonText(QJsonObject{{"model", model}}));
        const QString thread = paddock({"run", "--json", "Go"}).thread();
        QCOMPARE(paddock({"run", "--thread", thread, "Again"}).status, 0);
        QCOMPARE(paddock.model.lastRequest().headers["authorization"],
                 "Basic " + QByteArray("ann:swordfish").toBase64());
        for (const CliResult &result : {paddock({"config", "show"}), paddock({"doctor"})})
            QVERIFY(!(result.out + result.err).contains("swordfish"));
        QCOMPARE(filesHolding(paddock, "swordfish").trimmed(), "./config.json");
    }

    void aPasswordThatWasStoredWorksUntilGc()
    {
        Cli paddock;
        paddock.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        const QString thread = paddock.run().thread();
        must(must(Database::open(paddock.home.path("paddock.db")))
                 ->run("UPDATE threads SET settings = replace(settings, '://', '://ann:swordfish@')"));
        QVERIFY(!paddock({"threads", "--json"}).out.contains("swordfish"));
        QCOMPARE(paddock({"run", "--thread", thread, "Again"}).status, 0);
        QCOMPARE(paddock({"gc"}).status, 0);
        QCOMPARE(filesHolding(paddock, "swordfish"), "");
    }

    void gcLeavesNoWordOfADeletedConversation()
    {
        Cli paddock;
        const Folder elsewhere;
        paddock.model.say("The walrus stays.");
        const QString kept = paddock.run({"--workspace", elsewhere.path()}).thread();
        // This connection stays open, as a window's does.
        const auto journal = must(Journal::open(paddock.home.path("paddock.db")));
        const QString thread = talkAboutZebras(paddock);
        QVERIFY(!must(journal->search("zebrafish")).isEmpty());
        QCOMPARE(paddock({"gc"}).status, 0);
        const qint64 size = databaseSize(paddock);

        QCOMPARE(paddock({"delete", thread}).status, 0);
        must(journal->database().run("INSERT INTO mailbox(thread, answer) VALUES (?, 'a late zebrafish')",
                                     {thread}));
        const QString before = contents(paddock);
        QCOMPARE(paddock({"gc", "--dry-run"}).status, 0);
        QCOMPARE(contents(paddock), before);
        QCOMPARE(paddock({"gc"}).status, 0);

        // The index stores a word without the start that it shares with the one before.
        QCOMPARE(filesHolding(paddock, "brafish"), "");
        QCOMPARE(runShell(paddock.home.path(), "find . -name '*zebra*'"), "");
        QVERIFY(databaseSize(paddock) < size);
        QCOMPARE(must(journal->search("walrus")).value(0).thread, kept);
        QCOMPARE(must(journal->database().integer("SELECT count(*) FROM exchanges")), 1);
    }

    void gcEmptiesTheReleasedFormat()
    {
        Cli paddock;
        runShell(paddock.home.path(), "tar --no-same-owner --exclude=shown.jsonl -xzf "
                                      "\"$PADDOCK_SOURCE_DIR/tests/fixtures/data-folder-1.tar.gz\"");
        QVERIFY(!must(must(Journal::open(paddock.home.path("paddock.db")))->search("divmod")).isEmpty());
        const qint64 size = databaseSize(paddock);
        QCOMPARE(paddock({"delete", paddock({"threads", "--json"}).thread()}).status, 0);
        QCOMPARE(paddock({"gc"}).status, 0);
        QCOMPARE(filesHolding(paddock, "-e ivmod -e tally"), "");
        QCOMPARE(runShell(paddock.home.path(), "find snapshots -name '*.pack' -size +0"), "");
        QVERIFY(databaseSize(paddock) < size);
    }

    void gcOnAFullDiskSaysSoAndLosesNothing()
    {
        Cli paddock;
        const Folder elsewhere;
        paddock.model.say(QString("The walrus stays. ").repeated(30'000));
        const QString kept = paddock.run({"--workspace", elsewhere.path()}).thread();
        QCOMPARE(paddock({"delete", talkAboutZebras(paddock)}).status, 0);
        paddock.environment.insert("PADDOCK", programPath("paddock"));
        QProcess shell;
        shell.setProcessEnvironment(paddock.environment);
        shell.setWorkingDirectory(elsewhere.path());
        shell.start("unshare",
                    {"--map-root-user", "--mount", "bash", "-c",
                     "mkdir small; mount -t tmpfs -o size=16m none small; cp -r $PADDOCK_HOME/. small\n"
                     "export PADDOCK_HOME=$PWD/small; rm -f small/reserve\n"
                     "cat /dev/zero > small/filler 2>/dev/null; truncate -s -64K small/filler\n"
                     "$PADDOCK gc; echo status $?; rm small/filler\n"
                     "$PADDOCK gc >/dev/null; echo status $?; grep -rla brafish small\n"
                     "$PADDOCK show " +
                         kept + " | grep -c 'walrus stays'"});
        const CliResult result = Cli::finish(shell);
        QVERIFY_CONTAINS(result.err, "free space");
        QVERIFY_CONTAINS(result.err, "may remain");
        QCOMPARE(result.out, "status 1\nstatus 0\n1\n");
    }
};

QTEST_GUILESS_MAIN(ErasureTest)
#include "ErasureTest.moc"
