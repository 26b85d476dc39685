#include "core/text/Patch.h"
#include "tests/support/core/Calls.h"

#include <QRandomGenerator>

using namespace paddock;
using namespace paddock::test;

namespace {

struct Gpt : Rig {
    explicit Gpt(QJsonObject options = {{"mode", "auto"}})
    {
        QJsonObject choice = model.choice("openai-responses");
        choice["name"] = "gpt-5.6";
        options["model"] = choice;
        start(options);
    }

    QString patches(const QString &sections)
    {
        return callOnce(*this, "apply_patch",
                        {{"input", "*** Begin Patch\n" + sections + "\n*** End Patch"}});
    }
    QString calls(const QString &tool, const QByteArray &input) { return callOnce(*this, tool, json(input)); }
};

} // namespace

class ModelInputTest : public QObject {
    Q_OBJECT

private slots:
    void anotherSpellingIsTakenForWhatItMeans()
    {
        Gpt rig;
        rig.workspace.write("f", "one\ntwo\nthree\n");
        QVERIFY(rig.calls("Read", R"({"path": "f", "startLine": "2", "endLine": null})")
                    .startsWith("two\nthree\n"));
        QVERIFY(rig.calls("read", R"({"file_path": "f", "offset": 2, "limit": 1})")
                    .startsWith("two\n[Lines 2-2"));
        rig.calls("Edit",
                  R"({"file_path": "f", "old_string": "two", "new_string": 2, "replaceAll": "false"})");
        QCOMPARE(rig.workspace.read("f"), "one\n2\nthree\n");
        rig.model.call("Write", R"({"path": "p.json", "content": {"name": "x", "id": [1]}})");
        rig.model.say("Done.");
        rig.prompt();
        QCOMPARE(rig.workspace.read("p.json"), "{\n  \"name\": \"x\",\n  \"id\": [\n    1\n  ]\n}\n");
        QVERIFY_CONTAINS(rig.calls("Bash", R"({"cmd": ["echo", "a  b"], "description": "Says"})"), "a  b");
        QVERIFY_CONTAINS(rig.calls("Grep", R"({"query": "ONE", "-i": true})"), "f:1:one");
    }

    void whatIsAmbiguousIsNamed()
    {
        Gpt rig;
        QVERIFY_CONTAINS(rig.calls("Write", R"({"path": "a", "file_path": "b", "content": ""})"),
                         "file_path");
        QVERIFY_CONTAINS(rig.calls("Write", R"({"path": "a.txt", "content": {"x": 1}})"), "content");
        QVERIFY_CONTAINS(rig.calls("Bash", R"({"command": ["touch a", "touch b"]})"), "command");
        QVERIFY(QDir(rig.workspace.path()).isEmpty());
    }

    void rulesAndApprovalsSeeWhatIsMeant()
    {
        Gpt rig({{"mode", "ask"}, {"deny", QJsonArray{"Edit(locked)"}}});
        QVERIFY_CONTAINS(rig.calls("Write", R"({"file_path": "locked", "content": ""})"), "deny rule");
        QCOMPARE(rig.calls("Write", R"({"filePath": "free", "contents": "x"})"), "(paused)");
        QCOMPARE(rig.pending().first().input, json(R"({"path": "free", "content": "x"})"));
    }

    void aCharacterThatOnlyLooksTheSameIsNamed()
    {
        Gpt rig;
        rig.workspace.write("f", QString("first\r\nsay\u00a0it\r\nze\u200bro\r\n").toUtf8());
        const auto edits = [&](const QString &old) {
            return callOnce(rig, "Edit", {{"path", "f"}, {"oldString", old}, {"newString", "x"}});
        };
        QVERIFY_CONTAINS(
            edits("first\nsay it"),
            "Line 2 of the file has U+00A0 (a no-break space), where your text has a plain space");
        QVERIFY_CONTAINS(edits("zero"), "Line 3 of the file has U+200B");
    }

