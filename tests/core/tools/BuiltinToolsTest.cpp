#include "core/tools/builtin/BuiltinTools.h"
#include "base/System.h"
#include "core/text/Validation.h"
#include "core/tools/builtin/CommandLog.h"
#include "sandbox/client/Sandbox.h"
#include "tests/support/sandbox/Check.h"

#include <QCryptographicHash>
#include <sys/resource.h>

using namespace paddock;
using namespace paddock::test;

namespace {

Tool toolNamed(const QString &name)
{
    const QList<Tool> tools = builtinTools();
    return *std::ranges::find(tools, name, &Tool::name);
}

long peakKilobytes()
{
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

} // namespace

// Runs each tool in a real sandbox, and holds its input and result to the tool's schemas.
class BuiltinToolsTest : public QObject {
    Q_OBJECT

    Invocation invocation(const QString &name, const QJsonObject &input)
    {
        must(validate(toolNamed(name).inputSchema.toQt().toObject(), input));
        m_shown.clear();
        return {.input = input,
                .sandbox = m_sandbox,
                .logFile = m_logs.path(randomId()),
                .secrets = m_secrets,
                .hasSeen = [](const QString &) { return true; },
                .showOutput =
                    [this](OutputStream, const QByteArray &bytes) {
                        m_shown = QByteArray(m_shown + bytes.right(1000)).right(1000);
                    }};
    }

    ToolOutput call(const QString &name, const QJsonObject &input)
    {
        const ToolOutput output = await(toolNamed(name).execute(invocation(name, input)));
        if (output.outcome == Outcome::Done)
            must(validate(toolNamed(name).outputSchema.toQt().toObject(), output.value));
        return output;
    }

    QString failure(const QString &name, const QJsonObject &input)
    {
        const ToolOutput output = call(name, input);
        return output.outcome == Outcome::Failed ? output.text : "(did not fail)";
    }

    ToolOutput bash(const QString &command) { return call("Bash", {{"command", command}}); }

    QString logOf(const ToolOutput &output)
    {
        QByteArray all;
        for (const LogChunk &chunk : must(CommandLog::read(m_logs.path(output.details["log"].toString()))))
            all += chunk.bytes;
        return all;
    }

    std::unique_ptr<Folder> m_folder;
    Folder m_logs;
    std::shared_ptr<Sandbox> m_sandbox;
    Secrets m_secrets;
    QByteArray m_shown;

private slots:
    void init()
    {
        m_folder = std::make_unique<Folder>();
        m_sandbox = Sandbox::create({.workspace = m_folder->path()});
        must(m_sandbox->start());
    }

    void cleanup() { await(m_sandbox->stop()); }

