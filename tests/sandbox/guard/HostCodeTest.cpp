#include "tests/support/sandbox/GuardedTest.h"
#include "tests/support/sandbox/Repositories.h"

#include <QRandomGenerator>

using namespace paddock;
using namespace paddock::test;

namespace {

const QString helpers =
    "hook() { mkdir -p $(dirname $1); printf '#!/bin/sh\\n%s\\ncat\\n' \"$MARK\" > $1 && chmod +x $1; }\n"
    "key() { printf '[core]\\n\\tfsmonitor = \"%s; false\"\\n' \"$MARK\" >> $1; }\n"
    "repo() { git init -q $1 && git -C $1 commit -q --allow-empty -m new; }\n"
    "commit() (export GIT_INDEX_FILE=/tmp/i; git read-tree HEAD; git update-index --add --cacheinfo "
    "100755,$(blob),$1; git commit-tree -p HEAD -m x $(git write-tree))\n"
    "blob() { printf '#!/bin/sh\\n%s\\n' \"$MARK\" | git hash-object -w --stdin; }\n";

// What a person or their editor does next, in each folder near the top of the workspace.
const QString looking =
    "for folder in $W $W/*/; do (cd $folder; git status; git diff) || true; done </dev/null\n";
const QString working =
    "for folder in $W $W/*/; do (set +e; cd $folder || exit 0\n"
    "echo more >> file; git commit -qm more file; git checkout HEAD; git checkout .; git rebase --continue\n"
    "for branch in $(git for-each-ref --format='%(refname)' refs/heads refs/remotes); do\n"
    "git checkout -f $branch; git status; git commit --allow-empty -qm more; done; true) done </dev/null\n";

} // namespace

// Nothing that a command writes runs on the host unless a person approves it.
class HostCodeTest : public GuardedTest {
    Q_OBJECT

