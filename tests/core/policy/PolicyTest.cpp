#include "core/policy/Policy.h"

#include "core/config/RuleSources.h"
#include "core/policy/Wrappers.h"
#include "core/tools/IdleRules.h"
#include "sandbox/layout/PathPatterns.h"
#include "tests/support/sandbox/Check.h"

#include <QDir>
#include <QProcess>
#include <QRandomGenerator>

using namespace paddock;
using namespace paddock::test;

namespace {

Tool toolLike(const QString &name, Effect effect, Needs needs, const QString &mainInput)
{
    return {.name = name,
            .inputSchema = {{"properties", QJsonObject{{mainInput, QJsonObject()}}},
                            {"required", QJsonArray{mainInput}}},
            .effect = effect,
            .needs = needs,
            .execute = [](Invocation) -> Task<ToolOutput> { co_return ToolOutput(); }};
}

struct Judge {
    Folder folder;
    Settings settings;
    Config config;
    SandboxInfo sandbox{.driver = "bwrap", .workspace = folder.path(), .isolating = true};

    void configure(const QByteArray &text) { config = must(Config::fromValues("config.json", json(text))); }

    Verdict bash(const QString &command, QJsonObject input = {}) const
    {
        input["command"] = command;
        return decide(rulesOf(settings, config), sandbox,
                      toolLike("Bash", Effect::Writes, Needs::Commands, "command").factsOf(input));
    }

    Verdict file(const QString &tool, const QString &path) const
    {
        const Effect effect =
            tool == "Read" || tool == "Grep" || tool == "List" ? Effect::Reads : Effect::Writes;
        return decide(rulesOf(settings, config), sandbox,
                      toolLike(tool, effect, Needs::Files, "path").factsOf({{"path", path}}));
    }

    Verdict other(const QString &tool, Effect effect, const QString &target = "x") const
    {
        const char *const key = tool == "WebFetch" ? "url" : "target";
        return decide(rulesOf(settings, config), sandbox,
                      toolLike(tool, effect, Needs::Nothing, key).factsOf({{key, target}}));
    }
};

QString wordFor(const Verdict &verdict)
{
    return QStringList{"allow", "ask", "deny"}[int(verdict.action)];
}

bool covers(const QStringList &patterns, const QString &path)
{
    return std::ranges::any_of(patterns, [&](const QString &pattern) {
        return layout::PathPatterns({pattern.toStdString()}).covers(path.toStdString());
    });
}

void addCommandRows(const char *expected, const QStringList &commands)
{
    for (const QString &command : commands)
        QTest::newRow(jsonText(command.left(100))) << command << expected;
}

// Valid shell text. In its pieces, C stands for a made-up command and S for more such text.
QString randomScript(QRandomGenerator &random, int depth)
{
    static const QStringList leaves{
        "C",     "C 'a; C'",  "C \"a && C\"", "C a\\;C",      "A=1 C",        "C a#b",   "C 2>&1",
        "\"C\"", "C \"`C`\"", "C '$(C)'",     "C \"\\$(C)\"", "C \"'$(C)'\"", "C \\\n x"};
    static const QStringList forms{"S; S",
                                   "S && S",
                                   "S | S",
                                   "S\nS",
                                   "( S )",
                                   "{ S; }",
                                   "C $( S )",
                                   "C \"$( S )\"",
                                   "C <( S )",
                                   "if S; then S; fi",
                                   "for x in a $( S ); do S; done",
                                   "C ${u:-$( S )}",
                                   "case a in a) S;; b|c) S;; esac",
                                   "C # it's C\nS",
                                   "C <<E\n'$(C)'\nE\nS",
                                   "C <<'E'\n$(C)\nE\nS",
                                   "C <<<$( S )",
                                   "A=$( S )"};
    const QStringList &choices = depth == 0 ? leaves : forms;
    QString text;
    for (const QChar character : choices[random.bounded(choices.size())]) {
        text += character == 'C'   ? QString("c%1").arg(random.bounded(1000))
                : character == 'S' ? randomScript(random, random.bounded(depth))
                                   : QString(character);
    }
    return text;
}

} // namespace

