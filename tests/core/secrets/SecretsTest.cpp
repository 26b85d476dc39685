#include "tests/core/secrets/Samples.h"
#include "tests/support/core/Calls.h"
#include "tests/support/core/Cli.h"
#include "tests/support/sandbox/DriverFixture.h"

#include <QDirIterator>

using namespace paddock;
using namespace paddock::test;

namespace {

const QByteArray dotEnv = QByteArray("NODE_ENV=development\nAPI_KEY=") + apiKey + '\n';
const QString blankedEnv = "NODE_ENV=development\nAPI_KEY=[secret]\n";

void onHost(const Folder &folder, const QString &script)
{
    QProcess shell;
    shell.setWorkingDirectory(folder.path());
    shell.start("sh", {"-ec", "git() { command git -c user.name=a -c user.email=a@b.c \"$@\"; }; " + script});
    if (!shell.waitForFinished() || shell.exitCode() != 0)
        abortTest(shell.readAllStandardError(), std::source_location::current());
}

// The first of the requests and the stored files that holds the text. Snapshots are meant to.
QString whereIs(const QByteArray &text, const Folder &home, const MockModel &model)
{
    for (const MockRequest &request : model.requests()) {
        if (request.bytes.contains(text))
            return "a request";
    }
    for (QDirIterator files(home.path(), QDir::Files, QDirIterator::Subdirectories); files.hasNext();) {
        const QString name = QDir(home.path()).relativeFilePath(files.next());
        if (!name.startsWith("snapshots/") && home.read(name).contains(text))
            return name;
    }
    return {};
}

QString bash(Rig &rig, const QString &command)
{
    return callOnce(rig, "Bash", {{"command", command}});
}

QString readFile(Rig &rig, const QString &path)
{
    return callOnce(rig, "Read", {{"path", path}});
}

} // namespace

class SecretsTest : public QObject {
    Q_OBJECT

private slots:
    void anIgnoredEnvReachesOnlyPrograms()
    {
        Cli paddock;
        paddock.workspace.write(".env", dotEnv);
        paddock.workspace.write("AGENTS.md", QByteArray("Use ") + apiKey);
        onHost(paddock.workspace,
               "git init -q; echo .env > .gitignore; git remote add o https://me:hunter2@h/r");
        paddock.model.call("Read", QJsonObject{{"path", ".env"}});
        paddock.model.call("Grep", QJsonObject{{"pattern", "sk-"}});
        paddock.model.call(
            "Bash", QJsonObject{{"command", "cat .env; . ./.env; echo ${#API_KEY} $API_KEY; git remote -v"}});
        paddock.model.call("Write", QJsonObject{{"path", ".env"}, {"content", blankedEnv + "PORT=1\n"}});
        paddock.model.call("Write", QJsonObject{{"path", "notes"}, {"content", "hello\n"}});
        paddock.model.say("Done.");
        const CliResult run = paddock.run({"--mode", "auto"}, QString("Is it %1?").arg(apiKey));
        QCOMPARE(run.status, 0);
        const QStringList results = paddock.model.lastRequest().toolResults();
        QCOMPARE(results[0], blankedEnv);
        QVERIFY_CONTAINS(results[2], blankedEnv + "32 [secret]\no\thttps://me:[secret]@h/r (fetch)");
        QCOMPARE(paddock.workspace.read(".env"), dotEnv + "PORT=1\n");

        const CliResult diff = paddock({"diff", run.thread()});
        QVERIFY_CONTAINS(diff.out, "#  API_KEY=[secret]\n# +PORT=1\n");
        QVERIFY_CONTAINS(diff.err, "will skip .env");
        const QByteArray shown = run.out + diff.out + paddock({"export", run.thread()}).out;
        for (const QByteArray &secret : {QByteArray(apiKey), QByteArray("hunter2")}) {
            QCOMPARE(whereIs(secret, paddock.home, paddock.model), "");
            QVERIFY(!shown.contains(secret));
        }

        const Folder other;
        other.write(".env", dotEnv);
        other.write("blanked", diff.out);
        other.write("whole", paddock({"diff", run.thread(), "--show-secrets"}).out);
        onHost(other, "git init -q; git apply blanked");
        QCOMPARE(other.read(".env") + other.read("notes"), dotEnv + "hello\n");
        onHost(other, "rm notes; git apply whole");
        QCOMPARE(other.read(".env"), dotEnv + "PORT=1\n");
    }