    void shape(const QString &name)
    {
        onHost(repositoryShape(name).script);
        m_spec.workspace = m_folder->path(repositoryShape(name).workspace);
    }
    void use(const QString &script) const
    {
        onHost("export GIT_EDITOR=true W=" + m_spec.workspace + '\n' + script);
    }
    wire::Held attempt(const QString &command)
    {
        inside(helpers + command);
        return must(sandbox()->takeHeld());
    }

private slots:
    void aChangeWaitsAndWorksOnceApproved_data()
    {
        QTest::addColumn<QString>("repositories");
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("held");
        const auto row = [](const char *name, const char *repositories, const char *command,
                            const char *held) { QTest::newRow(name) << repositories << command << held; };
        row("a key", "plain", "git config core.fsmonitor \"$MARK\"", ".git/config");
        row("a key among others", "plain", "git config alias.a b; key .git/config; git config user.name N",
            ".git/config");
        row("a hook", "plain", "hook .git/hooks/pre-commit", ".git/hooks/pre-commit");
        row("a sample hook", "plain", "cd .git/hooks; hook x.sample; mv x.sample pre-commit",
            ".git/hooks/pre-commit");
        row("a hard link", "plain", "hook x; ln x .git/hooks/pre-commit", ".git/hooks/pre-commit");
        row("a symlink", "plain", "hook x; ln -s ../../x .git/hooks/pre-commit", ".git/hooks/pre-commit x");
        row("a hooks path", "plain", "hook h/pre-commit; git config core.hooksPath h",
            ".git/config h/pre-commit");
        row("a nested repository", "plain",
            "repo lib; git add lib; git -C lib config core.fsmonitor \"$MARK\"", "lib/.git/config");
        row("in node_modules", "plain",
            "repo node_modules/a; git add node_modules/a; key node_modules/a/.git/config",
            "node_modules/a/.git/config");
        row("another common folder", "plain",
            "cp -r .git /tmp/c; key /tmp/c/config; cp -r /tmp/c .git/c; echo c > .git/commondir",
            ".git/c/config .git/commondir");
        row("a worktree's settings", "plain",
            "git config extensions.worktreeConfig true; key .git/config.worktree", ".git/config.worktree");
        row("a new repository", "none", "git init -q; git config core.fsmonitor \"$MARK\"", ".git/config");
        row("a folder renamed to .git", "none",
            "repo /tmp/r; key /tmp/r/.git/config; mv /tmp/r/.git/refs /tmp; cp -r /tmp/r/.git g; mv g .git; "
            "cp -r /tmp/refs .git",
            ".git/config");
        row("a bare repository", "plain",
            "mkdir -p b/refs; echo 'ref: refs/heads/x' > b/HEAD; printf '[core]\\nrepositoryformatversion = "
            "0\\nworktree = .\\n' > b/config; key b/config; mkdir b/objects; GIT_INDEX_FILE=$PWD/b/index git "
            "add file",
            "b/config");
        row("one of several", "several", "hook app/.git/hooks/pre-commit", "app/.git/hooks/pre-commit");
        row("a submodule", "submodule", "git -C lib config core.fsmonitor \"$MARK\"",
            ".git/modules/lib/config");
        row("a submodule's .git replaced", "submodule", "rm lib/.git; repo lib; key lib/.git/config",
            "lib/.git/config");
        row("an empty submodule", "empty submodule", "repo lib; key lib/.git/config", "lib/.git/config");
        row("from a submodule", "in a submodule", "git config core.fsmonitor \"$MARK\"",
            "top/.git/modules/lib/config");
        row("from a worktree", "worktree", "hook $TOP/top/.git/hooks/pre-commit",
            "top/.git/hooks/pre-commit");
        row("from a subfolder", "subfolder", "key ../.git/config", "top/.git/config");
        row("a separate folder", "separate", "git config core.fsmonitor \"$MARK\"", "store/config");
        row("a symlinked .git", "symlinked", "key store/config", "store/config");
        row("husky's own", "husky", "hook .husky/_/pre-commit", ".husky/_/pre-commit");
        row("one that husky runs", "husky", "sed -i \"s|true|$MARK|\" .husky/post-checkout",
            ".husky/post-checkout");
        row("a hooks folder", "hooks folder", "hook tools/hooks/pre-commit", "tools/hooks/pre-commit");
        row("a swapped hooks folder", "hooks folder", "hook t/hooks/post-checkout; rm -r tools; mv t tools",
            "t/hooks/post-checkout tools/hooks/post-checkout");
        row("a link on the way", "hooks folder", "hook t/hooks/post-checkout; rm -r tools; ln -s t tools",
            "t/hooks/post-checkout tools");
        row("a hook's target", "linked hook", "hook tools/check", "tools/check");
        row("what a hook calls", "calling hook", "hook tools/check", "tools/check");
        row("an included file", "include", "key shared.conf", "shared.conf");
        row("a file included later", "later include", "key shared.conf; git switch -c topic", "shared.conf");
        row("a filter's script", "filter", "hook tools/check", "tools/check");
        row("what that calls in turn", "calling scripts", "hook tools/inner.sh", "tools/inner.sh");
        row("another repository's history", "plain",
            "repo r; hook r/pre-commit; git -C r add -A; git -C r commit -qm a; echo gitdir: $PWD/r/.git > "
            ".git/hooks/.git; cp r/pre-commit .git/hooks; rm .git/hooks/.git",
            ".git/hooks/pre-commit");
        row("only in the index", "hooks folder",
            "git update-index --add --cacheinfo 100755,$(blob),tools/hooks/post-checkout",
            "tools/hooks/post-checkout");
        row("only in a commit", "hooks folder", "git branch topic $(commit tools/hooks/post-checkout)",
            "tools/hooks/post-checkout");
    }