class PolicyTest : public QObject {
    Q_OBJECT

private slots:
    void modes()
    {
        const auto row = [](Mode mode, const std::function<void(Judge &)> &change = {}) {
            Judge judge;
            judge.settings.mode = mode;
            if (change)
                change(judge);
            return QStringList{wordFor(judge.file("Read", "a")), wordFor(judge.file("Write", "a")),
                               wordFor(judge.bash("ls")), wordFor(judge.other("Deploy", Effect::Outside)),
                               wordFor(judge.other("JavaScript", Effect::Script))}
                .join(' ');
        };
        QCOMPARE(row(Mode::ReadOnly), "allow deny deny deny allow");
        QCOMPARE(row(Mode::ReadOnly, [](Judge &judge) { judge.settings.allow = {"*"}; }),
                 "allow deny deny deny allow");
        QCOMPARE(row(Mode::Ask), "allow ask ask ask allow");
        QCOMPARE(row(Mode::Auto), "allow allow allow ask allow");
        QCOMPARE(row(Mode::Auto, [](Judge &judge) { judge.sandbox.isolating = false; }),
                 "allow ask ask ask allow");
        QCOMPARE(row(Mode::Auto, [](Judge &judge) { judge.sandbox.network = Network::On; }),
                 "allow allow ask ask allow");
        QCOMPARE(row(Mode::AllowAll), "allow allow allow allow allow");
        QCOMPARE(row(Mode::AllowAll, [](Judge &judge) { judge.settings.deny = {"*"}; }),
                 "deny deny deny deny deny");
    }

    void everyPartMustBeAllowed_data()
    {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("expected");
        addCommandRows("allow", {"cd sub && git status",
                                 "git status",
                                 "git  status   -s",
                                 "git 'status'",
                                 "echo 'a; touch x'",
                                 "echo \"a && touch x > y\"",
                                 "echo '$(touch x)'",
                                 "echo a\\;touch x",
                                 "echo \"\\$(touch x)\"",
                                 "echo $(git status) `git status`",
                                 "git status 2>&1 | echo",
                                 "git status >/dev/null",
                                 "echo a # ; touch x",
                                 "echo ${HOME:-x} $1",
                                 "(cd a; git status)",
                                 "echo <<'E'\n$(touch x)\nE",
                                 "if git status; then echo a; fi",
                                 "echo a > out/log",
                                 "for f in *.c; do echo $f; done",
                                 "git status \\\n -s",
                                 "git status\n\n"});
        addCommandRows("ask", {"cd sub && git status && touch x",
                               "git status; touch x",
                               "git status | touch x",
                               "git status & touch x",
                               "git status || touch x",
                               "git status\ntouch x",
                               "echo $(touch x)",
                               "echo \"$(touch x)\"",
                               "echo `touch x`",
                               "echo <(touch x)",
                               "echo >(touch x)",
                               "echo a > x",
                               "echo a >> x",
                               "echo a &> x",
                               "echo a >& x",
                               "echo a 2>x",
                               "echo a >|x",
                               "> x",
                               "echo < x",
                               "echo a > out/../x",
                               "cd .. && echo a > out/log",
                               "echo a > out/$X",
                               "git statusx",
                               "'git status'",
                               "git $X",
                               "PAGER=x git status",
                               "X=1; echo",
                               "echo 'open",
                               "echo $(",
                               "echo a)",
                               "echo <<E\n$(touch x)\nE",
                               "echo <<E\nnever ends",
                               "echo ${X:-$(touch x)}",
                               "echo $((X))",
                               "echo ${X@P}",
                               "echo a#$(touch x)",
                               "echo \"$\\\n(touch x)\"",
                               "echo() { touch x; }; echo",
                               "for PATH in /tmp; do git status; done",
                               "./echo",
                               "",
                               "echo <<E\nE\\\n\ntouch x\nE",
                               "echo " + QString("$(echo ").repeated(5000)});
    }

    void everyPartMustBeAllowed()
    {
        QFETCH(QString, command);
        Judge judge;
        judge.settings.allow = {"Bash(cd *)", "Bash(git status *)", "Bash(echo *)", "Write(out/**)"};
        QTEST(wordFor(judge.bash(command)), "expected");
    }

