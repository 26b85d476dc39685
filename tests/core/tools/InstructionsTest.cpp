#include "core/config/Project.h"
#include "tests/support/core/Calls.h"
#include "tests/support/sandbox/TemporaryVariable.h"

#include <QProcess>

using namespace paddock;
using namespace paddock::test;

namespace {

QByteArray sentAfterPrompt(Rig &rig, const QString &prompt = "Go")
{
    rig.model.say("Done.");
    rig.prompt(prompt);
    return rig.model.lastRequest().bytes;
}

void makeRepository(const Folder &folder)
{
    QCOMPARE(QProcess::execute("git", {"init", "-q", "-b", "topic/one", folder.path()}), 0);
}

} // namespace

class InstructionsTest : public QObject {
    Q_OBJECT

private slots:
    void thePromptStatesTheSurroundings()
    {
        Rig rig;
        makeRepository(rig.workspace);
        const QByteArray sent = sentAfterPrompt(rig);
        QVERIFY_CONTAINS(sent, QByteArray::number(QDate::currentDate().year()) + '-');
        QVERIFY_CONTAINS(sent, "The git branch is topic/one.");
        QVERIFY_CONTAINS(sent, QSysInfo::prettyProductName());
        QVERIFY_CONTAINS(sent, "The sandbox hides");
    }

    void aFoldersInstructionsHoldForItAndFollowEdits()
    {
        Rig rig;
        rig.workspace.write("CLAUDE.md", "See (@a.md), **@b.md** and\xc2\xa0@c.md#top, not @logo.png");
        for (const char *name : {"a", "b", "c"})
            rig.workspace.write(QString(name) + ".md", QByteArray("IMPORT-") + name);
        rig.workspace.write("logo.png", QByteArray("PIXELS\0\1", 8));
        const auto sentAfterReading = [&](const QString &folder, const QByteArray &text) {
            rig.workspace.write(folder + "/AGENTS.md", text);
            rig.workspace.write(folder + "/f", "x");
            rig.model.call("Read", {{"path", folder + "/f"}});
            return sentAfterPrompt(rig);
        };
        QCOMPARE(sentAfterReading("api", "RULE-same").count("IMPORT-"), 3);
        QCOMPARE(sentAfterReading("web", "RULE-same").count("RULE-same"), 2);
        const QByteArray sent = sentAfterReading("web", "RULE-new");
        QVERIFY(sent.contains("RULE-new") && !sent.contains("PIXELS"));
    }

    void aCommandFileIsStartedByItsName()
    {
        Rig rig;
        rig.workspace.write(".claude/commands/git/tag.md",
                            "\xef\xbb\xbf---\r\ndescription: Tags\r\n---\r\nTag it as $ARGUMENTS.");
        QVERIFY(!sentAfterPrompt(rig).contains("Tags"));
        QVERIFY_CONTAINS(sentAfterPrompt(rig, "/git:tag v2 final"), "Tag it as v2 final.");
    }

    void eachFileFromTheTopDownReachesTheModelOnce()
    {
        Rig rig;
        makeRepository(rig.workspace);
        rig.workspace.write("AGENTS.md", "RULE-top");
        rig.workspace.write("apps/CLAUDE.md", "\xef\xbb\xbfRULE-between\r\n");
        rig.workspace.write("apps/web/AGENTS.md", "RULE-own");
        QFile::link("AGENTS.md", rig.workspace.path("apps/web/CLAUDE.md"));
        rig.workspace.write("apps/web/api/AGENTS.md", "RULE-api");
        rig.workspace.write("apps/web/api/v1/f", "text");
        rig.workspace.write("apps/web/other/AGENTS.md", "RULE-other");
        rig.start({{"workspace", rig.workspace.path("apps/web")}});
        QVERIFY(!sentAfterPrompt(rig).contains("RULE-api"));
        QVERIFY_CONTAINS(rig.model.lastRequest().systemPrompt(), "topic/one");

        const MockCall read{"Read", R"({"path": "api/v1/f"})"};
        rig.model.reply({.calls = {read, read}});
        sentAfterPrompt(rig);
        rig.restart();
        rig.model.reply({.calls = {read}});
        const QByteArray sent = sentAfterPrompt(rig);
        for (const char *rule : {"RULE-top", "RULE-between", "RULE-own", "RULE-api"})
            QVERIFY2(sent.count(rule) == 1, rule);
        QVERIFY(sent.indexOf("RULE-top") < sent.indexOf("RULE-own") && !sent.contains("RULE-other"));
        QCOMPARE(rig.model.rejections(), QStringList());
    }

