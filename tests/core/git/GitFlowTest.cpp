#include "core/git/Branch.h"
#include "core/git/Commit.h"
#include "core/git/CommitTree.h"
#include "core/git/Forge.h"
#include "core/undo/Blame.h"
#include "core/undo/TaskSize.h"
#include "core/undo/Undo.h"
#include "tests/support/core/Calls.h"
#include "tests/support/core/MockForge.h"
#include "tests/support/sandbox/FolderDump.h"

#include <QRandomGenerator>
#include <QSignalSpy>

using namespace paddock;
using namespace paddock::test;

namespace {

struct Project : Rig {
    Folder user;
    const TemporaryVariable homeVariable{"HOME", user.path()};

    Project()
    {
        user.write(".gitconfig", "[user]\nname = Usual\nemail = usual@example.com\n");
        workspace.write("a", "1\n2\n3\n");
        workspace.write("web/b", "b\n");
        workspace.write(".gitignore", "*.log\n");
        shell("git init -qb main; git add -A; git commit -qm First");
    }
    QString shell(const QString &command) const { return runShell(workspace.path(), command).trimmed(); }
    void runs(const QString &command) { callOnce(*this, "Bash", {{"command", command}}); }
    void hook(const QString &name, const QByteArray &script) const
    {
        workspace.write(".git/hooks/" + name, "#!/bin/sh\n" + script + '\n');
        QFile::setPermissions(workspace.path(".git/hooks/" + name),
                              QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    }
    QString differences(CommitChoice choice)
    {
        const CommitRoots roots = must(compareWithCommit(session(), choice));
        QStringList names;
        for (const SnapshotChange &change :
             must(snapshotChanges(engine().paths(), roots.commit, roots.present)))
            names.append(nameOf(change.kind) + ' ' + change.path);
        return names.join(", ");
    }
    QString status()
    {
        QStringList names;
        for (const GitStatus::File &file : must(statusOf(must(Checkout::of(session())))).files)
            names.append(file.change + ' ' + file.path);
        return names.join(", ");
    }
    // For each line, the number of its call, or a dash.
    QString blame(const QString &path)
    {
        const QList<Call> calls = timeline().calls();
        QString marks;
        for (const BlamedLine &line : must(blameFile(session(), path))) {
            const auto call =
                std::ranges::find(calls, line.call, [](const Call &one) { return one.request.id; });
            marks += call == calls.end() ? "-" : QString::number(call - calls.begin());
        }
        return marks;
    }
    TaskSize size()
    {
        return must(measureTask(engine().journal(), engine().paths(), session().state.thread()));
    }
};

} // namespace

class GitFlowTest : public QObject {
    Q_OBJECT

private slots:
    void onlyTheChosenFilesAreCommittedAndAllStaysText()
    {
        Project rig;
        rig.start({{"mode", "auto"}});
        rig.runs("echo 4 >> a; rm web/b; echo x | tee -- '*' '-n ü' other");
        rig.shell("echo staged > kept; git add kept");
        const QString message = "--amend $(touch owned)\n\n# Not a comment";
        must(commitFiles(rig.session(), {message, {"*", "-n ü", "web/b"}, "fix/$HOME"}, {}));
        QCOMPARE(rig.shell("git log -1 --format=%B"), message);
        QCOMPARE(rig.shell("git status --short --branch").simplified(), "## fix/$HOME M a A kept ?? other");
        QVERIFY_CONTAINS(await(commitFiles(rig.session(), {"m", {"a"}, "--orphan"}, {})).error().message,
                         "not a name");
        rig.runs("true");
        QVERIFY_CONTAINS(rig.model.lastRequest().bytes, "The user committed");
    }

    void aFailingOrCancelledHookLosesNothing()
    {
        Project rig;
        rig.start();
        rig.shell("echo staged >> a; git add a; echo unstaged >> a; echo new > c");
        const QString state = "git status --short; git diff; git diff --cached; git rev-parse HEAD; ls .git";
        const QString before = rig.shell(state);
        rig.hook("pre-commit", "echo line 3 is too long; exit 1");
        QCOMPARE(await(commitFiles(rig.session(), {"m", {"a", "c"}}, {})).error().message,
                 "line 3 is too long");
        QCOMPARE(rig.shell(state), before);

        rig.hook("pre-commit", "touch began.log; exec sleep 600");
        const std::stop_source stop;
        auto commit = commitFiles(rig.session(), {"m", {"a", "c"}}, stop.get_token());
        waitUntil([&] { return rig.workspace.has("began.log"); });
        stop.request_stop();
        QCOMPARE(await(std::move(commit)).error().kind, Error::Kind::Cancelled);
        QCOMPARE(rig.shell(state), before);
    }