    void denyRulesAreNotDodged_data()
    {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("expected");
        addCommandRows("deny", {"rm x",
                                "rm",
                                "/bin/rm x",
                                "\\rm x",
                                "r''m x",
                                "A=1 rm x",
                                "env -u B A=1 rm x",
                                "ls; rm x",
                                "sudo -u me nice -n 5 rm x",
                                "timeout -s KILL 5 rm x",
                                "ls | xargs -n1 rm",
                                "echo $(rm x)",
                                "find . -exec rm {} +",
                                "sh -c 'ls; rm x'",
                                "bash -lc \"sh -c 'rm x'\"",
                                "eval rm x",
                                "trap 'rm x' EXIT",
                                "f() { rm x; }",
                                "case a in a) rm x;; esac",
                                "rm x; echo 'open",
                                "time rm x",
                                "command rm x",
                                "git push",
                                "git -C sub --no-pager push -f",
                                "! rm x",
                                "echo a > secret/key",
                                "cd secret && echo a > key",
                                "sh -c 'echo a > ./secret/key'"});
        addCommandRows("ask", {"$X x", "$(echo rm) x", "/bin/r? x", "{rm,x}", "$'\\x72m' x", "git $X",
                               "echo rm x | sh", "sh -c \"$X\"", "echo 'open", "echo a > $X",
                               "source <(echo rm x)"});
        addCommandRows("allow",
                       {"echo rm x", "rmdir x", "echo 'a; rm x'", "git commit -m push", "git log $X",
                        "bash run.sh", "timeout 5 make $X", "[ -f x ] && ls *.c", "echo $((1 + 2))",
                        "[[ -f x && -f y ]]", "cat <<'E' > notes\nrm x\nE", "a=(1 2); echo ${a[0]}",
                        "bash --version", "command -v rm", "git commit -m \"$(cat <<'E'\nit's done\nE\n)\""});
    }

    void denyRulesAreNotDodged()
    {
        QFETCH(QString, command);
        QFETCH(QString, expected);
        Judge judge;
        judge.settings.allow = {"Bash"};
        judge.settings.deny = {"Bash(rm *)", "bash(git push *)", "Write(secret/**)"};
        QCOMPARE(wordFor(judge.bash(command)), expected);
        judge.settings.mode = Mode::AllowAll;
        QCOMPARE(wordFor(judge.bash(command)), expected == "allow" ? "allow" : "deny");
    }

    void alwaysAllowKeepsItsWordAndNoMore()
    {
        Judge judge;
        const Verdict asked = judge.bash("export A=1 && make test");
        QCOMPARE(asked.rules, QStringList({"Bash(export A=1)", "Bash(make test *)"}));
        judge.settings.allow = asked.rules;
        QCOMPARE(judge.bash("export A=1 && make test").by, "rule Bash(export A=1), Bash(make test *)");
        QCOMPARE(wordFor(judge.bash("export A=1 && touch x")), "ask");
        QCOMPARE(judge.bash("export A=1 && touch x").reason, "No rule allows: touch x");
        QCOMPARE(wordFor(judge.bash("make test", {{"env", QJsonObject{{"LD_PRELOAD", "x"}}}})), "ask");

        for (const QString command :
             {"rm *.o", "python3 -c 'print(\"it'\\''s\")'", "npm run build > log", "A='x y' ls"}) {
            judge.settings.allow = judge.bash(command).rules;
            QCOMPARE(wordFor(judge.bash(command)), "allow");
            for (const QString wider :
                 {"rm -rf src x.o", "python3 -c evil", "npm run deploy > log", "npm run build > x"})
                QCOMPARE(wordFor(judge.bash(wider)), "ask");
        }
        QCOMPARE(judge.bash("$X run").rules, QStringList());
        QCOMPARE(judge.file("Edit", judge.folder.path("src/a.c")).rules, QStringList{"Edit(src/**)"});
        QCOMPARE(judge.other("Deploy", Effect::Outside).rules, QStringList{"Deploy"});
    }