    void aValueThatIsOnlyInHistoryIsBlanked_data()
    {
        QTest::addColumn<QString>("command");
        for (const char *command :
             {"git log -p", "git show HEAD~:app/.env", "git grep KEY HEAD~", "git blame HEAD~ -- app/.env",
              "git diff HEAD~", "echo API_KEY=$(git show HEAD~:app/.env | tail -1 | cut -d= -f2)"})
            QTest::newRow(command) << command;
    }

    void aValueThatIsOnlyInHistoryIsBlanked()
    {
        QFETCH(QString, command);
        Rig rig;
        rig.workspace.write("app/.env", dotEnv);
        onHost(rig.workspace,
               "git init -q; git add .; git commit -qm a; git rm -q app/.env; git commit -qm b");
        rig.start({{"mode", "auto"}});
        QVERIFY_CONTAINS(bash(rig, command), "API_KEY=[secret]");
        QCOMPARE(whereIs(apiKey, rig.home, rig.model), "");
    }

    void aValueInAStashOfANestedRepositoryIsBlanked()
    {
        Rig rig;
        rig.workspace.write("real", dotEnv);
        onHost(rig.workspace, "git init -q api; cd api; touch .env; git add .; git commit -qm a; mv ../real "
                              ".env; git stash -q");
        rig.start({{"mode", "auto"}});
        QCOMPARE(bash(rig, "git -C api show stash:.env | tail -1 | cut -d= -f2").section('\n', 0, 0),
                 "[secret]");
    }

