#include "tests/support/sandbox/GuardedTest.h"
#include "tests/support/sandbox/Repositories.h"

using namespace paddock;
using namespace paddock::test;

namespace {

const QString fixedTime =
    "export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000' GIT_EDITOR=true\n";

// Its branches differ in files that the sandbox guards.
const QString upstream =
    "git init -q seed; cd seed; mkdir .paddock .vscode .husky; for branch in main topic; do git checkout -qB "
    "$branch; "
    "for round in 1 2; do for name in .paddock/config.json .vscode/settings.json .husky/pre-push .envrc "
    "$branch; do "
    "echo $branch $round > $name; done; git add -A; git commit -qm \"$branch $round\"; done; done; git "
    "checkout -q main; cd ..\n"
    "git clone -q --bare seed remotes/origin.git; git clone -q --bare seed remotes/fork.git; git init -q "
    "remotes/lib; "
    "git -C remotes/lib commit -q --allow-empty -m lib; rm -rf work; git clone -q remotes/origin.git work\n";

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long lines are cut in two
const QStringList day{
    "git switch topic; git status -sb; cat .envrc",
    "git switch -c feature main; echo 1 > a; git add a; git commit -m a; git push -u origin feature",
    "git branch -m feature renamed; git branch -vv",
    "git remote add fork $TOP/remotes/fork.git; git fetch fork; git remote rename fork other; git remote -v",
    "git remote set-url other ../remotes/fork.git; git push other renamed; git branch -u other/renamed",
    "git switch topic; echo 2 > b; git add b; git commit -m b; git switch main; git cherry-pick main..topic; "
    "git status -s",
    "git reset --hard origin/main; git switch renamed; git rebase -Xtheirs -x 'test -e a' topic; git log "
    "--oneline",
    "echo 3 >> a; echo new > c; git stash -u; git stash list; git switch main; git switch -; git stash pop; "
    "git commit -qam c",
    "git switch main; echo other > a; git add a; git commit -m other; git merge renamed; git status -s",
    "echo merged > a; git commit -am merged; git tag -a v1 -m v1; git push --tags origin main; git pull "
    "--rebase",
    "git mv .vscode/settings.json moved.json; git commit -m moved; git revert HEAD; git status -s",
    "git -c protocol.file.allow=always submodule add ../lib lib; git commit -m lib; git submodule status",
    "git -C lib commit --allow-empty -m in; git mv lib lib2; git commit -am lib2; git submodule deinit -f "
    "lib2; git submodule update --init",
    "git worktree add trees/w topic; git -C trees/w commit --allow-empty -m w; git -C trees/w status -sb; "
    "git worktree list; git worktree remove trees/w",
    "git config user.name Other; git config pull.rebase true; git commit --amend --reset-author -m again; "
    "git log -1",
    "git bisect start main main~4; git bisect run test -e a; git bisect reset",
    "git sparse-checkout set --no-cone /a; ls -A; git sparse-checkout disable; git clean -fdx",
    "git branch -D topic; git remote remove other; git gc -q; git fsck --no-dangling; git status -sb"};
// NOLINTEND(bugprone-suspicious-missing-comma)

const QString state =
    "git for-each-ref; git status -s; git config --local --list; git ls-files -s; git stash list; git reflog";

} // namespace

// Git gives the same results in the sandbox as outside it, and asks nothing.
class GitInsideTest : public GuardedTest {
    Q_OBJECT

    QString quietlyInside(const QString &command)
    {
        const QString output = inside(command);
        return output + namesOf(must(sandbox()->takeHeld()), m_spec.workspace);
    }

private slots:
    void aDaysCommandsGiveTheSameResults()
    {
        onHost(fixedTime + upstream + "mkdir start; cp -a work remotes start");
        QStringList expected;
        for (const QString &command : day + QStringList(state))
            expected.append(
                onHost(fixedTime + "export TERM=dumb; cd work; set +e\n" + command + "; echo $?"));
        onHost("rm -rf work remotes; mv start/* .");

        m_spec.mounts = {{m_folder->path("remotes"), true}};
        for (const QString &command : day)
            QCOMPARE(quietlyInside(fixedTime + command + "; echo $?"), expected.takeFirst());
        QCOMPARE(onHost("cd work; " + state + "; echo $?"), expected.takeFirst());
    }