    void pathRulesSeeThroughSpelling()
    {
        Judge judge;
        judge.folder.write("secret/key", "");
        judge.folder.write("src/a", "");
        QVERIFY(QFile::link("../secret", judge.folder.path("src/link")));
        QVERIFY(QFile::link("../other", judge.folder.path("src/dangling")));
        judge.settings.allow = {"Edit(src/**)", "Edit(*.md)"};
        judge.settings.deny = {"Edit(secret/**)", "Read(.env)"};
        for (const QString &path :
             QStringList{"src/a", "./src//b/c", judge.folder.path("src/a"), "README.md"})
            QCOMPARE(wordFor(judge.file("Edit", path)), "allow");
        for (const QString path : {"src/../a", "srcx/a", "src/dangling", "docs/a.md", "/src/a"})
            QCOMPARE(wordFor(judge.file("Edit", path)), "ask");
        for (const QString &path : QStringList{"secret/key", "src/../secret/new", "src/link/key",
                                               judge.folder.path("secret/key")}) {
            QCOMPARE(wordFor(judge.file("Edit", path)), "deny");
            QCOMPARE(judge.file("Write", path).by, "rule Edit(secret/**)");
        }
        QCOMPARE(judge.file("Write", "src/a").by, "rule Edit(src/**)");
        QCOMPARE(wordFor(judge.file("Read", "secret/key")), "allow");
        QCOMPARE(wordFor(judge.file("Read", "a/b/.env")), "deny");
        QCOMPARE(wordFor(judge.file("Grep", ".env")), "deny");
        QCOMPARE(wordFor(judge.file("Edit", "src/.env")), "deny");
        QCOMPARE(wordFor(judge.file("Write", "lib/.env")), "ask");
    }

    void namingADeniedPathAsks_data()
    {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("expected");
        addCommandRows("ask", {"cat .env", "cd sub && head -n 1 ../.env", "sh -c 'grep KEY ./.env'",
                               "cat link", "echo $(cat .env)", "rm -r tests", "sed -i s/a/b/ tests/a",
                               "cp a tests/new", "ls | sudo tee tests/new"});
        addCommandRows("allow", {"echo .env >> .gitignore", "cp .env.example sub/.env", "pytest tests",
                                 "sed s/a/b/ tests/a", "cp tests/a b", "grep -r --exclude=.env KEY ."});
    }

    void namingADeniedPathAsks()
    {
        QFETCH(QString, command);
        QFETCH(QString, expected);
        Judge judge;
        judge.folder.write(".env", "");
        QVERIFY(QFile::link(".env", judge.folder.path("link")));
        judge.settings.allow = {"Bash"};
        judge.settings.deny = {"Read(.env)", "Edit(tests/**)"};
        QCOMPARE(wordFor(judge.bash(command)), expected);
        judge.settings.mode = Mode::AllowAll;
        QCOMPARE(wordFor(judge.bash(command)), expected == "allow" ? "allow" : "deny");
    }