    void readKeepsIndentationAndPages()
    {
        m_folder->write("a.py", "def f():\r\n    x = 1\r\n    return x\r\n");
        const ToolOutput range =
            call("Read", {{"path", m_folder->path("a.py")}, {"startLine", 2}, {"endLine", 2}});
        QCOMPARE(range.text, "    x = 1\n[Lines 2-2 of 3. Continue with startLine 3.]");
        QCOMPARE(
            range.value,
            json(
                R"({"content": "    x = 1\r\n", "metadata": {"totalLines": 3, "startLine": 2, "endLine": 2, "size": 35}})"));

        bash("seq 5000 > long; seq -f '%0100g' 5000 > wide; head -c 2000000 /dev/zero | tr '\\0' x > line; : "
             "> empty");
        const ToolOutput page = call("Read", {{"path", "long"}});
        QVERIFY(page.text.endsWith("\n2000\n[Lines 1-2000 of 5000. Continue with startLine 2001.]"));
        QCOMPARE(page.value["metadata"]["endLine"], 5000);
        QVERIFY(call("Read", {{"path", "wide"}, {"endLine", 5000}}).text.size() <= 30'000);
        const QString cut = call("Read", {{"path", "line"}}).text;
        QVERIFY(cut.size() <= 30'000 && cut.contains("Line 1 is too long"));
        QCOMPARE(call("Read", {{"path", "line"}}).value["truncated"], true);
        QVERIFY(page.value["truncated"].isUndefined());
        QCOMPARE(call("Read", {{"path", "empty"}}).text, "[The file is empty.]");
        QVERIFY_CONTAINS(failure("Read", {{"path", "long"}, {"startLine", 5001}}), "has 5000 lines");
        QVERIFY_CONTAINS(failure("Read", {{"path", "long"}, {"startLine", 5}, {"endLine", 4}}), "before");
        QVERIFY_CONTAINS(failure("Read", {{"path", "missing"}}), "missing");
    }

    void readKnowsEncodingsImagesAndBinaries()
    {
        m_folder->write("wide", QByteArray("\xff\xfe"
                                           "a\0\n\0\x0a\x01\n\0",
                                           10));
        const ToolOutput wide = call("Read", {{"path", "wide"}, {"startLine", 2}});
        QCOMPARE(wide.value["content"], "Ċ\n");
        QCOMPARE(wide.value["metadata"]["totalLines"], 2);
        m_folder->write("bom", "\xef\xbb\xbfé");
        QCOMPARE(call("Read", {{"path", "bom"}}).text, "é");
        m_folder->write("latin", "caf\xe9");
        QVERIFY_CONTAINS(call("Read", {{"path", "latin"}}).text, "not UTF-8");
        m_folder->write("blob", QByteArray("secret\0\1\2", 9));
        const ToolOutput blob = call("Read", {{"path", "blob"}});
        QVERIFY(blob.text.contains("binary") && blob.text.contains("9 bytes") &&
                !blob.text.contains("secret"));

        const QByteArray png = QByteArray::fromHex("89504e470d0a1a0a0000000d494844520000000100000001");
        m_folder->write("picture", png);
        const ToolOutput image = call("Read", {{"path", "picture"}});
        QCOMPARE(image.images.value(0).mediaType, "image/png");
        QCOMPARE(image.images.value(0).bytes, png);
        m_folder->write("tall.png", png.chopped(2) + "\x7f\xff");
        const ToolOutput tall = call("Read", {{"path", "tall.png"}});
        QVERIFY(tall.images.isEmpty() && tall.text.contains("too large"));
    }

    void writeReportsWhatIsOnDisk()
    {
        const QJsonObject input{{"path", "new/dir/a.txt"}, {"content", "é\ntwo"}};
        const QJsonObject preview = must(toolNamed("Write").preview(invocation("Write", input)));
        QVERIFY_CONTAINS(preview["diff"].toString(), "+é\n+two");
        QVERIFY(!m_folder->has("new"));
        const ToolOutput output = call("Write", input);
        const QString hash = QCryptographicHash::hash("é\ntwo", QCryptographicHash::Sha256).toHex();
        QCOMPARE(output.value, QJsonObject({{"bytes", 6}, {"lines", 2}, {"sha256", hash}}));
        QCOMPARE(output.details["added"], 2);
        QVERIFY_CONTAINS(output.text, hash);

        m_folder->write("bom", "\xef\xbb\xbfold");
        call("Write", {{"path", "bom"}, {"content", "\ufeffnew"}});
        QCOMPARE(m_folder->read("bom"), "\xef\xbb\xbfnew");
        const ToolOutput big =
            call("Write", {{"path", "big"}, {"content", QString("line\n").repeated(50'000)}});
        QVERIFY(big.details["diffTruncated"].toBool() && big.details["diff"].toString().size() < 21'000);
        QCOMPARE(call("Write", {{"path", "huge"}, {"content", QString("line\n").repeated(1'000'000) + "end"}})
                     .details["added"],
                 1'000'001);
        QVERIFY_CONTAINS(call("Write", {{"path", ".paddock/config.json"}, {"content", "{}"}}).text,
                         "approval");
    }

    void editKeepsModeLinkAndBytes()
    {
        m_folder->write("run.sh", "caf\xe9\r\na\r\nb\r\n");
        bash("chmod 755 run.sh && ln -s run.sh link");
        const ToolOutput output =
            call("Edit", {{"path", "link"}, {"oldString", "a\nb"}, {"newString", "a\n$& \\1"}});
        QCOMPARE(output.value["replacements"], 1);
        QVERIFY_CONTAINS(output.details["diff"].toString(), "-b\r\n+$& \\1");
        QCOMPARE(m_folder->read("run.sh"), "caf\xe9\r\na\r\n$& \\1\r\n");
        QCOMPARE(bash("stat -c '%a %F' run.sh link").value["stdout"],
                 "755 regular file\n777 symbolic link\n");

        QJsonObject ambiguous{{"path", "run.sh"}, {"oldString", "a"}, {"newString", "A"}};
        QVERIFY_CONTAINS(errorOf(await(toolNamed("Edit").preview(invocation("Edit", ambiguous)))),
                         "not unique");
        QVERIFY_CONTAINS(failure("Edit", ambiguous), "not unique");
        ambiguous["replaceAll"] = true;
        QCOMPARE(call("Edit", ambiguous).value["replacements"], 2);
    }

    void overlappingEditsAllTakeEffect()
    {
        m_folder->write("f", "a b c");
        std::vector<Task<ToolOutput>> edits;
        for (const QString word : {"a", "b", "c"})
            edits.push_back(toolNamed("Edit").execute(
                invocation("Edit", {{"path", "f"}, {"oldString", word}, {"newString", word.toUpper()}})));
        for (Task<ToolOutput> &edit : edits)
            QCOMPARE(await(std::move(edit)).outcome, Outcome::Done);
        QCOMPARE(m_folder->read("f"), "A B C");
    }

    void writeDoesNotPutTheBlankInPlaceOfASecret()
    {
        m_secrets.add("kept-on-disk");
        m_folder->write("f", "KEY=kept-on-disk\n");
        QVERIFY_CONTAINS(failure("Write", {{"path", "f"}, {"content", "B=[secret]\n"}}), "use Edit");
        call("Write", {{"path", "f"}, {"content", "KEY=[secret]\nA=1\n"}});
        QCOMPARE(m_folder->read("f"), "KEY=kept-on-disk\nA=1\n");
    }

    void fileToolsStayInsideTheWorkspace()
    {
        const Folder outside;
        outside.write("a", "private");
        QFile::link(outside.path(), m_folder->path("out"));
        for (const QString &folder :
             {outside.path(), "../" + QFileInfo(outside.path()).fileName(), QString("out")}) {
            QCOMPARE(call("Read", {{"path", folder + "/a"}}).outcome, Outcome::Failed);
            QCOMPARE(call("Write", {{"path", folder + "/a"}, {"content", "x"}}).outcome, Outcome::Failed);
            QCOMPARE(call("List", {{"path", folder}}).outcome, Outcome::Failed);
            QCOMPARE(call("Grep", {{"path", folder}, {"pattern", "private"}}).outcome, Outcome::Failed);
        }
        QCOMPARE(outside.read("a"), "private");
    }

    void grepFindsAndFilters()
    {
        QCOMPARE(call("Grep", {{"pattern", "x"}}).outcome, Outcome::Done);
        m_folder->write("src/a:1.py", "one\r\n--Needle\r\nthree\r\n");
        m_folder->write(".ci/b.tsx", "needle\n");
        m_folder->write(".git/c", "needle\n");
        const auto found = [&](const QJsonObject &input) { return call("Grep", input).text; };
        QCOMPARE(found({{"pattern", "needle"}}), ".ci/b.tsx:1:needle\n");
        QCOMPARE(found({{"pattern", "needle$"}, {"caseSensitive", false}}),
                 ".ci/b.tsx:1:needle\nsrc/a:1.py:2:--Needle\n");
        QCOMPARE(found({{"pattern", "eedle"}, {"fileType", "tsx"}}), ".ci/b.tsx:1:needle\n");
        QCOMPARE(found({{"pattern", "eedle"}, {"glob", "src/*.py"}}), "src/a:1.py:2:--Needle\n");
        QCOMPARE(found({{"pattern", "absent"}}), "[No matches.]");
        const ToolOutput context =
            call("Grep", {{"pattern", "--N"}, {"path", m_folder->path("src")}, {"contextLines", 1}});
        QCOMPARE(context.text, "src/a:1.py-1-one\nsrc/a:1.py:2:--Needle\nsrc/a:1.py-3-three\n");
        QCOMPARE(context.value["matches"],
                 QJsonArray{json(R"({"path": "src/a:1.py", "line": 2, "text": "--Needle"})")});
        QVERIFY_CONTAINS(failure("Grep", {{"pattern", "("}}), "unclosed group");

        bash("seq -f '%0200g' 100000 > many");
        const ToolOutput many = call("Grep", {{"pattern", "0"}, {"path", "many"}});
        QVERIFY(many.value["truncated"].toBool() && many.text.size() <= 30'000 &&
                many.text.contains("Truncated"));
        QCOMPARE(many.value["matches"].toArray().size(), 1000);
    }

    void listGoesThreeLevelsDown()
    {
        for (const char *name : {"a/b/c/deep", "a/f", ".hidden", "node_modules/m/i.js"})
            m_folder->write(name, "12");
        QCOMPARE(call("List", {}).text, "a/\na/b/\na/b/c/\na/f (2 B)\nnode_modules/\n");
        QCOMPARE(call("List", {{"depth", 1}, {"includeHidden", true}}).text,
                 ".hidden (2 B)\na/\nnode_modules/\n");
        QCOMPARE(call("List", {{"path", "a/b/c"}}).value["entries"],
                 QJsonArray{json(R"({"path": "a/b/c/deep", "type": "file", "size": 2})")});
        bash("mkdir many; cd many; seq 1500 | xargs touch");
        QVERIFY(call("List", {}).value["truncated"].toBool());
    }

    void bashReportsStreamsAndStatus()
    {
        m_folder->write("sub/x", "");
        const QJsonObject input{{"command", "ls; echo $A >&2; exit 3"},
                                {"workingDirectory", "sub"},
                                {"env", QJsonObject{{"A", "b"}}}};
        QCOMPARE(must(toolNamed("Bash").preview(invocation("Bash", input)))["folder"], m_folder->path("sub"));
        const ToolOutput output = call("Bash", input);
        QCOMPARE(output.text, "x\n[stderr]\nb\n[Exit code 3.]");
        QCOMPARE(output.value, json(R"({"stdout": "x\n", "stderr": "b\n", "exitCode": 3})"));
        QVERIFY(!bash("true").details.contains("log"));

        const ToolOutput late = call("Bash", {{"command", "sleep 600"}, {"timeout", 50}});
        QCOMPARE(late.value["exitCode"], 124);
        QVERIFY_CONTAINS(late.text.toLower(), "time");
        const ToolOutput killed = bash("kill -KILL $$");
        QCOMPARE(killed.value["exitCode"], 137);
        QVERIFY_CONTAINS(killed.text, "KILL");
        QVERIFY_CONTAINS(failure("Bash", {{"command", "true"}, {"workingDirectory", "nowhere"}}), "nowhere");
    }

    void bashNeverWaitsForATerminal()
    {
        const QString git = "git -c user.name=n -c user.email=e@example.org ";
        QCOMPARE(
            bash("git init -q . && " + git + "commit -q --allow-empty -m first && git log").value["exitCode"],
            0);
        for (const QString &command :
             {QString("read x </dev/tty"), QString("read x"), git + "commit --allow-empty"})
            QCOMPARE(bash(command).value["exitCode"], 1);
    }

    void backgroundChildIsListedAndStopped()
    {
        const ToolOutput output = bash("(while :; do echo x; sleep 1; done) & echo done");
        QVERIFY_CONTAINS(output.value["stdout"].toString(), "done\n");
        const QString id = output.details["processId"].toString();
        QVERIFY_CONTAINS(call("Process", {{"action", "list"}}).text, id + " running");
        QCOMPARE(call("Process", {{"action", "stop"}, {"id", id}}).value["running"], false);
        QCOMPARE(bash("cat /proc/*/comm | grep -c sleep").value["stdout"], "0\n");
        QVERIFY_CONTAINS(failure("Process", {{"action", "output"}, {"id", "nonsense"}}),
                         "no process nonsense");
    }

    void waitUntilLeavesACommandToTalkTo()
    {
        QCOMPARE(call("Bash", {{"command", "echo quick"}, {"waitUntil", 60'000}}).value["exitCode"], 0);
        const ToolOutput started =
            call("Bash", {{"command", "echo ready; read x; echo got $x; exit 4"}, {"waitUntil", 0}});
        QVERIFY(started.value["exitCode"].isUndefined());
        const QString id = started.value["processId"].toString();
        QJsonValue state;
        const auto read = [&](const QJsonValue &from) {
            return state = call("Process", {{"action", "output"}, {"id", id}, {"from", from}}).value;
        };
        waitUntil([&] { return read(0)["output"] == "ready\n"; });
        const QJsonValue next = state["next"];
        call("Process", {{"action", "input"}, {"id", id}, {"text", "it"}});
        waitUntil([&] { return read(next)["running"] == false; });
        QCOMPARE(state["output"], "got it\n");
        QCOMPARE(state["exitCode"], 4);
        QCOMPARE(toolNamed("Process").effectOf({{"action", "output"}}), Effect::Reads);
        QCOMPARE(toolNamed("Process").effectOf({{"action", "input"}}), Effect::Writes);
    }

    void cancelEndsEveryDescendant()
    {
        const std::stop_source stop;
        Invocation request =
            invocation("Bash", {{"command", "sh -c 'trap \"\" TERM; sleep 600 & echo up; wait'"}});
        request.cancel = stop.get_token();
        auto running = toolNamed("Bash").execute(request);
        waitUntil([&] { return m_shown == "up\n"; });
        stop.request_stop();
        const ToolOutput output = await(std::move(running));
        QCOMPARE(output.outcome, Outcome::Cancelled);
        QVERIFY(output.text.startsWith("up\n"));
        QCOMPARE(bash("cat /proc/*/comm | grep -c sleep").value["stdout"], "0\n");
    }

    void aGigabyteOfOutputCostsFlatMemory()
    {
        const long before = peakKilobytes();
        const ToolOutput output = bash("yes | head -c 1000000000");
        QVERIFY(peakKilobytes() - before < 400'000); // leaves room for a sanitizer's quarantine
        const QString text = output.value["stdout"].toString();
        QVERIFY(text.size() <= 30'000);
        QCOMPARE(text.section(' ', 1, 1).toLongLong() + 2 * text.count('y'), 1'000'000'000);
        QVERIFY(QFileInfo(m_logs.path(output.details["log"].toString())).size() <= Limits().logBytes);
    }

    void outputIsCleanForTheModelAndRawInTheLog()
    {
        QCOMPARE(bash("printf '\\xe2'; sleep 0.05; printf '\\x80\\x94\\xff'").value["stdout"], "—\ufffd");
        const ToolOutput frames = bash("printf '\\r\\e[32m%d%%\\e[0m' $(seq 10000)");
        QCOMPARE(frames.value["stdout"], "10000%");
        QVERIFY(logOf(frames).endsWith("\r\x1b[32m10000%\x1b[0m"));

        m_secrets.add("top-secret-value");
        const ToolOutput leaked = bash("printf top-secr; sleep 0.05; printf et-value.");
        QVERIFY(!QString(leaked.text + logOf(leaked) + m_shown).contains("top-secr"));
    }

    void bashDescribesItsSandbox()
    {
        const auto described = [](const SandboxInfo &info) {
            return must(toolNamed("Bash").describe(info, {}));
        };
        QVERIFY_CONTAINS(described(m_sandbox->info()), "network is off");
        QVERIFY_CONTAINS(described(m_sandbox->info()), m_folder->path());
        QVERIFY_CONTAINS(described({.shell = "sh"}), "/bin/sh");
        QVERIFY_CONTAINS(described({}), "NO isolation");
        QVERIFY(!toolNamed("Ask").execute);
    }
};

QTEST_GUILESS_MAIN(BuiltinToolsTest)
#include "BuiltinToolsTest.moc"