    void aPushGoesOnlyWhereItWasShownAndNeverByForce()
    {
        Project rig;
        const MockForge forge;
        forge.adopt(rig.workspace.path());
        rig.start({{"mode", "auto"}});
        const QString url = await(remoteOf(must(Checkout::of(rig.session())), "main")).pushUrl;
        rig.shell("git commit -q --amend -m Other");
        QVERIFY_CONTAINS(await(pushBranch(rig.session(), url, {})).error().message, "[rejected]");
        QCOMPARE(runShell(forge.repository(), "git log --format=%s"), "First\n");
        rig.runs("git remote set-url --push origin https://someone:token@elsewhere.invalid/x.git");
        QVERIFY_CONTAINS(await(pushBranch(rig.session(), url, {})).error().message,
                         "is now https://elsewhere.invalid/x.git");
    }

    void aCopyComesHomeAsABranch_data()
    {
        QTest::addColumn<QString>("folder");
        QTest::newRow("a repository") << "";
        QTest::newRow("one folder of it") << "web/";
    }
    void aCopyComesHomeAsABranch()
    {
        QFETCH(QString, folder);
        Project rig;
        rig.user.write("work", "[user]\nemail = work@example.com\n");
        rig.shell("git config -f ~/.gitconfig 'includeIf.gitdir:" + rig.workspace.path() + "/.path' ~/work");
        rig.start({{"mode", "auto"}, {"copy", true}, {"workspace", rig.workspace.path(folder)}});
        rig.runs("echo c > c; git add c; git commit -qm Own; echo d > d; touch x.log; echo KEY=abc123def456 "
                 "> .env");
        rig.shell("echo mine >> a; git add a; echo more >> web/b");
        const QString state =
            "git --no-optional-locks status --short --branch; git diff --cached; sha1sum .git/index";
        const QString before = rig.shell(state);
        QVERIFY(rig.size().isUnapplied);

        QCOMPARE(must(applyAsBranch(rig.session(), "topic", {}, {})).leftOut, QStringList(folder + ".env"));
        QCOMPARE(rig.shell("git log --format=%s main..topic"), "Go\nOwn");
        QCOMPARE(runShell(rig.workspace.path(), "git log -1 --format=%ae topic"), "work@example.com\n");
        QCOMPARE(rig.shell("git diff --name-only main topic"), folder + "c\n" + folder + 'd');
        QCOMPARE(rig.shell("sha1sum .git/index"), before.section('\n', -1));
        QCOMPARE(rig.shell(state).section('\n', 0, -2), before.section('\n', 0, -2));
        QVERIFY(!rig.size().isUnapplied);
        QVERIFY_CONTAINS(await(applyAsBranch(rig.session(), "main", {}, {})).error().message, "already");
        rig.runs("echo later >> d");
        QVERIFY(rig.size().isUnapplied);
    }

    void whatNobodyClickedOnRunsNoFilterOrHook()
    {
        Project rig;
        const Folder outside;
        rig.workspace.write(".gitattributes", "a filter=strip\n");
        rig.workspace.write("strip.py", "print(open(0).read(), end='')\n");
        rig.shell(
            "for step in clean smudge; do git config filter.strip.$step '/usr/bin/python3 -Bm strip'; done; "
            "git config filter.strip.required true; git add -A; git commit -qm Filter");
        rig.hook("post-index-change", "/usr/bin/python3 -Bm strip </dev/null");
        rig.start({{"mode", "auto"}});
        rig.runs("echo \"open('" + outside.path("ran") + "', 'w')\" >> strip.py; sed -i s/1/9/ a");
        QCOMPARE(rig.status(), "changed a, changed strip.py");
        QCOMPARE(rig.differences(CommitChoice::Head), "changed a, changed strip.py");
        QVERIFY(!outside.has("ran"));
        must(commitFiles(rig.session(), {"Clicked", {"a"}}, {}));
        QVERIFY(outside.has("ran"));
    }