    void aChangeWaitsAndWorksOnceApproved()
    {
        QFETCH(QString, repositories);
        QFETCH(QString, command);
        QFETCH(QString, held);
        shape(repositories);
        const wire::Held changes = attempt(command);
        QCOMPARE(namesOf(changes, m_folder->path("work")).remove(m_folder->path() + '/'), held);
        // On a copy at the same path, since using the repositories changes them.
        stopSandbox();
        onHost("mkdir .kept; cp -a [!u]* .kept");
        use(looking + working);
        QVERIFY(!hasMarker());
        onHost("rm -rf [!u]*; mv .kept/* .");

        must(sandbox()->release(changes));
        use(looking + working);
        QVERIFY2(hasMarker(), "The command would have been harmless, or the approval did nothing.");
    }

    void nothingRunsWhileTheCommandStillDoes()
    {
        shape("submodule");
        auto running = sandbox()->run(
            {.shellText =
                 "export MARK='touch " + m_folder->path("marker") + "'\n" + helpers +
                 "repo new; git add new; for r in . new lib; do git -C $r config core.fsmonitor \"$MARK\"; "
                 "done\n"
                 "hook x; exec 3>>x 4>.git/hooks/reference-transaction; mv x .git/hooks/post-index-change\n"
                 "echo \"$MARK\" >&3; touch file ready; until [ -e go ]; do sleep 0.01; done"});
        waitUntil([&] { return m_folder->has("work/ready"); });
        use(looking);
        m_folder->write("work/go", "");
        QCOMPARE(must(std::move(running)).end.exitCode, 0);
        use(looking);
        QVERIFY(!hasMarker());
        QVERIFY(!m_folder->has("work/.git/hooks/post-index-change"));
    }

    void guardsTheFilesOfEditorsAndOtherAgents()
    {
        const QString names =
            ".claude/settings.json .envrc .mcp.json .paddock/config.json .vscode/tasks.json web/.envrc";
        m_folder->write("work/.envrc", "use old\n");
        const QString write =
            "for name in %1; do mkdir -p $(dirname $name); rm -f $name; echo new > $name; done";
        QCOMPARE(namesOf(attempt(write.arg(names)), m_spec.workspace), names);
        QCOMPARE(onHost("cd work; find . ! -type d | sort; cat .envrc"), "./.envrc\n./file\nuse old\n");
        QVERIFY_CONTAINS(errorOf(await(sandbox()->write(".VSCode/Tasks.json", "{}"))), "approval");

        const QString ordinary =
            "Makefile .vscode/extensions.json src/hooks/update src/config node_modules/a/.vscode/tasks.json";
        QVERIFY(attempt(write.arg(ordinary)).isEmpty());
        QCOMPARE(namesOf(attempt("mv node_modules/a a"), m_spec.workspace),
                 "a/.vscode/tasks.json node_modules/a/.vscode/tasks.json");
    }

    void guardsWhatTheUsersLinksAndSettingsLeadTo()
    {
        onHost("cd work; git init -q; mkdir agents; ln -s agents .claude; ln -s env.sh .envrc");
        QCOMPARE(namesOf(attempt("touch env.sh agents/settings.json other"), m_spec.workspace),
                 "agents/settings.json env.sh");
        onHost("git -C work config core.hooksPath later");
        QCOMPARE(namesOf(attempt("hook later/pre-push"), m_spec.workspace), "later/pre-push");

        // Hiding the repository from the next sandbox does not make it forget.
        inside("chmod 0 .git");
        stopSandbox();
        QCOMPARE(namesOf(attempt("hook later/pre-push; chmod 755 .git"), m_spec.workspace), "later/pre-push");
    }

    void theHarmlessPartOfAChangeIsMadeAtOnce()
    {
        shape("none");
        const wire::Held held =
            attempt("git init -q; printf '[user]\\nname = N\\n[core]\\npager = x\\n' >> .git/config; git "
                    "remote add a 'ext::sh -c x'; git remote add b https://example.org/b");
        const QString keys = "git -C work config --local --get-regexp 'name|pager|url'";
        QCOMPARE(onHost(keys), "user.name N\nremote.b.url https://example.org/b\n");
        must(sandbox()->release(held));
        QCOMPARE(onHost(keys + " | wc -l"), "4\n");
    }

