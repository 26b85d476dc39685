#include "core/undo/Fork.h"
#include "tests/core/undo/UndoRig.h"

#include <QRandomGenerator>

using namespace paddock;
using namespace paddock::test;

namespace {

using Scope = UndoRequest::Scope;

const QString identity = "export GIT_AUTHOR_NAME=A GIT_AUTHOR_EMAIL=a@example.org GIT_COMMITTER_NAME=A "
                         "GIT_COMMITTER_EMAIL=a@example.org; ";
const QString history =
    "git init -qb main; for n in 1 2; do echo $n > a; git add a; git commit -qm $n; done; git branch keep "
    "HEAD~; "
    "git tag -am v v1; echo stashed > a; git stash -q; echo staged > s; git add s; echo mine >> a; ";
const QString gitState =
    "git for-each-ref; git stash list; git status -sb; git ls-files -s; git diff; git fsck --no-dangling";

QString keyOfCall(UndoRig &rig, qsizetype index)
{
    return rig.all<event::ToolResult>().at(index).key;
}

} // namespace

// An undo takes back what the agent did, and nothing else.
class ThreeWayTest : public QObject {
    Q_OBJECT

private slots:
    void theUsersFilesAndLinesStay()
    {
        UndoRig rig;
        rig.onHost("seq 9 > f; echo old | tee a b README.md");
        rig.begin();
        rig.shell({"sed -i 1s/1/agent/ f; rm a", "echo new | tee b c"});
        rig.onHost("sed -i 9s/9/user/ f; echo mine | tee README.md TODO.txt");
        const Restored undone = rig.undo();
        QCOMPARE(pathsOf(undone.changes) + pathsOf(undone.conflicts), "a b c f");
        QCOMPARE(rig.onHost("cat README.md TODO.txt a b; sed -n '1p;9p' f; ls c* 2>/dev/null || true"),
                 "mine\nmine\nold\nold\n1\nuser\n");
        QVERIFY(rig.undo().changes.isEmpty());

        rig.workspace.write("later", "mine");
        must(undoRestore(rig.session(), undone));
        QCOMPARE(rig.onHost("cat c later; head -1 f"), "new\nmineagent\n");
        QCOMPARE(pathsOf(rig.undo().changes), "a b c f");
    }

    void oneCallOrPromptGoesAndLaterOnesStay()
    {
        UndoRig rig;
        rig.onHost("seq 9 > f");
        rig.begin();
        rig.shell({"sed -i 1s/1/a/ f", "sed -i 5s/5/b/ f"});
        const qint64 firstRun = rig.session().state.thread().head;
        rig.shell({"sed -i 9s/9/c/ f"});
        const auto lines = [&] { return rig.onHost("tr -d '\\n' < f"); };
        rig.undo({Scope::Call, rig.all<event::ToolResult>().at(1).call});
        QCOMPARE(lines(), "a2345678c");
        rig.undo({.event = firstRun});
        QCOMPARE(lines(), "12345678c");
        QVERIFY(rig.undo({Scope::Thread}).conflicts.isEmpty());
        QCOMPARE(lines(), "123456789");
        QVERIFY_CONTAINS(errorOf(await(undoChanges(rig.session(), {Scope::Call, "none"}))), "no call");
    }

    void whatARestoreTookBackIsNotUndoneAgain()
    {
        UndoRig rig;
        rig.workspace.write("f", "0\n");
        rig.begin();
        rig.shell({"echo 1 > f"});
        rig.workspace.write("mine", "");
        rig.shell({"echo 2 > f"});
        rig.restoreTo(0);
        QVERIFY(rig.undo({Scope::Thread}).conflicts.isEmpty());
        QCOMPARE(rig.workspace.read("f"), "0\n");
    }

    void aConflictLosesNeitherSide()
    {
        UndoRig rig;
        rig.onHost("echo old > text; printf 'old\\0' > binary; echo old > gone");
        rig.begin();
        rig.shell({"echo agent | tee text gone new; printf 'agent\\0' > binary"});
        rig.onHost("echo user | tee text new; printf 'user\\0' > binary; rm gone");
        QCOMPARE(pathsOf(rig.undo().conflicts), "binary gone new text");
        QCOMPARE(rig.onHost("cat text new gone binary* | tr -d '\\0'"),
                 "<<<<<<< now\nuser\n=======\nold\n>>>>>>> before the change\nuser\nold\nuserold");
    }

