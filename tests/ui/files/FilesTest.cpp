#include "tests/support/sandbox/DriverFixture.h"
#include "tests/support/ui/WaitFor.h"
#include "tests/support/ui/WindowRig.h"
#include "ui/changes/ChangeListModel.h"
#include "ui/code/CodeView.h"
#include "ui/diff/DiffView.h"
#include "ui/files/FileTreeModel.h"
#include "ui/files/PathIndex.h"

#include <QAbstractItemModelTester>
#include <QBuffer>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QRandomGenerator>
#include <QSignalSpy>
#include <QTextBlock>
#include <QTextBrowser>
#include <QToolButton>
#include <QTreeView>

using namespace paddock;
using namespace paddock::test;

namespace {

QString printTree(const QAbstractItemModel &model, const QModelIndex &folder = {})
{
    QStringList rows;
    for (int row = 0; row < model.rowCount(folder); ++row) {
        const QModelIndex index = model.index(row, 0, folder);
        const QString mark = index.data(MarkTextRole).toString();
        const QString inner = printTree(model, index);
        rows << index.data().toString() + (mark.isEmpty() ? "" : ':' + mark) +
                    (inner.isEmpty() ? "" : '(' + inner + ')');
    }
    return rows.join(' ');
}

QString tree(const WindowRig &rig)
{
    return printTree(*rig.find<QTreeView>("fileTree")->model());
}

QString shownText(const WindowRig &rig)
{
    return rig.find<CodeView>("fileText")->text();
}

QString labelText(const WindowRig &rig, const QString &name)
{
    return rig.find<QLabel>(name)->text();
}

void runCommand(WindowRig &rig, const QString &command)
{
    rig.mock.call("Bash", QJsonObject{{"command", command}});
    rig.mock.say("Done.");
    rig.run("Go on");
}

} // namespace

class FilesTest : public QObject {
    Q_OBJECT

private slots:
    void aMergedListingEqualsAFreshOne()
    {
        FileTreeModel model;
        const QAbstractItemModelTester tester(&model);
        const QSignalSpy resets(&model, &QAbstractItemModel::modelReset);
        QRandomGenerator random(11);
        QPersistentModelIndex kept;
        for (int round = 0; round < 80; ++round) {
            Listing listing{.entries = {{"kept"}}};
            QList<SnapshotChange> changes;
            for (const char *name : {"a", "A", "b", "C", "d", "m", "x", "z"}) {
                if (random.bounded(2) == 0)
                    listing.entries.append(
                        {name, random.bounded(3) == 0 ? FileType::Folder : FileType::File});
                if (random.bounded(4) == 0)
                    changes.append({name, SnapshotChange::Kind::Deleted});
            }
            model.setListing({}, listing);
            model.setMarks(FileMarks::of(changes));
            FileTreeModel fresh;
            fresh.setMarks(FileMarks::of(changes));
            fresh.setListing({}, listing);
            QCOMPARE(printTree(model), printTree(fresh));
            if (round == 0)
                kept = model.indexOf("kept");
        }
        QCOMPARE(kept.data().toString(), "kept");
        QVERIFY(resets.isEmpty());
    }

    void ranksPathsAsPeopleExpect()
    {
        const QStringList paths{"docs/domain.md", "src/main.cpp", "main/index.js", "ui/MainWindow.h",
                                "README.md"};
        QCOMPARE(bestPaths(paths, "main", 1), QStringList("src/main.cpp"));
        QCOMPARE(bestPaths(paths, "mw", 5), QStringList("ui/MainWindow.h"));
        QCOMPARE(bestPaths(paths, "SRC ma", 5), QStringList("src/main.cpp"));
        QCOMPARE(bestPaths(paths, "", 1), QStringList("README.md"));
    }