    void claudeMdBringsItsImportsAndNothingHidden()
    {
        Rig rig;
        const Folder account;
        const TemporaryVariable home("HOME", account.path());
        account.write(".claude/CLAUDE.md", "RULE-personal @more.md");
        account.write(".claude/more.md", "RULE-more");
        account.write("notes.md", "HIDDEN-home");
        rig.workspace.write("CLAUDE.md", "RULE-claude See @docs/style.md. Ask @someone, `@docs/quoted.md` "
                                         "@~/notes.md @link.md @denied.md @.env");
        rig.workspace.write("docs/style.md", "RULE-style @../CLAUDE.md @deep.md");
        rig.workspace.write("docs/deep.md", "RULE-deep");
        rig.workspace.write("docs/quoted.md", "HIDDEN-quoted");
        rig.workspace.write("denied.md", "HIDDEN-denied");
        rig.workspace.write(".env", "API_KEY=HIDDEN-9f8e7d6c5b4a3f2e1d");
        QFile::link(account.path("notes.md"), rig.workspace.path("link.md"));
        rig.start({{"deny", QJsonArray{"Read(denied.md)"}}});
        const QByteArray sent = sentAfterPrompt(rig);
        for (const char *rule : {"RULE-personal", "RULE-more", "RULE-claude", "RULE-style", "RULE-deep"})
            QVERIFY2(sent.count(rule) == 1, rule);
        QVERIFY2(!sent.contains("HIDDEN-"), sent.mid(sent.indexOf("HIDDEN-"), 40));
    }

    void skillsLoadAsPeopleWriteThem()
    {
        Rig rig;
        rig.workspace.write(
            ".claude/skills/one/SKILL.md",
            "---\nname: one\nglobs: *.ts\ndescription: First line\n  then: a colon\n---\nBody");
        rig.workspace.write(".claude/skills/two/SKILL.md",
                            "---\ndescription: >\n  Folded\n  text\nmetadata:\n  name: other\n---\nBody");
        const QByteArray sent = sentAfterPrompt(rig);
        QVERIFY_CONTAINS(sent, "one: First line then: a colon");
        QVERIFY_CONTAINS(sent, "two: Folded text");
    }

    void skillsStartByNameAndOutlastACompaction()
    {
        Rig rig;
        rig.workspace.write(".claude/skills/ship/SKILL.md",
                            "---\ndescription: Ships\ndisable-model-invocation: true\n---\nBODY-ship");
        rig.workspace.write(".claude/skills/lint/SKILL.md", "---\ndescription: Lints\n---\nBODY-lint");
        QVERIFY_CONTAINS(callOnce(rig, "Skill", {{"name", "ship"}}), "There is no skill");
        QVERIFY(!sentAfterPrompt(rig, "/usr/bin is full").contains("Ships"));
        QCOMPARE(sentAfterPrompt(rig, "/ship to staging").count("BODY-ship"), 1);
        callOnce(rig, "Skill", {{"name", "lint"}});
        for (int round = 0; round < 2; ++round) {
            sentAfterPrompt(rig, QString("filler ").repeated(500));
            rig.model.say("THE SUMMARY");
            must(rig.session().compact());
            const QByteArray sent = sentAfterPrompt(rig);
            QVERIFY(sent.contains("THE SUMMARY") && sent.count("BODY-ship") == 1 &&
                    sent.count("BODY-lint") == 1);
        }
    }

    void mcpJsonCountsOnlyOnceTrusted()
    {
        Rig rig;
        const Paths paths = rig.engine().paths();
        const auto load = [&] { return must(Config::load(paths, rig.workspace.path(), {})); };
        const auto trust = [&] { must(trustProject(paths, must(readProject(paths, rig.workspace.path())))); };
        rig.workspace.write(".paddock/config.json", R"({"maxSteps": 7})");
        trust();
        rig.workspace.write(
            ".mcp.json",
            R"({"mcpServers": {"notes": {"command": "notes"}, "odd": {"type": "ws", "url": "x"}}})");
        QCOMPARE(load().trust(), Trust::Untrusted);
        QVERIFY_CONTAINS(load().warnings().first(), ".mcp.json is not trusted yet");
        QCOMPARE(load().section("maxSteps"), 7);
        QVERIFY(load().section("mcpServers").isUndefined());

        trust();
        QCOMPARE(load().section("mcpServers").toObject().keys(), QStringList{"notes"});
        QVERIFY_CONTAINS(load().warnings().join(' '), "mcpServers.odd.type");
        rig.workspace.write(".mcp.json", R"({"mcpServers": {"notes": {"command": "other"}}})");
        QCOMPARE(load().trust(), Trust::Changed);
        QVERIFY(load().section("mcpServers").isUndefined());
    }
};

QTEST_GUILESS_MAIN(InstructionsTest)
#include "InstructionsTest.moc"