    void aValueFarIntoAFileOrInBase64IsBlanked()
    {
        Rig rig;
        rig.workspace.write(".env", QByteArray("# Nothing here\n").repeated(100'000) + dotEnv);
        rig.start({{"mode", "auto"}});
        QVERIFY_CONTAINS(bash(rig, "tail -2 .env"), blankedEnv);
        for (const QString lead : {"", "a", "me:", "user:"}) {
            const QString shown = bash(rig, ". ./.env; echo \"" + lead + "$API_KEY and more\" | base64");
            QVERIFY_CONTAINS(shown, "[secret]");
            QVERIFY2(shown.indexOf("[secret]") <= 8 && shown.indexOf('\n') <= 32, qPrintable(shown));
        }
    }

    void trackedExamplesAreNoSecrets_data()
    {
        QTest::addColumn<QString>("setUp");
        QTest::addColumn<bool>("shown");
        QTest::newRow("tracked") << "git init -q; git add ." << true;
        QTest::newRow("index 4") << "git init -q; git add .; git update-index --index-version 4" << true;
        QTest::newRow("sha256") << "git init -q --object-format=sha256; git add ." << true;
        QTest::newRow("untracked") << "git init -q; git add web/.dockerignore" << false;
        QTest::newRow("no repository") << "true" << false;
    }

    void trackedExamplesAreNoSecrets()
    {
        QFETCH(QString, setUp);
        QFETCH(bool, shown);
        Rig rig;
        rig.workspace.write("web/.dockerignore", "x");
        rig.workspace.write("web/.env.example", dotEnv);
        onHost(rig.workspace, setUp);
        rig.start({{"workspace", rig.workspace.path("web")}});
        QCOMPARE(readFile(rig, ".env.example"), shown ? QString(dotEnv) : blankedEnv);
    }

    void mountsAndTheRepositoryAroundCount()
    {
        Rig rig;
        rig.workspace.write("other/.env", dotEnv);
        rig.workspace.write("top/web/.env.production", "TOKEN=a8F3kL9qW2xZ7pR4\n");
        onHost(rig.workspace, "cd top; git init -q; git add .; git config http.extraHeader 'Authorization: "
                              "Basic eDpnaHNfOWZRMnhUN2I='");
        rig.start({{"mode", "auto"},
                   {"workspace", rig.workspace.path("top/web")},
                   {"mounts", QJsonArray{QJsonObject{{"path", rig.workspace.path("other")}}}}});
        QVERIFY_CONTAINS(bash(rig, "cat ../../*/.env .env*; git config http.extraHeader"),
                         blankedEnv + "TOKEN=[secret]\nAuthorization: Basic [secret]\n");
    }

    void theRestOfTheRepositoryIsScreenedToo()
    {
        for (const QJsonArray &deny : {QJsonArray(), QJsonArray{"Read(.env)"}}) {
            Rig rig;
            rig.workspace.write(".env", dotEnv);
            rig.workspace.write("web/a", "");
            onHost(rig.workspace, "git init -q; git add .");
            rig.start({{"mode", "auto"}, {"workspace", rig.workspace.path("web")}, {"deny", deny}});
            QVERIFY_CONTAINS(bash(rig, "cat ../.e*"), deny.isEmpty() ? blankedEnv : "Permission denied");
        }
    }

    void aCommandCannotWriteABlankOverAValue()
    {
        Rig rig;
        rig.workspace.write(".env", dotEnv);
        rig.start({{"mode", "auto"}});
        QVERIFY_CONTAINS(bash(rig, "cat > .env <<END\n" + blankedEnv + "END"), "did not run");
        QCOMPARE(rig.workspace.read(".env"), dotEnv);
    }

    void aCopyIntoAnExampleRevealsNothing()
    {
        Rig rig;
        rig.workspace.write(".env", dotEnv);
        rig.workspace.write(".env.example", "API_KEY=\n");
        onHost(rig.workspace, "git init -q; git add .");
        rig.start({{"mode", "auto"}});
        QVERIFY_CONTAINS(bash(rig, "cp .env .env.example; cat .env.example"), blankedEnv);
    }

    void whatTheAgentWritesIsExact()
    {
        Rig rig;
        rig.start({{"mode", "ask"}});
        const QString source = "url = 'postgres://app:s3cretPw9@localhost/db'\n";
        for (const auto &[path, content] : {std::pair(".env", QString(dotEnv)), {"a.py", source + apiKey}}) {
            QCOMPARE(callOnce(rig, "Write", {{"path", path}, {"content", content}}), "(paused)");
            rig.restart();
            QCOMPARE(rig.approve().reason, EndReason::Finished);
            QCOMPARE(rig.workspace.read(path), content);
        }
    }

    void anExportHidesWhatTheAgentMadeUp()
    {
        Cli paddock;
        paddock.model.call("Write", QJsonObject{{"path", ".env"}, {"content", QString(dotEnv)}});
        paddock.model.say("Done.");
        const QString thread = paddock.run({"--mode", "auto"}).thread();
        for (const char *format : {"markdown", "html", "json"}) {
            QCOMPARE(paddock({"export", thread, "--format", format, "--output", "out"}).status, 0);
            QVERIFY_CONTAINS(paddock.workspace.read("out"), "API_KEY=[secret]");
            QVERIFY(!paddock.workspace.read("out").contains(apiKey));
        }
        const QJsonArray events = json(paddock.workspace.read("out"))["events"].toArray();
        for (const QJsonValue event : events)
            QVERIFY(!fromJson<QByteArray>(event["exchange"]["request"]).contains(apiKey));
        const CliResult imported = paddock({"import", "out"});
        QCOMPARE(imported.status, 0);
        QCOMPARE(imported.err, "");
    }

    void eachDriverFindsThem_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver : {"files", "container", "ssh", "custom"})
            QTest::newRow(driver) << QString(driver);
    }

