#include "tests/support/core/MockForge.h"
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/ui/WaitFor.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/code/CodeView.h"
#include "ui/diff/DiffView.h"
#include "ui/theme/TwoLineDelegate.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QSettings>
#include <QTextBlock>
#include <QToolButton>

using namespace paddock;
using namespace paddock::test;

namespace {

struct Shop : WindowRig {
    Shop() : WindowRig({{"mode", "auto"}})
    {
        project.write(
            "shop/cart.py",
            "def total(prices):\n    return sum(prices)\n\n\ndef count(prices):\n    return len(prices)\n");
        project.write("README.md", "A shop.\n");
        shell("git init -qb main; git config user.name N; git config user.email n@example.com; git add -A; "
              "git commit -qm First");
    }
    QString shell(const QString &command) const { return runShell(project.path(), command); }
    QString label(const QString &name) const { return find<QLabel>(name)->text(); }
    QString text(const QString &name) const { return find<QPlainTextEdit>(name)->toPlainText(); }
    QString diff() const { return find("changesPane")->findChild<DiffView *>()->text(); }
    QString subtitleOf(const QString &task) const
    {
        return findRow("threadList", task).data(TwoLineDelegate::SubtitleRole).toString();
    }
    void edits(const QString &from, const QString &to)
    {
        mock.reply(
            {.reasoning = "Rounding belongs at the end.",
             .calls = {
                 {"Edit", QJsonObject{{"path", "shop/cart.py"}, {"oldString", from}, {"newString", to}}}}});
        mock.say("Changed.");
    }
    void runs(const QString &prompt, const QString &command)
    {
        mock.call("Bash", QJsonObject{{"command", command}});
        mock.say("Done.");
        run(prompt);
    }
    QPoint pointOf(const QString &view, const QString &line) const
    {
        waitUntil([&] { return isShown(view) && text(view).contains(line); });
        const auto *lines = find<QPlainTextEdit>(view);
        return lines->cursorRect(lines->document()->find(line)).center();
    }
    void clickGutter(const QString &view, const QString &line, Qt::KeyboardModifiers keys = {}) const
    {
        const QPoint place(6, pointOf(view, line).y());
        QTest::mouseClick(find(view)->childAt(place), Qt::LeftButton, keys, place);
    }
    void chooseInMenu(const QString &view, const QString &line, const QString &action) const
    {
        QContextMenuEvent event(QContextMenuEvent::Mouse, pointOf(view, line),
                                find(view)->mapToGlobal(QPoint()));
        QApplication::sendEvent(find<QPlainTextEdit>(view)->viewport(), &event);
        auto *const menu = find<QMenu>("lineMenu");
        QTest::mouseClick(menu, Qt::LeftButton, {},
                          menu->actionGeometry(menu->findChild<QAction *>(action)).center());
    }
    void tick(const QString &list, const QString &row) const
    {
        const QModelIndex index = findRow(list, row);
        auto *const view = find<QAbstractItemView>(list);
        QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, {15, view->visualRect(index).center().y()});
    }
};

} // namespace