    void aLongCommandRuns()
    {
        Gpt rig;
        const QString body = QString("é $HOME \"x\" `y`\n").repeated(13'000);
        QVERIFY_CONTAINS(
            callOnce(rig, "Bash", {{"command", "cat > f <<'END'\n" + body + "END\necho $#; exit 3"}}),
            "0\n[Exit code 3.]");
        QCOMPARE(rig.workspace.read("f"), body.toUtf8());
        QVERIFY_CONTAINS(callOnce(rig, "Bash", {{"command", ": " + QString(1 << 20, 'x')}}),
                         "limit is 1 MiB");
    }

    void manySearchesInOneReplyAllSucceed()
    {
        Gpt rig;
        rig.workspace.write("f", "needle");
        rig.model.reply({.calls = QList<MockCall>(140, {"Grep", R"({"pattern": "needle"})"})});
        rig.model.say("Done.");
        rig.prompt();
        QCOMPARE(rig.model.lastRequest().toolResults(), QStringList(140, "f:1:needle\n"));
    }

    void theRestOfALongOutputCanBeRead()
    {
        Gpt rig;
        const QString output = callOnce(rig, "Bash", {{"command", "seq 100000"}});
        QVERIFY(!output.contains("\n50000\n"));
        const QString path = QRegularExpression("Read (output:\\w+)").match(output).captured(1);
        QVERIFY(callOnce(rig, "Read", {{"path", path}, {"startLine", 50'000}}).startsWith("50000\n50001\n"));
        QVERIFY_CONTAINS(callOnce(rig, "Read", {{"path", "output:0123456789ab"}}), "No output is kept");
    }

    void aCommitMessageInAHereDocumentNeedsNoOtherRule()
    {
        Gpt rig({{"mode", "ask"}, {"allow", QJsonArray{"Bash(git commit *)"}}});
        const auto commits = [&](const QString &inner) {
            return callOnce(rig, "Bash", {{"command", "git commit -m \"$(" + inner + "\nEND\n)\""}});
        };
        QVERIFY_CONTAINS(commits("cat <<'END'\nIt's (mostly) $(done)"), "Exit code");
        QCOMPARE(commits("cat <<END\n$(touch x)"), "(paused)");
    }

    void editsModeRunsFileToolsAndAsksForCommands()
    {
        Gpt rig({{"mode", "edits"}});
        QVERIFY_CONTAINS(rig.calls("Write", R"({"path": "a", "content": "x"})"), "Created");
        QVERIFY_CONTAINS(rig.patches("*** Delete File: a"), "Deleted a");
        QCOMPARE(rig.calls("Bash", R"({"command": "ls"})"), "(paused)");
    }

    void onlyGptModelsAreOfferedPatches()
    {
        Rig other;
        QVERIFY_CONTAINS(callOnce(other, "apply_patch", {{"input", "x"}}), "There is no tool");
    }

    void aPatchAddsUpdatesMovesAndDeletes()
    {
        Gpt rig;
        rig.workspace.write("a.py", "\xef\xbb\xbf"
                                    "def one():\r\n    return 1\r\n\r\ndef two():\r\n    return 1\r\n");
        rig.workspace.write("old.sh", "echo old\n");
        rig.workspace.write("gone", "x");
        QFile::setPermissions(rig.workspace.path("old.sh"),
                              QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
        QCOMPARE(rig.patches("*** Add File: new/b\n+beta\n\n*** Update File: a.py\n@@ def two():\n-    "
                             "return 1\n+    return 2\n"
                             "*** Update File: old.sh\n*** Move to: bin/new.sh\n@@\n-echo old\n+echo "
                             "new\n*** End of File\n"
                             "*** Delete File: gone"),
                 "Added new/b\nUpdated a.py\nUpdated old.sh, and moved it to bin/new.sh\nDeleted gone");
        QCOMPARE(rig.workspace.read("a.py"),
                 "\xef\xbb\xbf"
                 "def one():\r\n    return 1\r\n\r\ndef two():\r\n    return 2\r\n");
        QCOMPARE(rig.workspace.read("new/b"), "beta\n");
        QCOMPARE(rig.workspace.read("bin/new.sh"), "echo new\n");
        QVERIFY(QFileInfo(rig.workspace.path("bin/new.sh")).isExecutable());
        QVERIFY(!rig.workspace.has("old.sh") && !rig.workspace.has("gone"));
        QCOMPARE(rig.all<event::ToolResult>().last().details["added"], 3);
    }

    void aPatchThatFailsAnywhereChangesNothing_data()
    {
        QTest::addColumn<QString>("section");
        QTest::addColumn<QString>("cause");
        QTest::newRow("no match") << "*** Update File: b\n@@\n-other\n+x" << "not found";
        QTest::newRow("missing") << "*** Delete File: nothing" << "nothing";
        QTest::newRow("unseen") << "*** Add File: b\n+x" << "have not seen";
        QTest::newRow("taken") << "*** Update File: b\n*** Move to: locked" << "deny rule";
        QTest::newRow("denied") << "*** Delete File: sub/../locked" << "deny rule";
        QTest::newRow("guarded") << "*** Add File: .envrc\n+x" << "approval of its own";
        QTest::newRow("outside") << "*** Add File: /etc/x\n+x" << "outside";
        QTest::newRow("twice") << "*** Delete File: ./a" << "twice";
        QTest::newRow("by a link") << "*** Update File: b\n-beta\n+x\n*** Update File: link\n+y" << "twice";
        QTest::newRow("stray") << "*** Update File: b\nwords" << "Line 5";
    }
    void aPatchThatFailsAnywhereChangesNothing()
    {
        QFETCH(QString, section);
        QFETCH(QString, cause);
        Gpt rig({{"mode", "auto"}, {"deny", QJsonArray{"Edit(locked)"}}});
        rig.workspace.write("b", "beta\n");
        rig.workspace.write("locked", "");
        QFile::link("b", rig.workspace.path("link"));
        QVERIFY_CONTAINS(rig.patches("*** Add File: a\n+alpha\n" + section), cause);
        QVERIFY(!rig.workspace.has("a") && rig.workspace.read("b") == "beta\n" &&
                rig.workspace.has("locked"));
    }

    void aHunkGoesWhereItsHeaderSays_data()
    {
        QTest::addColumn<QString>("hunks");
        QTest::addColumn<QString>("result");
        QTest::newRow("out of order") << "@@ b\n-1\n+B\n@@ a\n-1\n+A" << "a A b B c 1";
        QTest::newRow("numbered") << "@@ -6 +6 @@ c\n-1\n+C" << "a 1 b 1 c C";
        QTest::newRow("at the top") << "@@ -0,0 +1 @@\n+top" << "top a 1 b 1 c 1";
        QTest::newRow("one anchor twice") << "@@ a\n-1\n+A\n@@ a\n-b\n+B" << "a A B 1 c 1";
    }
    void aHunkGoesWhereItsHeaderSays()
    {
        QFETCH(QString, hunks);
        Gpt rig;
        rig.workspace.write("f", "a\n1\nb\n1\nc\n1\n");
        rig.patches("*** Update File: f\n" + hunks);
        QTEST(QString(rig.workspace.read("f").simplified()), "result");
    }

    void aPatchIsApprovedWithItsDiffAndKeepsSecrets()
    {
        Gpt rig({{"mode", "ask"}, {"allow", QJsonArray{"Edit(src/**)"}}});
        rig.workspace.write(".env", "API_KEY=9f8e7d6c5b4a3f2e1d\nPORT=1\n");
        QVERIFY_CONTAINS(rig.patches("*** Add File: src/a\n+x"), "Added");
        QCOMPARE(rig.patches(
                     "*** Add File: src/b\n+x\n*** Update File: .env\n API_KEY=[secret]\n-PORT=1\n+PORT=2"),
                 "(paused)");
        const QString diff = rig.pending().first().preview["diff"].toString();
        QVERIFY2(diff.contains("+++ b/src/b") && diff.contains("+PORT=2") && !diff.contains("9f8e"),
                 qPrintable(diff));
        rig.approve();
        QCOMPARE(rig.workspace.read(".env"), "API_KEY=9f8e7d6c5b4a3f2e1d\nPORT=2\n");
    }

    void randomHunksGiveTheirResult()
    {
        QRandomGenerator random(15);
        for (int round = 0; round < 300; ++round) {
            QString before;
            QString after;
            QString hunks = "@@\n";
            for (int line = 0; line < 30; ++line) {
                const QString text = QString("line %1\n").arg(line);
                const QChar mark = QString("+-  ")[random.bounded(4)];
                const bool isSkipped =
                    mark == ' ' && hunks.section('\n', -2).startsWith(' ') && random.bounded(2);
                before += mark == '+' ? QString() : text;
                after += mark == '-' ? QString() : text;
                hunks += isSkipped ? "@@\n " + text : mark + text;
            }
            qsizetype line = 0;
            for (const auto sections =
                     must(patch::parse("*** Begin Patch\n*** Update File: f\n" + hunks + "*** End Patch"));
                 const patch::Hunk &hunk : sections.first().hunks)
                before = must(patch::applied(before, hunk, line));
            QCOMPARE(before, after);
        }
    }
};

QTEST_GUILESS_MAIN(ModelInputTest)
#include "ModelInputTest.moc"