    void commitsReachTheRepositoryHoweverItIsLinked_data()
    {
        QTest::addColumn<QString>("repositories");
        for (const char *name : {"plain", "submodule", "in a submodule", "worktree", "subfolder", "separate",
                                 "symlinked", "husky"})
            QTest::newRow(name) << name;
    }

    void commitsReachTheRepositoryHoweverItIsLinked()
    {
        QFETCH(QString, repositories);
        onHost(repositoryShape(repositories).script);
        m_spec.workspace = m_folder->path(repositoryShape(repositories).workspace);
        QCOMPARE(
            quietlyInside(
                "git switch -qc topic; touch new; git add -A; git commit -qm inside; git branch -m other; "
                "git remote add r ssh://host/r; git gc -q; git status -s"),
            "");
        QCOMPARE(
            onHost("cd " + m_spec.workspace + "; git log -1 --format='%an %s %D'; git status -s; git fsck"),
            "User inside HEAD -> other\n");
    }

    void aSubfolderSeesOnlyTheTrackedRest()
    {
        onHost(QString(repositoryShape("subfolder").script) +
               "; cd top; echo KEY=1 > .env; mkdir notes; echo private | tee notes/a $(seq -f n%g 300) "
               ">/dev/null");
        m_spec.workspace = m_folder->path("top/web");
        QCOMPARE(inside("cat ../file ../.env ../notes/* ../n[0-9]* 2>/dev/null; git add -A; git status -s"),
                 "old\n");
        QVERIFY_CONTAINS(inside("echo x >> ../file"), "Read-only");

        inside("rm -rf ../.git/objects ../.git/config ../.git/HEAD; mv ../.git/objects ../.git/gone");
        QCOMPARE(onHost("git -C top fsck; git -C top log --format=%s"), "first\n");
    }

    void aRepositoryThatIgnoresTheWorkspaceStaysHidden()
    {
        onHost("git init -q top; mkdir top/web; echo web > top/.gitignore");
        m_spec.workspace = m_folder->path("top/web");
        QCOMPARE(inside("ls -A .."), "web\n");
    }

    void theUsersOtherWorktreesAreNotPruned()
    {
        onHost(QString(repositoryShape("plain").script) + "; git -C work worktree add -q ../tree");
        inside("git worktree prune");
        QCOMPARE(inside("git gc -q"), "");
        QCOMPARE(onHost("git -C tree status -sb"), "## tree\n");
    }

    void theUsersUncommittedGuardedFileSurvivesAStash()
    {
        onHost("cd work; git init -q; echo one > .envrc; git add -A; git commit -qm a; echo two > .envrc; "
               "echo mine > .mcp.json");
        QCOMPARE(quietlyInside("git stash -qu; cat .envrc"), "one\n");
        stopSandbox();
        QCOMPARE(quietlyInside("git stash pop -q; git add -A; git commit -qm b; cat .envrc .mcp.json"),
                 "two\nmine\n");
    }

    void mergesOfKnownVersionsAskNothing_data()
    {
        QTest::addColumn<QString>("command");
        QTest::newRow("stash") << "git stash -q; git switch -q topic; git stash pop -q";
        QTest::newRow("autostash") << "git rebase -q --autostash topic";
        QTest::newRow("rebase") << "git commit -qam mine; git rebase -q main topic";
        QTest::newRow("conflict") << "git commit -qam mine; git merge -q other";
    }

    void mergesOfKnownVersionsAskNothing()
    {
        QFETCH(QString, command);
        onHost(fixedTime +
               "cd work; git init -qb main; seq 20 > .envrc; git add -A; git commit -qm a\n"
               "git switch -qc topic; sed -i 1s/1/x/ .envrc; git commit -qam t; git switch -qc other main\n"
               "sed -i s/20/y/ .envrc; git commit -qam o; git switch -q main; sed -i s/20/mine/ .envrc; cp "
               "-a . ../twin");
        command = fixedTime + command + "; cat .envrc; git status -s; git log --oneline";
        QCOMPARE(quietlyInside(command), onHost("cd twin; set +e\n" + command));
    }

    void gitStopsWhereItWouldChangeTheReadOnlyRest()
    {
        onHost(QString(repositoryShape("subfolder").script) +
               "; cd top; git switch -qc topic; echo new > file; git commit -qam t; git switch -q -");
        m_spec.workspace = m_folder->path("top/web");
        QVERIFY_CONTAINS(inside("git switch -q topic || echo failed"), "outside the workspace");
        QCOMPARE(onHost("git -C top status -s; git -C top log --format=%s"), "first\n");
    }