class ReviewTest : public QObject {
    Q_OBJECT

private slots:
    void fromANewTaskToAPullRequest()
    {
        Shop rig;
        MockForge forge;
        forge.adopt(rig.project.path());
        rig.click("newConversationInCopyButton");
        waitUntil([&] { return !rig.workbench().currentThread().settings.origin.isEmpty(); });
        rig.edits("sum(prices)", "round(sum(prices))");
        rig.run("Round the total");
        WAIT_EQUAL(rig.subtitleOf("Round the total"), "+1 −1 · not applied");
        WAIT_EQUAL(rig.find<QToolButton>("branchStatus")->text(), "main · 1 changed");

        rig.click("reviewRun");
        rig.clickGutter("diffAfter", "round(sum");
        rig.type("commentText", "Keep <b>two</b> decimals");
        rig.screenshot("review-comment");
        rig.click("addComment");
        const QString thread = rig.workbench().currentThread().id;
        rig.restart();
        rig.openThread(thread);
        rig.click("reviewRun");
        WAIT_EQUAL(rig.find<QPushButton>("send")->text(), "Send 1 comment");
        rig.screenshot("review-comments");
        rig.edits("(prices))", "(prices), 2)");
        rig.click("send");
        rig.waitForEnd();
        QVERIFY_CONTAINS(
            rig.mock.lastRequest().userTexts().last(),
            "shop/cart.py:2\n```\n+    return round(sum(prices))\n```\nKeep <b>two</b> decimals");
        QVERIFY(!rig.isShown("commentList"));
        WAIT_EQUAL(rig.evaluate("document.querySelector('.prompt pre')?.textContent"),
                   "+    return round(sum(prices))");

        rig.mock.say("Round the total to cents\n\nSums of floats drift.");
        rig.click("commitRun");
        WAIT_CONTAINS(rig.text("commitMessage"), "to cents");
        QCOMPARE(rig.find<QLineEdit>("commitBranch")->text(), "round-the-total");
        rig.screenshot("git-commit");
        rig.click("commit");
        WAIT_CONTAINS(rig.label("pushDestination"), "round-the-total goes to git://127.0.0.1");
        rig.click("push");
        rig.click("openPullRequest");
        rig.type("pullRequestTitle", " & `more`");
        rig.screenshot("git-pull-request");
        forge.checks = {
            QJsonObject{{"__typename", "StatusContext"}, {"context", "lint"}, {"state", "SUCCESS"}},
            QJsonObject{{"__typename", "CheckRun"},
                        {"name", "tests"},
                        {"status", "COMPLETED"},
                        {"conclusion", "FAILURE"},
                        {"detailsUrl", "https://forge.test/team/shop/actions/runs/5/job/42"}}};
        forge.jobLog = "2026-01-02T03:04:05.678Z FAILED test_total\r\n2026-01-02T03:04:05.679Z ##[error]Exit "
                       "1\nCleaning up\n";
        rig.click("confirmAction");
        WAIT_EQUAL(rig.label("pullRequest") + rig.text("gitWords"),
                   "#7 Round the total to cents & `more` (open)");
        QCOMPARE(forge.opened["body"].toString() + ' ' + forge.opened["headRefName"].toString(),
                 "Sums of floats drift. round-the-total");
        QVERIFY_CONTAINS(runShell(forge.repository(), "git show round-the-total:shop/cart.py"),
                         "round(sum(prices), 2)");
        QCOMPARE(rig.shell("git status --short --branch"), "## main...origin/main\n");
        rig.screenshot("git-checks");
        rig.click("handOverCheck");
        WAIT_CONTAINS(rig.text("prompt"), "```\nFAILED test_total\n##[error]Exit 1\n```");

        rig.click("branchRun");
        rig.click("confirmAction");
        WAIT_CONTAINS(rig.label("appliedBannerText"), "new branch round-the-total");
        WAIT_EQUAL(rig.subtitleOf("Round the total"), "+1 −1 · copy");
    }

    void aFailingHookShowsItsWordsAndKeepsTheMessage()
    {
        Shop rig;
        rig.project.write(".git/hooks/pre-commit", "#!/bin/sh\necho 'cart.py:2: too long'; exit 1\n");
        rig.shell("chmod +x .git/hooks/pre-commit");
        rig.runs("Work", "echo more >> README.md; echo n > notes; echo KEY=abc123def456 > .env");
        rig.click("branchStatus");
        rig.type("commitMessage", "Say more");
        WAIT_EQUAL(rig.find<QPushButton>("commit")->text(), "Commit 2 files");
        rig.tick("commitFiles", "notes");
        rig.click("commit");
        WAIT_EQUAL(rig.text("gitWords"), "cart.py:2: too long");
        rig.screenshot("git-hook");
        QCOMPARE(rig.text("commitMessage"), "Say more");
        rig.shell("rm .git/hooks/pre-commit");
        rig.click("commit");
        WAIT_CONTAINS(rig.label("gitOutcome"), "Committed [main");
        QCOMPARE(rig.shell("git status --short"), "?? .env\n?? notes\n");
    }