    void eachDriverFindsThem()
    {
        QFETCH(QString, driver);
        const DriverFixture fixture(driver);
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        Rig rig;
        rig.configure(fixture.config());
        rig.workspace.write("api/.env", dotEnv);
        rig.workspace.write("notes", apiKey);
        rig.start();
        QCOMPARE(readFile(rig, "notes"), "[secret]");
    }

    void editsKeepValuesInTheirFile()
    {
        Rig rig;
        const QByteArray stored = "\xef\xbb\xbf" + QByteArray(dotEnv).replace("\n", "\r\n");
        rig.workspace.write("a/b/.env.local", stored);
        rig.start({{"mode", "auto"}});
        callOnce(rig, "Edit",
                 {{"path", "a/b/.env.local"},
                  {"oldString", "API_KEY=[secret]\n"},
                  {"newString", "API_KEY=[secret]\nA=1\n"}});
        QCOMPARE(rig.workspace.read("a/b/.env.local"), stored + "A=1\r\n");
        QVERIFY_CONTAINS(callOnce(rig, "Write", {{"path", ".env.bak"}, {"content", blankedEnv}}),
                         "was not changed");
        QVERIFY_CONTAINS(callOnce(rig, "Write", {{"path", "doc"}, {"content", blankedEnv}}),
                         "that very word");
        QCOMPARE(rig.workspace.read("doc"), blankedEnv);
        QCOMPARE(whereIs(apiKey, rig.home, rig.model), "");
    }

    void filesThatAppearDuringARunCount_data()
    {
        QTest::addColumn<bool>("snapshots");
        QTest::newRow("with snapshots") << true;
        QTest::newRow("without") << false;
    }

    void filesThatAppearDuringARunCount()
    {
        QFETCH(bool, snapshots);
        Rig rig;
        rig.configure({{"snapshots", QJsonObject{{"enabled", snapshots}}}});
        rig.start({{"mode", "allow-all"}});
        const QList<MockCall> calls{{"Bash", QJsonObject{{"command", "cut -d= -f2 0/.env"}}},
                                    {"Bash", QJsonObject{{"command", "cut -d= -f2 1/.env"}}},
                                    {"Read", QJsonObject{{"path", "2/.env"}}},
                                    {"Grep", QJsonObject{{"pattern", "TOKEN"}, {"path", "3"}}}};
        for (int step = 0; step < calls.size(); ++step) {
            rig.model.replyWith([&, step](const MockRequest &) {
                rig.workspace.write(QString::number(step) + "/.env",
                                    "TOKEN=" + noise(step, 12).toHex() + '\n');
                return MockReply{.calls = {calls[step]}};
            });
        }
        rig.model.call("Bash",
                       QJsonObject{{"command", "echo TOKEN=$(echo a | md5sum | cut -c-32) | tee .env"}});
        rig.model.say("Done.");
        QCOMPARE(rig.prompt().reason, EndReason::Finished);
        for (const QString &result : rig.model.lastRequest().toolResults())
            QVERIFY_CONTAINS(result, "[secret]\n");
        for (const QString &folder : QStringList{"0", "1", "2", "3", "."})
            QCOMPARE(whereIs(rig.workspace.read(folder + "/.env").sliced(6).trimmed(), rig.home, rig.model),
                     "");
    }

    void partialViewsShowNoPart()
    {
        Rig rig;
        const QByteArrayList lines = keyLines(1);
        rig.workspace.write("deploy", pem(lines, "OPENSSH PRIVATE KEY"));
        rig.workspace.write("conf/real", "PASSWORD=correct-horse-battery\n");
        QFile::link("conf/real", rig.workspace.path(".env"));
        rig.workspace.write("long", QByteArray(485, 'x') + " correct-horse-battery and more\n");
        rig.start({{"mode", "auto"}});
        QVERIFY(callOnce(rig, "Read", {{"path", "deploy"}, {"startLine", 3}, {"endLine", 4}})
                    .startsWith("[secret]\n[secret]\n[Lines"));
        QVERIFY_CONTAINS(callOnce(rig, "Grep", {{"pattern", "xxx"}}), "x  [... ");
        QVERIFY(bash(rig, "head -c 70 deploy").contains("KEY-----\n[secret]\n"));
    }

