#include "tests/support/sandbox/Check.h"
#include "tests/support/ui/WaitFor.h"
#include "ui/code/CodeView.h"
#include "ui/code/EditedText.h"
#include "ui/diff/DiffView.h"

#include <QApplication>
#include <QClipboard>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QRandomGenerator>
#include <QScrollBar>
#include <QSignalSpy>
#include <QTextBlock>
#include <QToolButton>

using namespace paddock;
using namespace paddock::test;

namespace {

QString numberedLines(int count)
{
    QString text;
    for (int line = 1; line <= count; ++line)
        text += QString("value_%1 = %1\n").arg(line);
    return text;
}

QString printed(const QList<FileDiff> &files)
{
    QString text;
    for (const FileDiff &file : files) {
        text += file.path + ' ' + file.change + ' ' + file.notes.join('|') + '\n';
        for (const DiffHunk &hunk : file.text.hunks) {
            for (const DiffLine &line : hunk.lines)
                text += QString("%1 %2 ").arg(line.oldNumber).arg(line.newNumber) + line.text;
        }
    }
    return text;
}

} // namespace

class CodeAndDiffTest : public QObject {
    Q_OBJECT

private slots:
    void highlightsByNameAliasOrPath()
    {
        for (const char *language : {"Python", "python", "py", "src/tool.py"})
            QVERIFY_CONTAINS(highlightHtml("def f(): pass", language),
                             "<span class=\"hl-keyword\">def</span>");
        QVERIFY_CONTAINS(highlightHtml("/* a\nb */", "cpp").section('\n', 1), "hl-comment");
        QVERIFY_CONTAINS(highlightStyleSheet(true), ".hl-keyword{");
    }

    void highlightedCodeStaysText()
    {
        QCOMPARE(highlightHtml("<img src=x>", "no-such-language"), "&lt;img src=x&gt;");
        QVERIFY(!highlightHtml("<script>alert('&')</script>", "html").contains("<script"));
    }