    void whatWasReviewedComesBackOnlyWhenItChanges()
    {
        Shop rig;
        rig.shell(
            "git switch -qc topic; echo COMMITTED > c; git add c; git commit -qm Own; echo MINE > mine");
        rig.runs("Work", "echo FIRST >> README.md; echo OTHER > other");
        rig.trigger("showChanges");
        WAIT_CONTAINS(rig.diff(), "FIRST");
        rig.tick("changeList", "README.md");
        rig.click("onlyUnreviewed");
        WAIT_EQUAL(rig.label("changesSummary"), "1 file  +1 −0");
        QVERIFY(!rig.diff().contains("FIRST"));
        rig.runs("More", "echo SECOND >> README.md");
        rig.trigger("showChanges");
        WAIT_EQUAL(rig.label("changesSummary"), "2 files  +2 −0");
        QCOMPARE(rig.findRow("changeList", "README.md").data(Qt::CheckStateRole), Qt::Unchecked);

        rig.click("onlyUnreviewed");
        rig.find<QComboBox>("changesScope")->setCurrentText("Since HEAD");
        WAIT_CONTAINS(rig.diff(), "MINE");
        QVERIFY(!rig.diff().contains("COMMITTED"));
        rig.find<QComboBox>("changesScope")->setCurrentText("Since the default branch");
        WAIT_CONTAINS(rig.diff(), "COMMITTED");
    }

    void aLineLeadsToItsCallItsUndoAndTheEditor()
    {
        Shop rig;
        rig.edits("sum(prices)", "round(sum(prices))");
        rig.run("Round the total");
        rig.runs("Count twice", "sed -i 's/len(prices)/2 * len(prices)/' shop/cart.py");
        emit rig.workbench().requests().openFile("cart.py", 2);
        rig.click("showBlame");
        WAIT_EQUAL(rig.label("blameCall"), "Line 2: Edit shop/cart.py");
        QCOMPARE(rig.label("blamePrompt") + rig.label("blameReasoning"),
                 "You asked: Round the totalWhy: Rounding belongs at the end.");
        rig.screenshot("blame");

        rig.clickGutter("fileText", "def total");
        rig.clickGutter("fileText", "round(sum", Qt::ShiftModifier);
        rig.type("commentText", "Both lines");
        QTest::keyClick(rig.find("commentText"), Qt::Key_Return);
        WAIT_EQUAL(rig.isShown("showComment") &&
                       rig.find<QToolButton>("showComment")->text() == "cart.py:1-2",
                   true);
        rig.click("removeComment");
        rig.chooseInMenu("fileText", "2 * len", "quoteLines");
        QCOMPARE(rig.text("prompt"), "shop/cart.py:6:\n```\n    return 2 * len(prices)\n```\n");

        rig.home.write("editor", "#!/bin/sh\necho \"$@\" > \"$0.part\"; mv \"$0.part\" \"$0.called\"\n");
        QFile::setPermissions(rig.home.path("editor"), QFile::ReadOwner | QFile::ExeOwner);
        QSettings(rig.home.path("window.ini"), QSettings::IniFormat)
            .setValue("editor", rig.home.path("editor") + " +{line}");
        rig.chooseInMenu("fileText", "round(sum", "openInEditor");
        waitUntil([&] { return rig.home.has("editor.called"); });
        QCOMPARE(rig.home.read("editor.called"), "+2 " + rig.project.path("shop/cart.py\n").toUtf8());

        rig.click("undoBlamedCall");
        rig.click("confirmAction");
        WAIT_EQUAL(rig.text("fileText").contains("round"), false);
        QVERIFY_CONTAINS(rig.project.read("shop/cart.py"), "2 * len");
    }

    void aConflictGoesToTheAgent()
    {
        Shop rig;
        rig.newConversation({{"copy", true}, {"deny", QJsonArray{"Read(.env)"}}});
        rig.runs("Describe it", "echo Theirs. > README.md");
        rig.project.write("README.md", "Mine.\n");
        rig.click("applyRun");
        rig.click("confirmAction");
        WAIT_CONTAINS(rig.label("appliedBannerText"), "Conflict in README.md");
        WAIT_EQUAL(rig.subtitleOf("Describe it"), "+1 −1 · copy");
        rig.mock.say("Resolved.");
        rig.click("appliedBannerButton1");
        rig.waitForPageText("Resolved.");
        QCOMPARE(rig.workbench().currentThread().settings.workspace, rig.project.path());
        QCOMPARE(rig.workbench().currentThread().settings.deny, QStringList("Read(.env)"));
        QVERIFY_CONTAINS(rig.mock.lastRequest().userTexts().last(), "- README.md: ");
    }
};

QTEST_MAIN(ReviewTest)
#include "ReviewTest.moc"