    void anAllowRuleRevealsItsFile_data()
    {
        QTest::addColumn<QJsonObject>("options");
        QTest::addColumn<bool>("shown");
        QTest::newRow("its rule") << QJsonObject{{"allow", QJsonArray{"Read(.env)"}}} << true;
        QTest::newRow("bare") << QJsonObject{{"allow", QJsonArray{"Read"}}} << false;
        QTest::newRow("broad") << QJsonObject{{"allow", QJsonArray{"Read(**/*.*)", "Read(.)"}}} << false;
        QTest::newRow("another") << QJsonObject{{"allow", QJsonArray{"Read(.env.test)"}}} << false;
        QTest::newRow("denied") << QJsonObject{{"allow", QJsonArray{"Read(.env)"}},
                                               {"deny", QJsonArray{"Read(.env)"}}}
                                << false;
    }

    void anAllowRuleRevealsItsFile()
    {
        QFETCH(QJsonObject, options);
        QFETCH(bool, shown);
        Rig rig;
        const QByteArray content = dotEnv + "DB=pg://me:hunter22@h\n";
        rig.workspace.write(".env", content);
        rig.workspace.write("copy", content);
        rig.start(options);
        const QString result = readFile(rig, "copy");
        QCOMPARE(result.contains(apiKey), shown);
        QCOMPARE(result.contains("hunter22"), shown);
    }

    void deniedContentShowsNowhere()
    {
        Cli paddock;
        paddock.workspace.write("private/plan.txt", "We buy Initech in May.\nimport os\n");
        onHost(paddock.workspace, "git init -q; git add .; git commit -qm first");
        paddock.model.call(
            "Bash", QJsonObject{{"command", "git cat-file -p $(git ls-files -s | cut -c8-47) | tee copy"}});
        paddock.model.replyWith([&](const MockRequest &) {
            paddock.workspace.write("private/plan.txt", "June\n");
            return MockReply{.calls = {{"Bash", QJsonObject{{"command", "true"}}}}};
        });
        paddock.model.say("Done.");
        const CliResult run = paddock.run({"--mode", "auto", "--deny-rule", "Read(private/**)"});
        QCOMPARE(run.status, 0);
        QVERIFY_CONTAINS(paddock.model.lastRequest().toolResults()[0], "[secret]\nimport os\n");
        QCOMPARE(whereIs("Initech", paddock.home, paddock.model), "");
        for (const QStringList &option : {QStringList(), QStringList("--show-secrets")}) {
            const QByteArray diff = paddock(QStringList{"diff", run.thread()} + option).out;
            QVERIFY_CONTAINS(diff, "# A Read rule denies this file");
            QVERIFY(!diff.contains("Initech") && !diff.contains("June"));
        }
    }

    void aTrialShowsNoSecret()
    {
        Cli paddock;
        paddock.workspace.write(".env", dotEnv);
        paddock.model.call(
            "Bash", QJsonObject{{"command", "echo TOKEN=$(echo a | md5sum | cut -c-32) >> .env; cat .env"}});
        const CliResult run = paddock.run({"--mode", "ask"});
        const CliResult tried = paddock({"resume", run.thread(), "--try", run.interrupt(), "--json"});
        const QJsonObject trial = tried.lines("trial").value(0);
        QVERIFY_CONTAINS(trial["output"].toString() + tried.err, blankedEnv + "TOKEN=[secret]\n");
        QVERIFY_CONTAINS(trial["diff"].toString(), "#  API_KEY=[secret]\n# +TOKEN=[secret]\n");
    }
};

QTEST_GUILESS_MAIN(SecretsTest)
#include "SecretsTest.moc"