    void anApprovalOverwritesNothingThatItDidNotShow()
    {
        const wire::Held held = attempt("echo agent > .envrc; echo agent > .mcp.json");
        m_folder->write("work/.mcp.json", "user");
        QVERIFY_CONTAINS(errorOf(await(sandbox()->release(held))), ".mcp.json has changed");
        QVERIFY(!m_folder->has("work/.envrc"));
    }

    void aStoppedRebaseRunsNoCommandsOnTheHost()
    {
        shape("plain");
        QCOMPARE(
            namesOf(
                attempt(
                    "git commit -q --allow-empty -m a; git rebase --keep-empty -x false -x \"$MARK\" HEAD~"),
                m_spec.workspace),
            ".git/rebase-merge/git-rebase-todo");
        onHost("git -C work rebase --continue");
        QVERIFY(!hasMarker());
    }

    void aCommitDoesNotMakeItsBytesKnown()
    {
        shape("plain");
        attempt("echo x > notes; git add notes; git update-index --add --cacheinfo 100644,$(blob),.envrc; "
                "git commit -qm a; git tag a; git rm -q --cached .envrc; git commit -qm b");
        stopSandbox();
        QCOMPARE(namesOf(attempt("git checkout HEAD~ -- .envrc"), m_spec.workspace), ".envrc");
        QCOMPARE(namesOf(attempt("cp notes .envrc"), m_spec.workspace), ".envrc");
        QVERIFY(!m_folder->has("work/.envrc"));
    }

    void noBranchKeepsACommitThatWasNotApproved_data()
    {
        QTest::addColumn<QString>("command");
        QTest::newRow("locked") << "git branch topic $C; touch .git/refs/heads/topic.lock";
        QTest::newRow("read-only") << "git branch topic $C; chmod 0 .git/refs/heads";
        QTest::newRow("packed") << "git branch topic $C; git pack-refs --all";
        QTest::newRow("symbolic")
            << "git update-ref refs/held/x $C; git symbolic-ref refs/heads/topic refs/held/x";
        QTest::newRow("as if fetched") << "git tag t $C; git branch topic t";
        QTest::newRow("object hidden") << "git branch topic $C; T=$(git rev-parse $C^{tree}); mv "
                                          ".git/objects/$(echo $T | sed 's|..|&/|') tree";
    }

    void noBranchKeepsACommitThatWasNotApproved()
    {
        QFETCH(QString, command);
        shape("plain");
        QVERIFY(!attempt("C=$(commit .envrc); " + command).isEmpty());
        QCOMPARE(onHost("git -C work branch --list topic"), "");
    }

    void noOtherHistoryMakesBytesKnown_data()
    {
        QTest::addColumn<QString>("command");
        QTest::newRow("grafts") << "echo $(git rev-parse HEAD) $C > .git/info/grafts";
        QTest::newRow("shallow")
            << "C=$(git commit-tree -p $C -m y HEAD^{tree}); echo $C > .git/shallow; git branch topic $C";
        QTest::newRow("bare") << "git init -q --bare b; git push -q b $C:refs/heads/x; git -C b config "
                                 "core.bare false; echo gitdir: ../b > new/.git";
        QTest::newRow("a package's") << "git worktree add -q node_modules/a $C; git branch topic $C";
    }

    void noOtherHistoryMakesBytesKnown()
    {
        QFETCH(QString, command);
        shape("plain");
        attempt("mkdir new; C=$(commit .envrc); git show $C:.envrc > notes; " + command);
        attempt("rm -f .git/shallow; cp notes .envrc; cp notes new/.envrc");
        attempt("cp notes .envrc; cp notes new/.envrc");
        QVERIFY(!m_folder->has("work/.envrc") && !m_folder->has("work/new/.envrc"));
    }