    void whatTheUserDoesDuringACallStays_data()
    {
        QTest::addColumn<QString>("agent");
        QTest::addColumn<QString>("user");
        QTest::addColumn<QString>("check");
        QTest::addColumn<QString>("expected");
        const QString saves = "echo mine | tee src/b src/new";
        const QString files = "cat src/*";
        QTest::newRow("other files") << "echo agent > src/a; git branch agent" << saves + "; git branch mine"
                                     << files + "; git branch" << "old\nmine\nmine\n* main\n  mine\n";
        QTest::newRow("a failed rmdir") << "git rm -q src/a" << saves << files << "old\nmine\nmine\n";
        QTest::newRow("a mode") << "chmod +x src/b" << saves << files + "; find src -type f -executable"
                                << "old\nmine\nmine\n";
        QTest::newRow("a new folder")
            << "mkdir -p new/empty; touch new/agent" << "touch new/mine" << "find new" << "new\nnew/mine\n";
        QTest::newRow("a moved folder")
            << "mv src lib" << "touch mine" << "ls . src" << ".:\ngo\nmine\nsrc\n\nsrc:\na\nb\n";
        QTest::newRow("a commit") << "touch src/b; echo agent > src/a; git status"
                                  << "touch u; git add u; git commit -qm u"
                                  << "git status -s" << "?? go\n";
    }

    void whatTheUserDoesDuringACallStays()
    {
        QFETCH(QString, agent);
        QFETCH(QString, user);
        QFETCH(QString, check);
        QFETCH(QString, expected);
        UndoRig rig;
        rig.onHost("mkdir src; echo old | tee src/a src/b; git init -qb main; git add .; git commit -qm a");
        rig.begin();
        QTimer watch;
        watch.callOnTimeout([&] {
            if (!rig.workspace.has("ready"))
                return;
            watch.stop();
            rig.onHost(user + "; touch go");
        });
        watch.start(5);
        rig.shell({agent + "; touch ready; until [ -e go ]; do sleep 0.01; done"});
        QVERIFY_CONTAINS(rig.causes(), "first user call");
        QCOMPARE(pathsOf(rig.undo().conflicts), "");
        QCOMPARE(rig.onHost(check), expected);
    }

    void whatIsOnAnotherBranchCanBeUndoneLater()
    {
        UndoRig rig;
        rig.onHost("echo old > a; git init -qb main; git add .; git commit -qm a; git branch other");
        rig.begin();
        rig.shell({"echo agent > a"});
        rig.onHost("git commit -qam agent; git switch -q other");
        QVERIFY_CONTAINS(rig.undo().warnings.join(' '), "another branch");
        rig.onHost("git switch -q main");
        rig.undo();
        QCOMPARE(rig.workspace.read("a"), "old\n");
    }

    void aCheckoutThatTheUserBuiltOnIsAConflict()
    {
        UndoRig rig;
        rig.onHost("git init -qb main; git commit -q --allow-empty -m a; git branch topic");
        rig.begin();
        rig.shell({"git switch topic"});
        rig.onHost("git commit -q --allow-empty -m mine");
        QCOMPARE(pathsOf(rig.undo().conflicts), ".git/HEAD");
        QCOMPARE(rig.onHost("git branch --show-current"), "topic\n");
    }

    void gitComesBack_data()
    {
        QTest::addColumn<QString>("setUp");
        QTest::addColumn<QString>("command");
        const QString wreck = "git stash clear; git branch -D keep; git reset --hard HEAD~";
        QTest::newRow("wrecked") << "" << wreck;
        QTest::newRow("packed") << "git gc -q" << wreck + "; git tag -d v1";
        QTest::newRow("pruned") << ""
                                << wreck + "; git reflog expire --expire=now --all; git gc -q --prune=now";
        QTest::newRow("committed")
            << "git update-index --index-version 4"
            << "git switch -c feature; touch n; git add -A; git commit -m n; git tag t; git gc -q";
        QTest::newRow("stashed") << "" << "git stash -u";
        QTest::newRow("popped") << "" << "git checkout a; git stash pop";
        QTest::newRow("in conflict")
            << "" << "git commit -am x; git switch keep; echo y > a; git commit -am y; git merge main";
        QTest::newRow("renamed")
            << "" << "git branch -m keep kept; git branch keep/inner; git branch -m main trunk";
        QTest::newRow("made anew") << "" << "rm -rf .git; git init; git add -A; git commit -m anew";
    }

    void gitComesBack()
    {
        QFETCH(QString, setUp);
        QFETCH(QString, command);
        UndoRig rig;
        rig.onHost(history + setUp);
        const QString before = rig.onHost(gitState);
        rig.begin();
        rig.shell({identity + command});
        QVERIFY(rig.snapshots().last().moves);
        QVERIFY(rig.onHost(gitState) != before);
        QCOMPARE(pathsOf(rig.undo().conflicts), "");
        QCOMPARE(rig.onHost(gitState + "; ls .git/MERGE_HEAD 2>/dev/null || true"), before);
    }

    void aRepositoryOutsideTheWorkspaceComesBackToo_data()
    {
        QTest::addColumn<QString>("folder");
        QTest::newRow("linked worktree") << "tree";
        QTest::newRow("one folder") << "top/web";
    }