    void aCommitHoldsWhatWasShown()
    {
        Project rig;
        rig.shell("echo KEY= > .env; git add .env; git commit -qm Keys; echo KEY=9f8e7d6c5b4a > .env");
        rig.start({{"mode", "auto"}});
        rig.runs("git rm -q --cached .env; git rm -q a; echo anew > a; echo x > gone; git add gone; rm gone");
        QCOMPARE(rig.status(), "deleted .env, changed a, deleted gone");
        must(commitFiles(rig.session(), {"m", {".env", "a", "gone"}}, {}));
        QCOMPARE(rig.shell("git ls-tree --name-only HEAD; git show HEAD:a; git status --short"),
                 ".gitignore\na\nweb\nanew\n?? .env");
    }

    void anOperationIsConcludedWithAllThatIsStaged_data()
    {
        QTest::addColumn<QString>("operation");
        for (const char *operation : {"merge", "cherry-pick", "rebase"})
            QTest::newRow(operation) << QString(operation);
    }
    void anOperationIsConcludedWithAllThatIsStaged()
    {
        QFETCH(QString, operation);
        Project rig;
        rig.shell("git switch -qc side; echo side > a; git commit -qam Side; git switch -q main; echo main > "
                  "a; git commit -qam Main");
        rig.start({{"mode", "auto"}, {"copy", true}});
        rig.runs("git " + operation +
                 " side; echo both > a; echo s > staged; git add staged; echo u > unstaged");
        QVERIFY_CONTAINS(await(applyAsBranch(rig.session(), "topic", {}, {})).error().message,
                         "A " + operation + " is under way");
        QVERIFY_CONTAINS(await(commitFiles(rig.session(), {"m", {"a"}}, {})).error().message,
                         "these too: staged.");
        must(commitFiles(rig.session(), {"m", {"a", "staged"}}, {}));
        QCOMPARE(rig.status(), "added unstaged");
        QCOMPARE(must(statusOf(must(Checkout::of(rig.session())))).operation,
                 operation == "rebase" ? operation : "");
    }

    void aBranchHasNoStagedKeyAndLacksNoLargeFile()
    {
        Project rig;
        rig.shell("head -c 2000000 /dev/zero > web/model; git add -A; git commit -qm Model; git worktree add "
                  "-q linked");
        rig.configure({{"snapshots", QJsonObject{{"maxFileMiB", 1}}}});
        rig.start({{"mode", "auto"}, {"copy", true}, {"workspace", rig.workspace.path("linked/web")}});
        rig.runs("echo more >> b; echo KEY=9f8e7d6c5b4a > .env; git add .env");
        QCOMPARE(must(applyAsBranch(rig.session(), "topic", {}, {})).leftOut, QStringList("web/.env"));
        QCOMPARE(rig.shell("git diff --name-only main topic"), "web/b");
    }

    void aSubmodulesWorkComesHomeOrIsNamed()
    {
        Project rig;
        const Folder library;
        runShell(library.path(), "git init -q; echo 1 > l; git add l; git commit -qm Library");
        rig.shell("git -c protocol.file.allow=always submodule -q add " + library.path() +
                  " lib; git commit -qm Use");
        rig.start({{"mode", "auto"}, {"copy", true}});
        rig.runs("echo 2 > lib/l");
        QVERIFY_CONTAINS(await(applyAsBranch(rig.session(), "topic", {}, {})).error().message,
                         "lib is a repository of its own");
        rig.runs("git -C lib commit -qam Two");
        must(applyAsBranch(rig.session(), "topic", {}, {}));
        QCOMPARE(rig.shell("cat lib/l; git -C lib show $(git rev-parse topic:lib):l"), "1\n2");
    }

    void aRepositoryWithoutCommitsKeepsItsOwnBranch()
    {
        Project rig;
        rig.shell("rm -rf .git; git init -qb main");
        rig.start({{"mode", "auto"}, {"copy", true}});
        QVERIFY_CONTAINS(await(applyAsBranch(rig.session(), "main", {}, {})).error().message, "already");
        must(applyAsBranch(rig.session(), "topic", "First", {}));
        QCOMPARE(rig.shell("git ls-tree -r --name-only topic"), ".gitignore\na\nweb/b");
    }

