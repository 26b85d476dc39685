#include "base/System.h"
#include "tests/support/core/Cli.h"

#include <QScopeGuard>
#include <QStandardPaths>

using namespace paddock;
using namespace paddock::test;

namespace {

CliResult storeKey(const Cli &cli, const QByteArray &typed)
{
    QProcess process;
    process.setProcessEnvironment(cli.environment);
    process.start(programPath("paddock"), {"key", cli.model.baseUrl()});
    process.write(typed);
    process.closeWriteChannel();
    return Cli::finish(process);
}

} // namespace

class ModelCommandsTest : public QObject {
    Q_OBJECT

private slots:
    void listsAndTestsModels()
    {
        Cli cli;
        cli.environment.insert("OPENAI_API_KEY", "sk-from-environment");
        cli.model.requireKey("sk-from-environment");
        cli.model.setModels({"gpt-4o", "mine"});
        const QList<QJsonObject> models =
            cli({"models", "--json", "--base-url", cli.model.baseUrl()}).lines("model");
        QCOMPARE(models.value(0)["contextTokens"], 128'000);
        QVERIFY(models.value(1)["price"].toObject()["input"].isNull());
        cli.model.call("ping", {{"word", "OK"}});
        QVERIFY_CONTAINS(cli({"models", "--test", "--base-url", cli.model.baseUrl(), "--model", "mine"}).out,
                         "Connected");
        QCOMPARE(cli({"run", "--provider", "opnai", "--model", "m", "Go"}).status, 2);
    }

    void compactsExportsAndImports()
    {
        Cli cli;
        cli.model.say("A long answer, of which little matters.");
        const QString thread = cli.run().thread();
        cli.model.say("Little.");
        QCOMPARE(cli({"compact", thread, "--json"}).lines("compaction").value(0)["summary"], "Little.");
        cli.workspace.write("saved", cli({"export", thread, "--format", "json"}).out);
        const CliResult imported = cli({"import", "saved", "--json"});
        QVERIFY(imported.lines("thread").value(0)["workspace"].isNull());
        QCOMPARE(cli({"show", imported.thread(), "--json"}).lines("assistant").value(0)["text"],
                 "A long answer, of which little matters.");
        QVERIFY_CONTAINS(cli({"export", imported.thread(), "--format", "markdown"}).out, "## User");
        QCOMPARE(cli({"import", "missing"}).status, 1);

        for (const QStringList &arguments : {QStringList{"export", thread}, QStringList{"threads"}}) {
            QProcess toFullDisk;
            toFullDisk.setProcessEnvironment(cli.environment);
            toFullDisk.setStandardOutputFile("/dev/full");
            toFullDisk.start(programPath("paddock"), arguments);
            const CliResult result = Cli::finish(toFullDisk);
            QCOMPARE(result.status, 1);
            QVERIFY_CONTAINS(result.err, "free space");
        }
    }

    void saysWhenThereIsNoKeyring()
    {
        Cli cli;
        cli.environment.insert("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        QCOMPARE(storeKey(cli, "\n").status, 2);
        QVERIFY_CONTAINS(storeKey(cli, "sk-typed-secret\n").err, "keyring is not available");
    }

    void keepsKeysInTheKeyring()
    {
        if (QStandardPaths::findExecutable("gnome-keyring-daemon").isEmpty() ||
            QStandardPaths::findExecutable("dbus-run-session").isEmpty())
            QSKIP("gnome-keyring or dbus-daemon is not installed");
        Cli cli;
        for (const char *name : {"HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"})
            cli.environment.insert(name, cli.home.path());
        // A bus and a keyring of the test's own, until their standard input closes.
        QProcess session;
        session.setProcessEnvironment(cli.environment);
        session.start("dbus-run-session", {"sh", "-c",
                                           "printf test | gnome-keyring-daemon --unlock --components=secrets "
                                           ">/dev/null; echo $DBUS_SESSION_BUS_ADDRESS; cat"});
        const auto stop = qScopeGuard([&] {
            session.closeWriteChannel();
            waitUntil([&] { return session.state() == QProcess::NotRunning; });
        });
        waitUntil([&] { return session.canReadLine(); });
        cli.environment.insert("DBUS_SESSION_BUS_ADDRESS", session.readLine().trimmed());

        const CliResult stored = storeKey(cli, "sk-typed-secret\r\n");
        QVERIFY2(stored.status == 0, qPrintable(stored.err));
        cli.model.requireKey("sk-typed-secret");
        cli.workspace.write("env", "sk-typed-secret");
        cli.model.call("Bash", R"({"command": "cat env"})");
        cli.model.say("Hello.");
        // Both the prompt and the command come before their process's first request.
        const CliResult paused = cli.run({}, "Use sk-typed-secret");
        QCOMPARE(paused.lines("prompt").value(0)["text"], "Use [secret]");
        const CliResult done = cli({"resume", paused.thread(), "--json", "--approve", paused.interrupt()});
        QCOMPARE(done.status, 0);
        QVERIFY_CONTAINS(done.lines("tool_result").value(0)["output"].toString(), "[secret]");
        QCOMPARE(cli({"key", cli.model.baseUrl(), "--forget"}).status, 0);
        QCOMPARE(cli.run().status, 1);
    }
};

QTEST_GUILESS_MAIN(ModelCommandsTest)
#include "ModelCommandsTest.moc"