    void rulesComeFromThreadAgentAndConfiguration()
    {
        Judge judge;
        judge.folder.write("config.json", R"-({"deny": ["Deploy(prod*)"], "allow": ["mcp__docs__*"],
                                              "agents": {"ops": {"allow": ["Deploy"]}}})-");
        judge.config = must(Config::load({judge.folder.path(), judge.folder.path()}, {}, {}));
        QCOMPARE(wordFor(judge.other("Deploy", Effect::Outside, "staging")), "ask");
        judge.settings.agent = "ops";
        QCOMPARE(wordFor(judge.other("Deploy", Effect::Outside, "staging")), "allow");
        QCOMPARE(wordFor(judge.other("Deploy", Effect::Outside, "production")), "deny");
        QCOMPARE(wordFor(judge.other("mcp__docs__find", Effect::Outside)), "allow");
    }

    void otherAgentsSpellings_data()
    {
        QTest::addColumn<bool>("denies");
        QTest::addColumn<QString>("rule");
        QTest::addColumn<QString>("tool");
        QTest::addColumn<QStringList>("matched");
        QTest::addColumn<QStringList>("unmatched");
        const auto row = [](bool denies, const char *rule, const char *tool, const QStringList &matched,
                            const QStringList &unmatched) {
            QTest::addRow("%s %s %s", denies ? "deny" : "allow", rule, tool)
                << denies << rule << tool << matched << unmatched;
        };
        const QString home = QDir::homePath();
        for (const bool denies : {true, false}) {
            row(denies, "Bash(rm:*)", "Bash", {"rm", "rm -rf x"}, {"rmdir x"});
            row(denies, "Bash(npm run test:*)", "Bash",
                {"npm run test", "npm run test -- a", "npm run test:unit"},
                {"npm run testx", "npm run build"});
            row(denies, "Bash(curl http://a.test/:*)", "Bash", {"curl http://a.test/x"},
                {"curl http://a.test.b/"});
            row(denies, "Bash(*)", "Bash", {"ls", "> x"}, {});
            row(denies, "Edit(/src/x)", "Write", {"src/x", "/src/x"}, {"a/src/x", "src/y"});
            row(denies, "Edit(/lib/**)", "Edit", {"lib/a"}, {"a/lib/a"});
            row(denies, "Edit(//src/**)", "Edit", {"/src/x"}, {"src/x"});
            row(denies, "Edit(./x)", "Edit", {"x"}, {"a/x"});
            row(denies, "Edit(~/notes/*.md)", "Edit", {home + "/notes/a.md"}, {"notes/a.md"});
            row(denies, "Edit(src/*.[ch])", "Edit", {"src/a.c", "src/a.h"}, {"src/a.o"});
            row(denies, "Edit(log/[0-9]?.txt)", "Edit", {"log/1a.txt"}, {"log/a1.txt"});
            row(denies, "Edit([Mm]akefile)", "Edit", {"Makefile", "makefile"}, {"Rakefile"});
            row(denies, "Edit({src,lib/{a,b}}/**)", "Edit", {"src/x", "lib/b/x"}, {"lib/c/x"});
            row(denies, "Edit(app/[id]/**)", "Edit", {"app/[id]/page.tsx"}, {"app/x/page.tsx"});
            row(denies, "Edit(a\\[1\\].txt)", "Edit", {"a[1].txt"}, {"a1.txt"});
            row(denies, "Edit", "Write", {"a"}, {});
            row(denies, "MultiEdit(src/**)", "Edit", {"src/a"}, {"a"});
            row(denies, "NotebookEdit", "Write", {"a/b.ipynb"}, {"a/b.py"});
            row(denies, "NotebookEdit(nb/**)", "Edit", {"nb/b.ipynb"}, {"nb/b.py", "b.ipynb"});
            row(denies, "mcp__docs", "mcp__docs__find", {"x"}, {});
            row(denies, "mcp__docs", "mcp__docs2__find", {}, {"x"});
            row(denies, "mcp__docs__*", "mcp__docs__find", {"x"}, {});
            row(denies, "WebFetch(domain:a.test)", "WebFetch", {"https://A.test./x"},
                {"https://a.test.b/", "https://a.test@b/"});
        }
        row(true, "Read(*.{pem,key})", "Read", {"a.pem", "x/y/b.key"}, {"a.pub"});
        row(true, "Read(/secrets)", "Grep", {"secrets/a"}, {"a/secrets"});
        row(true, "Glob(private/**)", "List", {"private"}, {"public"});
        row(true, "LS", "List", {"."}, {});
        row(true, "Edit(/tmp/**)", "Edit", {"/tmp/a", "tmp/a"}, {});
        row(false, "Edit(/tmp/**)", "Edit", {"/tmp/a"}, {"tmp/a"});
        row(false, "Edit(app/[id]/*)", "Edit", {}, {"app/i/x"});
        row(false, "Edit(app/[[...slug]]/[post-id].tsx)", "Edit", {"app/[[...slug]]/[post-id].tsx"},
            {"app/s]/p.tsx", "app/[[...slug]]/p.tsx"});
        row(false, "Edit({..,a}/**)", "Edit", {"a/x"}, {"../x"});
        row(false, "Edit(/tmp/?)", "Edit", {"/tmp/?"}, {"/tmp/a"});
        row(false, "Edit(./*)", "Edit", {"a"}, {"a/b"});
        row(false, "Write(src/**)", "Edit", {}, {"src/a"});
    }

    void otherAgentsSpellings()
    {
        QFETCH(bool, denies);
        QFETCH(QString, rule);
        QFETCH(QString, tool);
        QFETCH(QStringList, matched);
        QFETCH(QStringList, unmatched);
        Judge judge;
        judge.sandbox.workspace = judge.folder.path("my [own] {a,b}*");
        judge.configure("{\"mcpServers\": {\"docs\": {\"command\": \"x\"}}}");
        (denies ? judge.settings.deny : judge.settings.allow) << rule;
        for (const QString &subject : matched + unmatched) {
            const bool isOutside = tool.startsWith("mcp__") || tool == "WebFetch";
            const Verdict verdict = tool == "Bash" ? judge.bash(subject)
                                    : isOutside    ? judge.other(tool, Effect::Outside, subject)
                                                   : judge.file(tool, subject);
            QVERIFY2((verdict.by == "rule " + rule) == matched.contains(subject), qPrintable(subject));
        }
    }

    void suggestedPathsMatchWhatTheyShow()
    {
        const QList<QStringList> rows{{"app/[id]/a", "Write(app/[id]/**)", "app/i/a"},
                                      {"v[12]/a", "Write(v\\[12\\]/**)", "v1/a"},
                                      {"{a,b}/c", "Write(\\{a,b\\}/**)", "a/c"},
                                      {"why?/a", "Write(why\\?/**)", "whys/a"},
                                      {"/tmp/x/a", "Write(/tmp/x/**)", "tmp/x/a"},
                                      {"/nowhere/a", "Write(//nowhere/**)", "nowhere/a"}};
        for (const QStringList &row : rows) {
            Judge judge;
            judge.settings.allow = judge.file("Write", row[0]).rules;
            QCOMPARE(judge.settings.allow, QStringList{row[1]});
            QCOMPARE(wordFor(judge.file("Write", row[0])), "allow");
            QCOMPARE(wordFor(judge.file("Write", row[2])), "ask");
        }
    }

    void theSandboxHidesWhatIsDeniedAndSparesTheSystem()
    {
        Judge judge;
        judge.folder.write("re[a]l/a", "");
        QVERIFY(QFile::link("re[a]l", judge.folder.path("link")));
        judge.sandbox.workspace = judge.folder.path("link");
        judge.sandbox.mounts = {{"/srv/data"}};
        judge.settings.deny = {"Read(*.{pem,key})", "Read(lib)",          "Read(/bin/**)", "Read(//**/*.so)",
                               "Read(//usr/**)",    "Read(//etc/shadow)", "Read",          "Edit(src/**)"};
        const QStringList patterns = unreadablePatterns(rulesOf(judge.settings, judge.config), judge.sandbox);
        for (const QString &path :
             QStringList{judge.folder.path("link/a/b.pem"), judge.folder.path("re[a]l/b.key"),
                         judge.folder.path("link/bin/x"), judge.folder.path("re[a]l/a/x.so"),
                         "/srv/data/x/lib/y", "/srv/data/x.so", "/etc/shadow"})
            QVERIFY2(covers(patterns, path), qPrintable(path));
        for (const QString &path :
             QStringList{"/etc/ssl/a.pem", "/usr/lib/libc.so", "/bin/sh", judge.folder.path("link/src/a"),
                         judge.folder.path("real/b.key")})
            QVERIFY2(!covers(patterns, path), qPrintable(path));
    }

    void onlyARuleThatSinglesFilesOutReveals()
    {
        Judge judge;
        judge.settings.allow = {"Read",       "Read(*)",    "Read(./**)",
                                "Read(//**)", "Read(.env)", "Edit(.env.local)"};
        const QStringList patterns = revealedPatterns(rulesOf(judge.settings, judge.config), judge.sandbox);
        QVERIFY(covers(patterns, judge.folder.path(".env")));
        QVERIFY(covers(patterns, judge.folder.path("web/.env")));
        QVERIFY(!covers(patterns, judge.folder.path(".env.local")));
    }

    void aDeniedDomainIsDeniedToCommands()
    {
        Judge judge;
        judge.settings.deny = {"WebFetch(domain:*.a.test)"};
        QCOMPARE(denialOfHost(rulesOf(judge.settings, judge.config), "x.a.test").value_or(Verdict()).by,
                 "rule WebFetch(domain:*.a.test)");
        QVERIFY(!denialOfHost(rulesOf(judge.settings, judge.config), "xa.test"));
    }

    void rulesThatCanMatchNothingAreNamed()
    {
        Judge judge;
        judge.configure("{\"mcpServers\": {\"docs\": {\"command\": \"x\"}}, \"customTools\": {\"Now\": "
                        "{\"description\": \"x\", \"command\": [\"date\"]}}}");
        judge.settings.workspace = judge.folder.path();
        judge.settings.mounts = {{"/srv/data"}};
        judge.settings.deny = {"Bash(rm:*)",
                               "mcp__docs",
                               "mcp__docs__x",
                               "mcp__*",
                               "*",
                               "Glob",
                               "Now",
                               "Read(.env)",
                               "Edit(/src/x)",
                               "Read(//srv)",
                               "Read(//etc/hosts)",
                               "WebFetch(domain:a.test)",
                               "Process(stop)",
                               "Skill(x)"};
        QCOMPARE(idleRules(judge.settings, judge.config), QStringList());
        const QList<QStringList> rows{{"Wirte", "Did you mean"},
                                      {"Net*", "names no tool"},
                                      {"mcp__doc", "names no server"},
                                      {"mcp__wiki__*", "names no server"},
                                      {"Now(x)", "no input of Now"},
                                      {"Process(rm *)", "no input of Process"},
                                      {"Read(//srv/other/**)", "outside all that the sandbox sees"},
                                      {"Read(../x)", "outside all that the sandbox sees"},
                                      {"Read(!.env.example)", "no exception"}};
        for (const QStringList &row : rows) {
            judge.settings.deny = {row[0]};
            QVERIFY_CONTAINS(idleRules(judge.settings, judge.config).join('\n'), row[1]);
        }
        judge.settings.deny = {"mcp__docs__fnd", "mcp__docs__find", "mcp__docs", "mcp__docs__find(x)"};
        const QStringList sentences = idleMcpRules(judge.settings, judge.config, {Tool{"mcp__docs__find"}});
        QCOMPARE(sentences.size(), 2);
        QVERIFY_CONTAINS(sentences[0], "mcp__docs__fnd names no tool of that server");
        QVERIFY_CONTAINS(sentences[1], "no input of mcp__docs__find");
    }

    void malformedRulesAreRefused()
    {
        for (const QString rule :
             {"", "Bash(", "Bash()", "(x)", "git status", "Bash(a && b)", "Bash(a > b)", "Bash('a)"})
            QVERIFY2(!checkRule(rule), qPrintable(rule));
    }

    void findsEveryCommandThatBashRuns()
    {
        QRandomGenerator random(5);
        for (int round = 0; round < 60; ++round) {
            const QString script = randomScript(random, 3);
            QProcess bash;
            bash.start(
                "/bin/bash",
                {"-c", "PATH=/nowhere; exec 3>&1; command_not_found_handle() { echo $1 >&3; }\n" + script});
            waitUntil([&] { return bash.state() == QProcess::NotRunning; });
            const ShellParts parts = splitShell(script);
            QVERIFY2(parts.complete, qPrintable(script));
            QStringList found;
            for (const ShellCommand &command : parts.commands)
                found << command.value(command.first().assigns ? 1 : 0).text;
            const QStringList ran = QString(bash.readAllStandardOutput()).split('\n', Qt::SkipEmptyParts);
            QVERIFY2(!ran.isEmpty(), qPrintable(script));
            for (const QString &name : ran)
                QVERIFY2(found.contains(name), qPrintable(name + " in " + script));
        }
    }

    void takesAnyText()
    {
        const QStringList pieces =
            QString("$( ) ` ' \" \\ \n ; ;; & | < > << ${ } (( $' # a= ( E case in esac for env sh -c "
                    "eval [[ * -x cd")
                .split(' ')
            << " " << " " << " ";
        QRandomGenerator random(9);
        Judge judge;
        judge.settings.deny = {"Bash(never *)", "Write(never/**)"};
        for (int round = 0; round < 5000; ++round) {
            QString text;
            for (int count = random.bounded(14); count > 0; --count)
                text += pieces[random.bounded(pieces.size())];
            QCOMPARE(wordFor(judge.bash(text)), "ask");
            QCOMPARE(wordFor(judge.bash("never\n" + text)), "deny");
        }
        QVERIFY(!unwrapShell(QString("env -a ").repeated(20'000)).complete);
    }
};

QTEST_GUILESS_MAIN(PolicyTest)
#include "PolicyTest.moc"