    void aPushKeepsTheUpstreamThatABranchHas()
    {
        Project rig;
        const MockForge forge;
        forge.adopt(rig.workspace.path());
        rig.shell("git remote set-branches origin main; git switch -qc topic origin/main; git commit -q "
                  "--allow-empty -m Own");
        rig.start();
        const auto remote = [&] { return await(remoteOf(must(Checkout::of(rig.session())), "topic")); };
        QVERIFY(!remote().unpushed);
        must(pushBranch(rig.session(), remote().pushUrl, {}));
        QCOMPARE(remote().unpushed, 0);
        QCOMPARE(rig.shell("git rev-parse --abbrev-ref @{upstream}"), "origin/main");
    }

    void comparingWithACommitShowsWhatGitWould()
    {
        Project rig;
        rig.workspace.write(".gitattributes", "*.bat eol=crlf\n");
        rig.workspace.write("run.bat", "one\r\n");
        rig.shell("ln -s a link; git add -A; git commit -qm More; git switch -qc topic; echo c > c; git add "
                  "c; git commit -qm Own");
        rig.start({{"mode", "auto"}});
        QCOMPARE(rig.differences(CommitChoice::Head), "");
        rig.runs("touch x.log run.bat link; echo 4 >> a; rm -r web; mkdir -p new/deep; echo n > new/deep/n");
        QCOMPARE(rig.differences(CommitChoice::Head), "changed a, added new/deep/n, deleted web/b");
        QCOMPARE(rig.differences(CommitChoice::DefaultBranch),
                 "changed a, added c, added new/deep/n, deleted web/b");
    }

    void theModelDraftsAMessageFromTheDiffWithoutItsSecrets()
    {
        Project rig;
        rig.workspace.write(".env", "API_KEY=9f8e7d6c5b4a3f2e1d\n");
        rig.start({{"mode", "auto"}});
        rig.runs("cat .env >> a; echo NOT-CHOSEN >> web/b");
        const qint64 spent = rig.timeline().totals().usage.output;
        rig.model.say("Note the key");
        QCOMPARE(must(draftCommitMessage(rig.session(), {"a"}, {})), "Note the key");
        const QByteArray sent = rig.model.lastRequest().bytes;
        QVERIFY(sent.contains("+API_KEY=") && sent.contains("First") && !sent.contains("9f8e") &&
                !sent.contains("NOT-CHOSEN"));
        QCOMPARE(rig.timeline().totals().usage.output, spent + 10);
    }

    void aForgeWithoutGhHasAComparePage()
    {
        const auto page = [](const QString &url) {
            return comparePage({.url = url, .defaultBranch = "main"}, "fix/a#1").toString(QUrl::FullyEncoded);
        };
        for (const char *url : {"git@forge.test:team/shop.git", "ssh://git@forge.test:2222/team/shop",
                                "https://forge.test/team/shop.git/"})
            QCOMPARE(page(url), "https://forge.test/team/shop/compare/main...fix/a%231?expand=1");
        QVERIFY_CONTAINS(page("git@gitlab.test:a/b/c.git"),
                         "/a/b/c/-/merge_requests/new?merge_request%5Bsource_branch%5D=fix/a%231");
        QCOMPARE(page("/srv/shop.git") + page("file:///srv/shop.git") + page("../shop"), "");
    }

    void eachLineHasTheCallThatLastChangedIt()
    {
        Project rig;
        rig.start({{"mode", "auto"}});
        rig.runs("printf '4\\n5' >> a");
        rig.runs("sed -i s/2/two/ a");
        rig.shell("sed -i '1i mine' a");
        QCOMPARE(rig.blame("a"), "--1-00");
        rig.runs("mv a moved");
        rig.runs("sed -i 's/$/\\r/; /4/d' moved");
        QCOMPARE(rig.blame("moved"), "--1-0");
        must(undoChanges(rig.session(), {}));
        QCOMPARE(rig.blame("./moved"), "--1-00");
        rig.runs("mv moved again; echo 6 >> again");
        QCOMPARE(rig.blame("again"), "--1-04");
        QCOMPARE(await(blameFile(rig.session(), "a")).error().kind, Error::Kind::NotFound);
    }

