#include "ui/terminal/Emulator.h"

#include "tests/support/sandbox/Check.h"
#include "ui/output/StoredOutput.h"

#include <QKeyEvent>
#include <QRandomGenerator>

using namespace paddock;
using namespace paddock::test;

namespace {

constexpr auto Log = Emulator::Kind::Log;
constexpr auto Terminal = Emulator::Kind::Terminal;
constexpr auto Out = OutputStream::Out;

QString shownText(const Emulator &emulator)
{
    return emulator.text({{0, 0}, {emulator.shownEndRow() - 1, 10'000}});
}

} // namespace

class EmulatorTest : public QObject {
    Q_OBJECT

private slots:
    void showsALogHoweverItIsSplit_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("text");
        const auto row = [](const char *name, QByteArray bytes, QString text) {
            QTest::newRow(name) << bytes << text;
        };
        row("scrollback", "1\n2\n3\n4\n5\n", "1\n2\n3\n4\n5");
        row("wrapped line", "0123456789abcdefghijk\nx", "0123456789abcdefghijk\nx");
        row("full line", "0123456789\nx", "0123456789\nx");
        row("frames", "100 of\r\x1b[K5%", "5%");
        row("two-line progress", "a 1\nb 1\n\x1b[2Aa 2\nb 2\n", "a 2\nb 2");
        row("characters", "日本e\xcc\x81😀\xff\xc2\x9b!", "日本e\u0301😀\ufffd!");
        row("title and clipboard", "\x1b]0;t\a\x1b]52;c;eA==\x1b\\x", "x");
        row("clearing", "kept\n\x1b[H\x1b[2J\x1b[?1049h\033cnext", "kept\nnext");
        row("repeat", "\x1b[5b-\x1b[2b", "---");
        row("long parameter list", "\x1b[" + QByteArray("1;").repeated(40) + "mx", "x");
    }

    void showsALogHoweverItIsSplit()
    {
        QFETCH(QByteArray, bytes);
        QFETCH(QString, text);
        for (qsizetype piece = 1; piece <= bytes.size(); ++piece) {
            Emulator emulator(Log, {10, 3});
            for (qsizetype at = 0; at < bytes.size(); at += piece)
                emulator.write(Out, bytes.mid(at, piece));
            QCOMPARE(shownText(emulator), text);
        }
    }

    void keepsColourAndStream()
    {
        Emulator emulator(Log, {20, 3});
        emulator.write(Out, "\x1b[1;31ma\x1b[0mb\x1b[48;2;255;0;0mc\x1b[m\n");
        emulator.write(OutputStream::Err, "d\n");
        const std::vector<Cell> &cells = emulator.row(0).cells;
        QVERIFY(cells[0].style == (CellStyle{.foreground = 2, .bold = true}));
        QVERIFY(cells[1].style == CellStyle());
        QVERIFY(cells[2].style == CellStyle{.background = CellStyle::rgbFlag | 0xf00});
        QVERIFY(!emulator.row(0).isError && emulator.row(1).isError);
    }

    void findsAcrossWrapsAndRoundTheEnd()
    {
        Emulator emulator(Log, {10, 3});
        emulator.write(Out, "12345678Needle\nnee\ndle\n日本 NEEDLE");
        const PlaceRange first = emulator.find("needle", {}, false).value();
        QCOMPARE(emulator.text(first), "Needle");
        const PlaceRange second = emulator.find("needle", first.end, false).value();
        QCOMPARE(emulator.text(second), "NEEDLE");
        QVERIFY(emulator.find("needle", second.end, false)->begin == first.begin);
        QVERIFY(emulator.find("needle", first.begin, true)->begin == second.begin);
        QVERIFY(emulator.find("日本", {}, false) && !emulator.find("absent", {}, false));
    }

    void aFullScreenProgramLeavesTheShellAsItWas()
    {
        Emulator emulator(Terminal, {20, 4});
        emulator.write(Out, "1\r\n2\r\n3\r\n$ \x1b[?1049h\x1b[Habcd\x1b[H\x1b[P\x1b[2@\r\n\n\n\n\n\x1b[Hvi");
        QCOMPARE(shownText(emulator).trimmed(), "vi");
        emulator.resize({15, 2});
        emulator.write(Out, "\x1b[?1049lls");
        QCOMPARE(shownText(emulator), "1\n2\n3\n$ ls");
        emulator.write(Out, "\r\x1b[P\x1b[3@");
        QCOMPARE(shownText(emulator), "1\n2\n3\n    ls");
    }

    void sendsKeysAndSafePastes()
    {
        Emulator emulator(Terminal, {20, 4});
        emulator.press({QEvent::KeyPress, Qt::Key_C, Qt::ControlModifier});
        emulator.press({QEvent::KeyPress, Qt::Key_Up, Qt::NoModifier});
        emulator.press({QEvent::KeyPress, Qt::Key_B, Qt::AltModifier, "b"});
        emulator.press({QEvent::KeyPress, Qt::Key_Return, Qt::ShiftModifier});
        QCOMPARE(emulator.takeInput(), "\x03\x1b[A\033b\r");
        emulator.write(Out, "\x1b[?2004h");
        emulator.paste("a\x1b[201~\r\nb");
        QCOMPARE(emulator.takeInput(), "\x1b[200~a[201~\rb\x1b[201~");
    }

    void survivesRandomSequences()
    {
        const QByteArrayList parts{"\x1b[",       "\x1b[",
                                   "\x1b",        "\x1b[?1049h",
                                   "\x1b[?1049l", "\x1b[?7l",
                                   "\0337",       "\0338",
                                   ";",           "0",
                                   "3",           "38;5;",
                                   "9999",        "\n",
                                   "\r",          "\t",
                                   "\b",          "日",
                                   "\xcc\x81",    "\xe2\x80\x8b",
                                   "\xf0",        "some longer text"};
        QRandomGenerator random(11);
        for (const auto kind : {Log, Terminal}) {
            Emulator emulator(kind, {20, 5});
            for (int step = 0; step < 150'000; ++step) {
                if (step % 200 == 0)
                    emulator.resize({random.bounded(20, 40), random.bounded(2, 9)});
                emulator.write(Out, random.bounded(3) ? parts[random.bounded(int(parts.size()))]
                                                      : QByteArray(1, char(random.bounded(128))));
            }
            emulator.write(Out, "\n\x1b[!p\x1b(B\x0f\r\nalive");
            QVERIFY(shownText(emulator).contains("alive"));
        }
    }

    void aLogOfTooManyLinesShowsBothEnds()
    {
        const Folder folder;
        CommandLog log(folder.path("log"), 8 << 20);
        for (int chunk = 0; chunk < 7; ++chunk)
            log.add(Out, QByteArray::number(chunk).append('\n').repeated(33'333));
        log.finish();
        QByteArray shown;
        for (const LogChunk &chunk : must(StoredOutput::load(folder.path("log"))).chunks)
            shown += chunk.bytes;
        QCOMPARE(shown.count('\n'), StoredOutput::maxLines + 1);
        QVERIFY(shown.contains("2\n3\n\x1b[m[... 33331 lines") && shown.contains("...]\n3\n4\n"));
        must(StoredOutput::save(folder.path("log"), folder.path("saved")));
        QCOMPARE(folder.read("saved").size(), 7 * 33'333 * 2);
    }
};

QTEST_GUILESS_MAIN(EmulatorTest)
#include "EmulatorTest.moc"