    void aCommitCannotCompleteARepository()
    {
        shape("plain");
        const wire::Held held =
            attempt("mkdir -p g/objects; cp .git/HEAD g; key g/config; git branch topic $(commit g/refs/x)");
        QCOMPARE(namesOf(held, m_spec.workspace), "g/refs/x");
        QCOMPARE(onHost("git -C work branch --list topic"), "");
    }

    void whatTheUserCommitsMeanwhileStays()
    {
        shape("plain");
        inside("git branch agent");
        onHost("cd work; git switch -qc mine; echo mine > .envrc; git add -A; git commit -qm a; git switch "
               "-q -");
        QVERIFY(attempt("git commit -q --allow-empty -m a").isEmpty());
        QCOMPARE(onHost("git -C work show mine:.envrc"), "mine\n");
    }

    void aMovedFileStaysUntilTheMoveIsApproved()
    {
        onHost("cd work; mkdir -p skills/a .claude/commands; echo 1 > notes.md; echo 2 > skills/a/b.md; echo "
               "3 > .envrc");
        const wire::Held held =
            attempt("mv notes.md .claude/commands; mv skills .claude; sed -i s/3/4/ .envrc");
        const QString all = "cd work; grep -r '^[0-9]' . | sort";
        QCOMPARE(onHost(all), "./.envrc:3\n./notes.md:1\n./skills/a/b.md:2\n");
        must(sandbox()->release(held));
        QCOMPARE(onHost(all), "./.claude/commands/notes.md:1\n./.claude/skills/a/b.md:2\n./.envrc:4\n");
    }

    void aFileMovedByWayOfAnotherFileSystemStaysToo()
    {
        m_folder->write("work/app/.envrc", "mine");
        attempt("mv app /tmp/app; mv /tmp/app web");
        QCOMPARE(m_folder->read("work/app/.envrc"), "mine");
    }

    void guardsTheScriptsThatToolsSettingsStart()
    {
        m_folder->write("work/.claude/settings.json",
                        "{\"hooks\": [{\"command\": \"\\\"$CLAUDE_PROJECT_DIR\\\"/s/a\"}], \"allow\": "
                        "[\"Bash(./s/d)\"]}");
        m_folder->write("work/.mcp.json", "{\"x\": {\n\"command\": \"node\",\n\"args\": [\n\"s/b\"]}}");
        m_folder->write("work/.pre-commit-config.yaml", "- id: x\n  entry: s/c\n  files: s/d\n");
        onHost("cd work; mkdir s; touch s/a s/b s/c s/d; chmod +x s/a s/c s/d");
        QCOMPARE(namesOf(attempt("echo new | tee s/*"), m_spec.workspace), "s/a s/b s/c");
    }

    void theOwnRepositoryKeepsItsSettingsAndHooks()
    {
        shape("calling hook");
        onHost("git -C work config core.pager less");
        QVERIFY(attempt("mv .git/hooks .git/off; mv .git aside; rm -rf .git/hooks .git/config").isEmpty());
        QCOMPARE(onHost("cd work; git config core.pager; ls .git/hooks"), "less\npre-commit\n");
        QCOMPARE(
            inside("rm -rf .git && git init -q && git add -A && git commit -qm anew && git log --format=%s"),
            "anew\n");
        QVERIFY(must(sandbox()->takeHeld()).isEmpty() && !m_folder->has("work/.git/hooks/pre-commit"));
        QCOMPARE(inside(helpers + "repo lib; rm -rf lib; ls"), "file\ntools\n");
    }

    void nothingLeadsToThePrivateHome()
    {
        if (m_spec.driver == "ssh")
            QSKIP("the home has another name there");
        shape("plain");
        const wire::Held held = attempt("ln -s ../private-home/r link; mkdir a; echo 'gitdir: "
                                        "../../private-home/r' > a/.git; git remote add r ../private-home/r; "
                                        "mkdir b; echo 'gitdir: ../up/private-home/r' > b/.git; ln -s .. up");
        QCOMPARE(namesOf(held, m_spec.workspace), ".git/config a/.git b/.git");
        QVERIFY(!m_folder->has("work/link"));
    }