    void aHugeTextArrivesInSlices()
    {
        CodeView view;
        view.show();
        view.setText(numberedLines(60'000), "a.py");
        view.goToLine(59'000);
        QVERIFY(view.blockCount() < 60'000);
        waitUntil([&] { return view.currentLine() == 59'000 && !view.isFilling(); });
        QCOMPARE(view.textCursor().block().text(), "value_59000 = 59000");
    }

    void aHugeLineIsShownInPiecesAndCopiedWhole()
    {
        const QString text = "first\nx" + QString("😀").repeated(5000) + "\nlast";
        CodeView view;
        view.setText(text);
        waitUntil([&] { return !view.isFilling(); });
        QVERIFY(view.blockCount() > 5);
        QVERIFY(view.toPlainText().isValidUtf16());
        view.goToLine(3);
        QCOMPARE(view.textCursor().block().text(), "last");
        QCOMPARE(view.currentLine(), 3);
        view.selectAll();
        view.copy();
        QCOMPARE(QApplication::clipboard()->text(), text);
    }

    void coloursWhatIsInView()
    {
        CodeView view;
        view.show();
        view.setText("return 1\n", "a.py");
        waitUntil([&] { return !view.document()->firstBlock().layout()->formats().isEmpty(); });
    }

    void editingKeepsWhatWasNotEdited_data()
    {
        QTest::addColumn<QString>("before");
        QTest::addColumn<QString>("after");
        const auto row = [](const char *name, const QString &before, const QString &after) {
            QTest::newRow(name) << before << after;
        };
        const QChar mark(QChar::ByteOrderMark);
        row("CRLF", "a\u00a0b\r\nc\r\n", "xa\u00a0b\r\ny\r\nc\r\n");
        row("mixed line ends", "a\nb\r\nc\n", "xa\ny\nb\r\nc\n");
        row("no final line end", "a\r\nb", "xa\r\ny\r\nb");
        row("byte order mark", mark + QString("a\n"), mark + QString("xa\ny\n"));
        row("separators", "a\rb\u2029\x1b\nc\r\u2028", "xa\rb\u2029\x1b\ny\nc\r\u2028");
        row("nothing", "", "x\ny");
    }

    void editingKeepsWhatWasNotEdited()
    {
        QFETCH(QString, before);
        QFETCH(QString, after);
        CodeView view;
        view.setEditable(true);
        view.setText(before);
        QTest::keyClicks(&view, "x");
        view.moveCursor(QTextCursor::EndOfBlock);
        QTest::keyClick(&view, Qt::Key_Return, Qt::ShiftModifier);
        QTest::keyClicks(&view, "y");
        QCOMPARE(view.text(), after);
        while (view.document()->isUndoAvailable())
            view.undo();
        QCOMPARE(view.text(), before);
    }

    void anyEditReadsBackAsItWasShown()
    {
        QRandomGenerator random(5);
        const auto text = [&](const QStringList &parts) {
            QString joined;
            for (int count = random.bounded(12); count > 0; --count)
                joined += parts[random.bounded(parts.size())];
            return joined;
        };
        for (int round = 0; round < 500; ++round) {
            const QString original = text({"a", "b", "\n", "\r\n", "\r", "\x1b"});
            QCOMPARE(withEdits(original, editableLines(original)), original);
            const QStringList edited = text({"a", "b", "\n"}).split('\n');
            QCOMPARE(editableLines(withEdits(original, edited)), edited);
        }
    }

    void aGrowingTextKeepsTheSelection()
    {
        CodeView view;
        view.setText("one\ntw");
        view.moveCursor(QTextCursor::EndOfWord, QTextCursor::KeepAnchor);
        view.updateText("one\ntwo\nthree");
        WAIT_EQUAL(view.toPlainText(), "one\ntwo\nthree");
        QCOMPARE(view.textCursor().selectedText(), "one");
    }

    void aNewerVersionKeepsThePlace()
    {
        CodeView view;
        view.show();
        view.setText(numberedLines(500));
        waitUntil([&] { return !view.isFilling(); });
        view.verticalScrollBar()->setValue(300);
        view.updateText(numberedLines(501));
        waitUntil([&] { return !view.isFilling(); });
        QCOMPARE(view.verticalScrollBar()->value(), 300);
    }

    void findsAndGoesToALine()
    {
        CodeView view;
        view.show();
        view.setText("one\nTwo\nthree\ntwo\n");
        QTest::keySequence(&view, QKeySequence::Find);
        auto *input = view.findChild<QLineEdit *>("findInput");
        QTest::keyClicks(input, "two");
        for (const int line : {2, 4, 2}) {
            QCOMPARE(view.currentLine(), line);
            QTest::keyClick(input, Qt::Key_Return);
        }
        QCOMPARE(view.findChild<QLabel *>("findVerdict")->text(), "2 of 2");
        QTest::keyClicks(input, "!");
        QCOMPARE(view.findChild<QLabel *>("findVerdict")->text(), "No match");

        QTest::keyClick(&view, Qt::Key_G, Qt::ControlModifier);
        view.findChild<QInputDialog *>()->setIntValue(3);
        view.findChild<QInputDialog *>()->accept();
        QCOMPARE(view.currentLine(), 3);
    }

    void readsAUnifiedDiff()
    {
        const QByteArray diff = "diff --git a/x y b/x y\nold mode 100644\nnew mode 100755\n"
                                "--- a/x y\t\n+++ b/x y\t\n@@ -1,2 +1,2 @@\n--- rule\n+++ rule\n\n"
                                "--- /dev/null\n+++ \"b/caf\\303\\251\\t\"\n@@ -0,0 +1 @@\n+new\n"
                                "\\ No newline at end of file\n[cut short]\n";
        const QString expected =
            "x y changed old mode 100644|new mode 100755\n1 -1 -- rule\n-1 1 ++ rule\n2 2 \n"
            "café\t added [cut short]\n-1 1 new";
        QCOMPARE(printed(parseUnifiedDiff(diff)), expected);
        QCOMPARE(printed(parseUnifiedDiff("\xEF\xBB\xBF" + QByteArray(diff).replace("\n", "\r\n"))),
                 expected);
        QVERIFY(parseUnifiedDiff({}).isEmpty());
    }

    void aPrintedDiffReadsBackTheSame()
    {
        QRandomGenerator random(7);
        const QByteArrayList lines{"a\n",           "b\r\n", "-- c\n", "++ d\n",
                                   "@@ -1 +1 @@\n", "\n",    "\\ e\n", "end"};
        const auto text = [&] {
            QByteArray bytes;
            for (int count = random.bounded(1, 25); count > 0; --count)
                bytes += lines[random.bounded(lines.size())];
            return bytes;
        };
        for (int round = 0; round < 200; ++round) {
            const QByteArray before = text();
            const QByteArray after = text() + "z";
            QCOMPARE(printed(parseUnifiedDiff(unifiedDiff("f", before, after))),
                     printed({{"f", "changed", {}, diffText(before, after)}}));
        }
    }

    void marksTheWordsThatChanged()
    {
        const WordDiff words = diffWords("total = price - tax", "total = price + tax * 2");
        QCOMPARE(words.removed, QList<TextRange>({{14, 1}}));
        QCOMPARE(words.added, QList<TextRange>({{14, 1}, {19, 4}}));
        QVERIFY(diffWords("nothing alike", "wholly different").added.isEmpty());
    }

    void sideBySideKeepsRowsLevel()
    {
        const QList<FileDiff> files{{.path = "f", .text = diffText("a\nb\nz\n", "a\nB\nC\nD\nz\n")}};
        const DiffRows rows = layOutDiff(files, {.sideBySide = true});
        QCOMPARE(rows.left.rows.size(), rows.right.rows.size());
        QCOMPARE(rows.left.rows.last().text, "z");
        QCOMPARE(rows.right.rows.last().newNumber, 5);
        QCOMPARE(rows.left.rows[3].text + rows.right.rows[3].text, "bB");
    }

    void bothColumnsKeepThePlaceOfTheUnifiedForm()
    {
        DiffView view;
        view.show();
        view.setTexts("f", {}, numberedLines(9000));
        const auto *before = view.findChild<LineView *>("diffBefore");
        const auto *after = view.findChild<LineView *>("diffAfter");
        waitUntil([&] { return after->blockCount() > 9000; });
        after->verticalScrollBar()->setValue(8000);
        view.setSideBySide(true);
        waitUntil([&] { return before->isVisible() && !before->isFilling() && !after->isFilling(); });
        QCOMPARE(after->verticalScrollBar()->value(), 8000);
        QCOMPARE(before->verticalScrollBar()->value(), 8000);
    }

    void revealsWhatWouldHide()
    {
        DiffView view;
        view.setRevealsHiddenCharacters(true);
        view.setTexts("f.sh", "ok\nsame\n", QChar(0xFEFF) + QString("ok \u202Eevil\u200B\nsame\r\n"));
        waitUntil([&] { return view.text().contains("evil"); });
        QVERIFY_CONTAINS(view.text(), "⟨U+FEFF⟩ok ⟨U+202E⟩evil⟨U+200B⟩\nsame⟨U+000D⟩");
    }

    void buttonsNameTheirFileAndHunk()
    {
        DiffView view;
        view.resize(600, 600);
        view.show();
        view.setActions("Revert file", "Revert");
        view.setTexts("f", numberedLines(20), "x" + numberedLines(20) + "y\n");
        const QSignalSpy hunks(&view, &DiffView::hunkActionTriggered);
        waitUntil([&] { return view.findChild<QToolButton *>("hunkAction0.1") != nullptr; });
        QTest::mouseClick(view.findChild<QToolButton *>("hunkAction0.1"), Qt::LeftButton);
        QCOMPARE(hunks.value(0), QVariantList({0, 1}));
    }

    void anEndlessDiffSaysWhereItStops()
    {
        const QList<FileDiff> files{
            {.path = "f", .text = diffText({}, QByteArray("x\n").repeated(DiffRows::limit + 5))}};
        QVERIFY_CONTAINS(layOutDiff(files, {}).right.rows.last().text, "left out");
    }
};

QTEST_MAIN(CodeAndDiffTest)
#include "CodeAndDiffTest.moc"