    void aRepositoryOutsideTheWorkspaceComesBackToo()
    {
        QFETCH(QString, folder);
        UndoRig rig;
        rig.onHost("mkdir -p top/web; cd top; " + history + "git worktree add -q ../tree");
        const QString state = "cd " + folder + "; " + gitState;
        const QString before = rig.onHost(state);
        rig.begin({{"workspace", rig.workspace.path(folder)}});
        rig.shell({identity + "git stash clear; git branch -D keep; touch n; git add n; git commit -m n"});
        rig.onHost("git -C top branch mine");
        QCOMPARE(pathsOf(rig.undo().conflicts), "");
        rig.onHost("git -C top branch -D mine");
        QCOMPARE(rig.onHost(state), before);
    }

    void theUsersLaterCommitsAndStashesStay()
    {
        UndoRig rig;
        rig.onHost(history);
        rig.begin();
        rig.shell({"git stash clear; git branch -D keep; git reset --hard HEAD~"});
        rig.onHost("touch u; git add u; git commit -qm user; echo x > u; git stash -qm later");
        QCOMPARE(pathsOf(rig.undo().conflicts), ".git/refs/heads/main");
        QCOMPARE(rig.onHost("git for-each-ref --format='%(refname:short) %(subject)' refs/heads; git stash "
                            "list | wc -l; cat a"),
                 "keep 1\nmain user\nmain-before-undo 2\n2\n2\nmine\n");
    }

    void anApplyCanBeUndoneAndMadeAgain()
    {
        UndoRig rig;
        rig.onHost("echo old | tee a b");
        rig.begin({{"copy", true}});
        rig.shell({"echo copy | tee a b c"});
        rig.workspace.write("a", "user\n");
        QCOMPARE(pathsOf(must(applyToOrigin(rig.session())).conflicts), "a");
        QVERIFY(await(hasJustApplied(rig.session())));
        rig.workspace.write("later", "mine\n");
        QVERIFY(must(undoApply(rig.session())).conflicts.isEmpty());
        QCOMPARE(rig.onHost("cat *"), "user\nold\nmine\n");
        QVERIFY_CONTAINS(errorOf(await(undoApply(rig.session()))), "no apply");
        QCOMPARE(pathsOf(must(applyToOrigin(rig.session())).changes), "a b c");
    }

    void noByteOfTheUsersIsEverLost_data()
    {
        QTest::addColumn<int>("seed");
        for (int round = 0; round < 12; ++round)
            QTest::addRow("%d", round) << qEnvironmentVariableIntValue("PADDOCK_SEED") + round;
    }

    // Each line is unique. The user's must be in some file after every undo, unless the agent's work that
    // still stands has removed it; and when all of that is undone, each must be there.
    void noByteOfTheUsersIsEverLost()
    {
        QFETCH(int, seed);
        QRandomGenerator random(seed);
        const auto pick = [&](const QStringList &choices) { return choices[random.bounded(choices.size())]; };
        const QStringList paths{"a", "b", "d/a", "d/e/b", "e", "node_modules/p/a"};
        UndoRig rig;
        rig.onHost("mkdir -p d/e; for f in a b d/a d/e/b; do seq -f \"user-$f-%g\" 12 > $f; done");
        const auto usersLines = [&] {
            const QStringList lines =
                rig.onHost("grep -rah ^user- . || true").split('\n', Qt::SkipEmptyParts);
            return QSet(lines.begin(), lines.end());
        };
        QSet<QString> written = usersLines();
        rig.begin();
        QString log;
        int calls = 0;
        for (int step = 0; step < 30; ++step) {
            const int turn = random.bounded(5);
            const QString line = (turn < 2 ? "user-" : "agent-") + QString::number(step);
            const QString path = pick(paths);
            const QString insert =
                QString("sed -i '%1i %2' %3").arg(QString::number(random.bounded(1, 12)), line, path);
            const QString append = QString("mkdir -p $(dirname %1); echo %2 >> %1").arg(path, line);
            if (turn < 2) {
                log += rig.onHost(pick({insert, append}) + " || true") + "user: " + line + ' ' + path + '\n';
                written += usersLines();
            } else if (turn < 4 || calls == 0) {
                const QString command =
                    pick({insert, append, "sed -i 2,4d " + path,
                          "rm -rf " + pick({path, "d", "node_modules"}), "mv " + path + ' ' + pick(paths),
                          "echo " + line + " > " + path, "printf '\\0\\n' >> " + path,
                          "rm -f " + path + "; mkdir -p " + path, "chmod +x " + path});
                log += "agent: " + command + '\n';
                rig.shell({command});
                ++calls;
            } else {
                const int call = random.bounded(calls);
                const QSet<QString> before = usersLines();
                log += QString("undo %1\n").arg(call);
                rig.undo({Scope::Call, keyOfCall(rig, call)});
                const QSet<QString> lost = before - usersLines();
                QVERIFY2(lost.isEmpty(), qPrintable(log + QStringList(lost.values()).join(' ')));
            }
        }
        rig.undo({Scope::Thread});
        const QSet<QString> lost = written - usersLines();
        QVERIFY2(lost.isEmpty(), qPrintable(log + QStringList(lost.values()).join(' ')));
    }
};

QTEST_GUILESS_MAIN(ThreeWayTest)
#include "ThreeWayTest.moc"