    void blameFollowsRandomEdits()
    {
        Project rig;
        rig.start({{"mode", "auto"}});
        QRandomGenerator random(17);
        QStringList lines{"-a", "-b", "-c", "-d"};
        rig.workspace.write("f", lines.join('\n').toUtf8() + '\n');
        for (int call = 0; call < 10; ++call) {
            for (int edit = 0; edit < 3; ++edit) {
                lines.insert(random.bounded(lines.size() + 1), QString("%1-%2").arg(call).arg(edit));
                if (random.bounded(2))
                    lines.removeAt(random.bounded(lines.size()));
            }
            rig.runs("printf '%s\\n' " + lines.join(' ') + " > f");
        }
        QString expected;
        for (const QString &line : std::as_const(lines))
            expected += line[0];
        QCOMPARE(rig.blame("f"), expected);
    }

    void blameShowsNoSecret()
    {
        Project rig;
        rig.workspace.write(".env", "API_KEY=9f8e7d6c5b4a3f2e1d\n");
        rig.start({{"deny", QJsonArray{"Read(web/**)"}}});
        QCOMPARE(must(blameFile(rig.session(), ".env")).value(0).text, "API_KEY=[secret]");
        QVERIFY(!await(blameFile(rig.session(), "web/b")));
    }

    void anotherThreadsWorkIsNamedAndNotCounted()
    {
        Project rig;
        rig.start({{"mode", "auto"}});
        rig.runs("echo 4 >> a");
        const auto other = must(rig.engine().session(
            must(rig.engine().createThread(
                     {{"workspace", rig.workspace.path()}, {"mode", "auto"}, {"model", rig.model.choice()}}))
                .id));
        rig.model.call("Bash",
                       {{"command", "echo theirs > theirs; until [ -e go.log ]; do sleep 0.02; done"}});
        auto theirs = other->prompt({"Paint the shed"});
        waitUntil([&] { return rig.workspace.has("theirs"); });

        QString waiting;
        QObject::connect(&rig.engine().notifier(), &Notifier::activityChanged, &rig.session().state,
                         [&](const QString &, const Activity &activity) { waiting += activity.text; });
        rig.model.call("Bash", {{"command", "sed -i 1d a"}});
        rig.model.otherwise([](const MockRequest &) { return MockReply{"Done."}; });
        auto ours = rig.session().prompt({"Again"});
        waitUntil([&] { return waiting.contains("Waiting for a call of “Paint the shed”"); });
        rig.workspace.write("go.log", "");
        must(std::move(theirs));
        must(std::move(ours));

        QStringList between;
        for (const event::Snapshot &snapshot : rig.all<event::Snapshot>()) {
            if (snapshot.cause == SnapshotCause::User)
                between.append(snapshot.label + ": " + snapshot.files.value(0).path);
        }
        QCOMPARE(between.join(", "), ": go.log, Changed by “Paint the shed”: theirs");
        const TaskSize size = rig.size();
        QCOMPARE(QList({size.files, size.added, size.removed}), QList<qint64>({1, 1, 1}));
    }

    void aCallIsAnnouncedWhileItsInputStreams_data()
    {
        QTest::addColumn<QString>("protocol");
        for (const char *protocol : {"openai", "anthropic", "openai-responses"})
            QTest::newRow(protocol) << QString(protocol);
    }
    void aCallIsAnnouncedWhileItsInputStreams()
    {
        QFETCH(QString, protocol);
        Rig rig;
        rig.start({{"model", rig.model.choice(protocol)}});
        QList<Activity> calls;
        QObject::connect(&rig.engine().notifier(), &Notifier::activityChanged, &rig.session().state,
                         [&](const QString &, const Activity &activity) {
                             if (activity.kind == Activity::Kind::Call)
                                 calls.append(activity);
                         });
        rig.model.call("Write",
                       "{\"path\": \"src/big.py\", \"content\": \"" + QByteArray(400'000, 'x') + "\"}");
        rig.prompt();
        QCOMPARE(calls.value(0).text + ' ' + calls.value(0).path, "Write src/big.py");
        QVERIFY(calls.last().done > 399'000);
    }
};

QTEST_GUILESS_MAIN(GitFlowTest)
#include "GitFlowTest.moc"