    void theUsersFiltersApply()
    {
        onHost("git config --global filter.up.clean 'tr a-z A-Z'; cd work; git init -q; echo 'file "
               "filter=up' > .gitattributes");
        QCOMPARE(quietlyInside("echo low > file; git add file; git show :file"), "LOW\n");
    }

    void theStockHooksOfLfsAskNothing()
    {
        const QString hook = "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { echo >&2 \"\\nNo "
                             "LFS%1.\\n\"; exit 2; }\ngit lfs pre-push \"$@\"\n";
        m_folder->write("work/stock", hook.arg("").toUtf8());
        m_folder->write("work/other", hook.arg("$(id)").toUtf8());
        QCOMPARE(quietlyInside("git init -q; cp stock .git/hooks/pre-push"), "");
        QCOMPARE(quietlyInside("cp other .git/hooks/pre-push"), ".git/hooks/pre-push");
    }

    void aPulledFileWaitsAndTheBranchStays()
    {
        onHost(upstream +
               "cd seed; echo new > .envrc; git commit -qam new; git push -q ../remotes/origin.git main");
        m_spec.mounts = {{m_folder->path("remotes"), false}};
        QCOMPARE(quietlyInside("git pull -q"), ".envrc");
        QCOMPARE(quietlyInside("git switch -qc next; git log -1 --format=%s; git status -s"),
                 "new\n M .envrc\n");
    }

    void aCloneOfTheWorkspaceMakesItsHistoryNoStranger()
    {
        onHost(upstream);
        QCOMPARE(quietlyInside("git clone -q --bare . copy.git"), "");
        QCOMPARE(quietlyInside("git checkout -q HEAD~; cat .envrc"), "main 1\n");
    }

    void deniedFilesDoNotStopGit()
    {
        onHost(
            "cd work; git init -q; echo A= > .env.example; mkdir cfg; echo A=1 | tee .env.local > cfg/prod; "
            "git add file .env.example; git commit -qm a; ln -s cfg/prod .env.prod; touch .env.example");
        m_spec.unreadable = {m_spec.workspace + "/**/.env.*"};
        QCOMPARE(quietlyInside("echo new > file; git diff --name-only; git stash -q; git stash pop -q; git "
                               "add -A; git commit -qam b; git ls-files"),
                 "file\n.env.example\nfile\n");
        QCOMPARE(inside("cat .env.* cfg/prod 2>/dev/null"), "");
        onHost("echo A=2 > work/.env.example");
        QVERIFY(!inside("git diff").contains("A=2"));
    }

    void personalIgnoreRulesHold()
    {
        onHost(
            QString(repositoryShape("plain").script) +
            "; touch work/.envrc work/new; mkdir -p user/.config/git; echo .envrc > user/.config/git/ignore");
        const TemporaryVariable folder("XDG_CONFIG_HOME", m_folder->path("user/.config"));
        QCOMPARE(quietlyInside("git add -A; git commit -qm a; git ls-files"), "file\nnew\n");
    }

    void theIdentityIsTheOneThatHoldsThereNow()
    {
        const QString commit = "git commit -q --allow-empty -m a; git log -1 --format=%ae";
        onHost("git config --global includeIf.gitdir:$TOP/work/.path work.conf; git config -f user/work.conf "
               "user.email work@example.org\n"
               "git config --global http.extraHeader 'Authorization: token'");
        if (m_spec.driver ==
            "ssh") // that host's user has no settings, so this machine's count, as they were at the start
            onHost("git init -q work");
        QCOMPARE(quietlyInside("git init -q; " + commit), "work@example.org\n");
        QCOMPARE(inside("grep -r token ~; git config http.extraHeader"), "");
        if (m_spec.driver == "ssh")
            return;

        onHost("git config -f user/work.conf user.email later@example.org");
        QCOMPARE(inside(commit), "later@example.org\n");
        onHost("git config --global includeIf.gitdir:$TOP/work/own/.path own.conf; git config -f "
               "user/own.conf user.email own@example.org");
        QCOMPARE(inside("git init -q own; cd own; " + commit + "; cd ..; " + commit),
                 "own@example.org\nlater@example.org\n");
    }
};

QTEST_GUILESS_MAIN(GitInsideTest)
#include "GitInsideTest.moc"