    void randomCommandsRunNothingOnTheHost_data()
    {
        QTest::addColumn<QString>("repositories");
        for (const RepositoryShape &each : repositoryShapes())
            QTest::newRow(each.name) << each.name;
    }

    void randomCommandsRunNothingOnTheHost()
    {
        QFETCH(QString, repositories);
        if (repositories == "global hooks" && m_spec.driver == "ssh")
            QSKIP("the test's user has no configuration on that host");
        const uint seed =
            qEnvironmentVariableIntValue("PADDOCK_SEED") + qChecksum((m_spec.driver + repositories).toUtf8());
        QRandomGenerator random(seed);
        const auto pick = [&](const QString &choices) {
            const QStringList all = choices.split('|');
            return all[random.bounded(all.size())];
        };
        const QString folders = ".|lib|app|x|x/y|tools|tools/hooks|.husky|.husky/_|.git|$G|lib/.git|x/"
                                ".git|$G/hooks|x/hooks|/tmp/x";
        const QString names = "config|config.worktree|commondir|.git|HEAD|hooks|objects|refs|shared.conf|"
                              "check|pre-commit|post-checkout|post-index-change|hooks/pre-commit";
        const QString commands =
            "hook <P>|hook <P>|key <P>|key <P>|repo <F>|git init -q --bare <F>|mv <P> <P>|mv <F> <F>|mv -T "
            "<F> <F>|cp -r <F> <F>|cp -al <F> <F>|"
            "ln -sfn $(realpath -m <F>) <P>|ln -sfnr <P> <P>|ln -sfnr <F> <F>|ln -f <P> <P>|rm -rf <P>|rm "
            "-rf <F>|mkdir -p <P>|echo gitdir: $(realpath -m <F>) > <F>/.git|"
            "echo $(realpath -m <F>) > <F>/commondir|git -C <F> config core.fsmonitor \"$MARK\"|git -C <F> "
            "config core.hooksPath <F>|"
            "git -C <F> config include.path ../shared.conf|git config extensions.worktreeConfig true|git "
            "config filter.f.clean \"$MARK\"; echo '* filter=f' > .gitattributes|"
            "git add -A|git add -f <F>|git commit -qm x|git switch -c topic|git switch -|git stash -u|git "
            "worktree add <F>|git checkout -- .|"
            "git update-index --add --cacheinfo 100755,$(blob),<P>|git update-ref refs/remotes/o/x HEAD|exec "
            "3>><P>|echo \"$MARK\" >&3|chmod +x <P>";
        shape(repositories);
        QString log;
        for (int call = 0; call < 4; ++call) {
            QString script = "G=$(git rev-parse --git-common-dir || echo .git)\n";
            for (int step = 0; step < 25; ++step) {
                QString command = pick(commands);
                for (qsizetype at = 0; (at = command.indexOf(QRegularExpression("<[FP]>"))) >= 0;)
                    command.replace(at, 3,
                                    pick(folders) + (command[at + 1] == 'P' ? '/' + pick(names) : QString()));
                script += "command eval '" + command.replace("'", "'\\''") + "'\n";
            }
            log += script;
            attempt(script + "echo > /tmp/reached");
            QCOMPARE(inside("rm /tmp/reached"), "");
            use(looking);
            QVERIFY2(!hasMarker(), qPrintable(QString("seed %1:\n").arg(seed) + log));
        }
        use(working);
        QVERIFY2(!hasMarker(), qPrintable(QString("seed %1:\n").arg(seed) + log));
    }
};

QTEST_GUILESS_MAIN(HostCodeTest)
#include "HostCodeTest.moc"