    void theTreeIsLazyAndFollowsChanges_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver : {"bwrap", "files", "container", "ssh"})
            QTest::newRow(driver) << driver;
    }

    void theTreeIsLazyAndFollowsChanges()
    {
        QFETCH(QString, driver);
        const DriverFixture fixture(driver);
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        WindowRig rig(fixture.config());
        const QAbstractItemModelTester tester(rig.find<QTreeView>("fileTree")->model());
        rig.project.write("src/a.py", "one = 1\n");
        rig.project.write("b.txt", "b");
        WAIT_EQUAL(tree(rig), "src b.txt");
        rig.clickRow("fileTree", "src");
        rig.clickRow("fileTree", "a.py");
        WAIT_EQUAL(shownText(rig), "one = 1\n");

        rig.project.write("src/a.py", "two = 2\n");
        rig.project.write("src/new.py", "");
        QFile::remove(rig.project.path("b.txt"));
        WAIT_EQUAL(tree(rig), "src(a.py new.py)");
        WAIT_EQUAL(shownText(rig), "two = 2\n");

        rig.clickRow("fileTree", "new.py");
        QVERIFY(!rig.workbench().frame().tab("file:src/a.py"));
        QTest::keyClick(rig.find("fileTree"), Qt::Key_Return);
        rig.clickRow("fileTree", "a.py");
        QVERIFY(rig.workbench().frame().tab("file:src/new.py"));

        rig.trigger("searchInFiles");
        rig.type("searchPattern", "two");
        rig.findRow("searchResults", "two = 2");
        rig.trigger("goToFile");
        rig.findRow("quickOpenList", "src/new.py");
        QTest::keyClick(rig.find("quickOpenInput"), Qt::Key_Escape);
    }

    void marksChangesAndShowsThePast_data()
    {
        QTest::addColumn<QString>("driver");
        for (const char *driver : {"container", "ssh", "bwrap"})
            QTest::newRow(driver) << driver;
    }

    void marksChangesAndShowsThePast()
    {
        QFETCH(QString, driver);
        const DriverFixture fixture(driver);
        if (!fixture.skipReason().isEmpty())
            QSKIP(qPrintable(fixture.skipReason()));
        QJsonObject config = fixture.config();
        config["mode"] = "allow-all";
        WindowRig rig(config);
        rig.project.write("a.py", "first = 1\n");
        rig.project.write("old/gone.txt", "bye\n");
        rig.project.write("cache/CACHEDIR.TAG", "");
        runCommand(rig, "echo second = 2 > a.py");
        runCommand(rig, "echo third = 3 > a.py; rm -r old; touch new.txt");
        WAIT_EQUAL(tree(rig), "cache:left out old:D a.py:M new.txt:A");
        rig.clickRow("fileTree", "a.py");
        WAIT_EQUAL(shownText(rig), "third = 3\n");
        rig.screenshot("files");

        rig.clickRow("callList", "echo second");
        WAIT_EQUAL(shownText(rig), "second = 2\n");
        WAIT_EQUAL(tree(rig), "cache:left out old a.py:M");
        QCOMPARE(rig.project.read("a.py"), "third = 3\n");
        rig.screenshot("files-past");
        rig.click("backToNowButton");
        WAIT_EQUAL(shownText(rig), "third = 3\n");
        QVERIFY(!rig.isShown("momentBar"));

        QMenu *history = rig.find<QToolButton>("fileHistory")->menu();
        history->popup({});
        WAIT_EQUAL(history->actions().size(), 2);
        history->setActiveAction(history->actions().last());
        QTest::keyClick(history, Qt::Key_Return);
        WAIT_CONTAINS(rig.find<DiffView>("changesDiff")->text(), "first = 1\nsecond = 2");
    }

    void showsEachKindOfFile()
    {
        WindowRig rig;
        const auto open = [&](const QString &name, const QByteArray &bytes) {
            rig.project.write(name, bytes);
            emit rig.workbench().requests().openFile(rig.project.path(name), 0);
        };
        open("wide.txt", QByteArray("\xFF\xFEh\0i\0", 6));
        WAIT_EQUAL(shownText(rig), "hi");
        open("blob", QByteArray("\0\1AB", 4));
        WAIT_EQUAL(shownText(rig).simplified(), "00000000 00 01 41 42 ..AB");

        QImage image(120, 80, QImage::Format_ARGB32);
        image.fill(QColor(200, 60, 60, 128));
        QBuffer png;
        image.save(&png, "png");
        open("dot.png", png.data());
        WAIT_CONTAINS(labelText(rig, "fileFacts"), "120 × 80");
        QVERIFY(rig.isShown("fileImage"));

        open("big.log", QByteArray(99, 'x').append('\n').repeated(45'000) + "the end");
        rig.click("lastPart");
        WAIT_CONTAINS(shownText(rig), "the end");
        QVERIFY_CONTAINS(labelText(rig, "filePart"), "Part 3 of 3");
        emit rig.workbench().requests().openFile("big.log", 30'000);
        WAIT_EQUAL(rig.find<CodeView>("fileText")->currentLine(), 30'000);
        QVERIFY_CONTAINS(labelText(rig, "filePart"), "Part 2 of 3");

        open("notes.md",
             "# Title\n\nSome `code` and a [link](wide.txt).\n\n![secret](" +
                 rig.project.path("dot.png").toUtf8() +
                 ")\n\n<img src=\"dot.png\">\n\n```py\nx = 1\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n");
        auto *markdown = rig.find<QTextBrowser>("fileMarkdown");
        WAIT_CONTAINS(markdown->toPlainText(), "Title");
        QVERIFY_CONTAINS(markdown->toPlainText(), "Image: secret");
        QVERIFY(!markdown->toHtml().contains("<img"));
        rig.screenshot("files-markdown");
        QTest::keySequence(markdown, QKeySequence::Find);
        QVERIFY(rig.isShown("fileText") && rig.isShown("findInput"));
        rig.click("showSource");
        QVERIFY(markdown->isVisible());

        emit rig.workbench().requests().openFile("missing.txt", 0);
        waitUntil([&] {
            const QWidget *tab = rig.workbench().frame().tab("file:missing.txt");
            return tab && tab->findChild<QWidget *>("emptyState")->isVisible();
        });
    }

    void savesACopy()
    {
        WindowRig rig;
        const QByteArray bytes("\xEF\xBB\xBFone\r\ncaf\xE9\nend");
        rig.project.write("data.txt", bytes);
        rig.clickRow("fileTree", "data.txt");
        rig.click("saveFileButton");
        rig.find<QLineEdit>("fileNameEdit")->setText(rig.home.path("copy.bin"));
        static_cast<QDialog *>(rig.find<QFileDialog>("saveFileDialog"))->accept();
        WAIT_EQUAL(rig.home.read("copy.bin"), bytes);
    }

    void opensByAFewLettersAndSearches()
    {
        WindowRig rig;
        rig.project.write("src/price_list.py", "import os\n\ndef total(café):\n    return café + Tax(1)\n");
        rig.project.write("src/other.py", "tax = 2\n");
        rig.project.write(".gitignore", "ignored.py\n");
        rig.project.write("ignored.py", "tax = 3\n");
        rig.findRow("fileTree", "ignored.py");
        rig.trigger("goToFile");
        rig.type("quickOpenInput", "prli:3");
        rig.screenshot("files-quick-open");
        QTest::keyClick(rig.find("quickOpenInput"), Qt::Key_Return);
        WAIT_EQUAL(rig.find<CodeView>("fileText")->textCursor().block().text(), "def total(café):");

        QTest::keyClicks(rig.find("prompt"), "See @oth");
        rig.findRow("pathCompletions", "src/other.py");
        QTest::keyClick(rig.find("pathCompletions"), Qt::Key_Escape);

        rig.trigger("searchInFiles");
        const QAbstractItemModelTester tester(rig.find<QTreeView>("searchResults")->model());
        rig.type("searchPattern", "tax");
        WAIT_EQUAL(labelText(rig, "searchCount"), "2 lines in 2 files");
        rig.screenshot("files-search");
        rig.type("searchPattern", "(");
        WAIT_EQUAL(labelText(rig, "searchCount"), "1 line in 1 file");
        rig.clickRow("searchResults", "return café");
        WAIT_EQUAL(rig.find<CodeView>("fileText")->currentLine(), 4);
    }
};

QTEST_MAIN(FilesTest)
#include "FilesTest.moc"
