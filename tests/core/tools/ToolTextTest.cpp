#include "core/text/TextFile.h"
#include "core/tools/builtin/CommandLog.h"
#include "core/tools/builtin/StreamCapture.h"
#include "core/tools/builtin/StreamScrubber.h"
#include "tests/support/sandbox/Check.h"

#include <QRandomGenerator>
#include <QStringEncoder>

using namespace paddock;
using namespace paddock::test;

namespace {

QString captured(const QByteArray &bytes, qsizetype pieceSize, qsizetype maxCharacters = 30'000)
{
    StreamCapture capture(maxCharacters);
    for (qsizetype at = 0; at < bytes.size(); at += pieceSize)
        capture.add(bytes.mid(at, pieceSize));
    return capture.text();
}

QByteArray wide(const QString &text, bool littleEndian = true)
{
    return QStringEncoder(littleEndian ? QStringEncoder::Utf16LE
                                       : QStringEncoder::Utf16BE)(QChar(0xfeff) + text);
}

} // namespace

class ToolTextTest : public QObject {
    Q_OBJECT

private slots:
    void editKeepsAllOtherBytes_data()
    {
        QTest::addColumn<QByteArray>("before");
        QTest::addColumn<QString>("oldText");
        QTest::addColumn<QString>("newText");
        QTest::addColumn<QByteArray>("after");
        const auto row = [](const char *name, QByteArray before, QString oldText, QString newText,
                            QByteArray after) {
            QTest::newRow(name) << before << oldText << newText << after;
        };
        row("crlf", "a\r\nb\r\n", "a\nb", "a\nB", "a\r\nB\r\n");
        row("crlf given", "a\r\nb\r\n", "a\r\nb", "a\r\nB", "a\r\nB\r\n");
        row("crlf given for lf", "a\nb\n", "a\r\nb", "a\r\nB", "a\nB\n");
        row("crlf, new line", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc");
        row("crlf at both edges", "a\r\nb\r\nc", "\nb\n", "\n", "a\r\nc");
        row("mixed", "a\r\nb\nc\r\n", "b", "x\ny", "a\r\nx\ny\nc\r\n");
        row("mixed, with context", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd\n", "a\nb\nC\nd\n", "a\r\nb\nC\r\nd\n");
        row("no final line end", "a\nb", "a", "A", "A\nb");
        row("lone return", "a\rb\r\n", "b", "B", "a\rB\r\n");
        row("long line", QByteArray(3 << 20, 'x') + "a", "xa", "xb", QByteArray(3 << 20, 'x') + "b");
        row("bom", "\xef\xbb\xbfone\n", "one", "two", "\xef\xbb\xbftwo\n");
        row("bom given", "\xef\xbb\xbfone\n", "\ufeffone", "\ufefftwo", "\xef\xbb\xbftwo\n");
        row("latin-1 elsewhere", "caf\xe9\nx\n", "x", "y", "caf\xe9\ny\n");
        row("no patterns", "x", "x", R"($& $$ $1 \1 %1)", R"($& $$ $1 \1 %1)");
        row("utf-16le", wide("a\r\n😀\r\n"), "a\n😀", "é\nb", wide("é\r\nb\r\n"));
        row("utf-16be", wide("a\n", false), "a", "b", wide("b\n", false));
    }

    void editKeepsAllOtherBytes()
    {
        QFETCH(QByteArray, before);
        QFETCH(QString, oldText);
        QFETCH(QString, newText);
        QFETCH(QByteArray, after);
        QCOMPARE(must(edited(before, oldText, newText, false)).bytes, after);
    }

    void editSaysWhyItFails()
    {
        QVERIFY_CONTAINS(errorOf(edited("x\ny\nx\n", "x", "z", false)), "2 times (lines 1, 3)");
        QVERIFY_CONTAINS(errorOf(edited("aaa", "aa", "b", false)), "not unique");
        QVERIFY_CONTAINS(errorOf(edited("x", "y", "z", true)), "not found");
        QVERIFY_CONTAINS(errorOf(edited("\tif x:\n\t\ty", "  if x:\n    y", "z", false)), "indentation");
        QVERIFY_CONTAINS(errorOf(edited("x", "", "z", true)), "empty");
        QVERIFY_CONTAINS(errorOf(edited("x", "x", "x", false)), "the same");
        QVERIFY_CONTAINS(errorOf(edited(QByteArray("x\0", 2), "x", "y", false)), "binary");
        QVERIFY_CONTAINS(errorOf(edited("caf\xe9 x", "x", "é", false)), "not UTF-8");
        // Shift-JIS whose bytes are in part valid UTF-8, and one whose second byte is a backslash.
        QVERIFY_CONTAINS(errorOf(edited("\xcc\xa7\x93\xfa x", "x", "本", false)), "not UTF-8");
        QVERIFY_CONTAINS(errorOf(edited("\x95\\n", "\\n", "x", false)), "not UTF-8");
        QVERIFY_CONTAINS(errorOf(edited(QByteArray(5000, 'x'), "x", QString(10'000, 'y'), true)), "32 MiB");
    }

    void replacingAllAgreesWithPlainReplacement()
    {
        QRandomGenerator random(7);
        const auto text = [&](int most) {
            QString made;
            for (int left = random.bounded(1, most); left > 0; --left)
                made += QString("ab\né")[random.bounded(4)];
            return made;
        };
        const auto crlf = [](QString lines) { return lines.replace("\n", "\r\n").toUtf8(); };
        for (int round = 0; round < 2000; ++round) {
            const QString file = text(30) + '\n';
            const QString oldText = text(4);
            const QString newText = 'X' + text(4);
            const auto result = edited(crlf(file), oldText, newText, true);
            QCOMPARE(result.has_value(), file.contains(oldText));
            if (result)
                QCOMPARE(result->bytes, crlf(QString(file).replace(oldText, newText)));
        }
    }

    void overwritingKeepsTheFormat()
    {
        QCOMPARE(must(overwritten("\xef\xbb\xbfold", "new")), "\xef\xbb\xbfnew");
        QCOMPARE(must(overwritten("\xef\xbb\xbfold", "\ufeffnew")), "\xef\xbb\xbfnew");
        QCOMPARE(must(overwritten("x\r\n", "a\nb\n")), "a\r\nb\r\n");
        QCOMPARE(must(overwritten("x\n", "a\r\nb\n")), "a\r\nb\n");
        QCOMPARE(must(overwritten(wide("x"), "é")), wide("é"));
        QVERIFY_CONTAINS(errorOf(overwritten("caf\xe9", "é")), "not UTF-8");
        QCOMPARE(must(overwritten({}, "é\n")), "é\n");
        QVERIFY_CONTAINS(errorOf(overwritten("é \xff", "é \ufffd more")), "not UTF-8");
        QCOMPARE(must(overwritten("é \ufffd", "\ufffd")), "\ufffd");
    }

    void captureCleansHoweverItIsSplit_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("text");
        const auto row = [](const char *name, QByteArray bytes, QString text) {
            QTest::newRow(name) << bytes << text;
        };
        row("split dash, then a bad byte", "\xe2\x80\x94\xff", "—\ufffd");
        row("colour", "\x1b[1;31mred\x1b[0m\x1b(B.", "red.");
        row("frames", "a\n10%\r\x1b[K100%\r5\r\nb", "a\n5\nb");
        row("last frame kept", "one\rtwo\r", "two");
        row("column one", "one\x1b[1Gtwo", "two");
        row("link", "\x1b]8;;http://x\x1b\\text\x1b]8;;\a!", "text!");
        row("unended title", "\x1b]0;title\nnext", "\nnext");
        row("crlf", "a\r\nb\r\r\n", "a\nb\n");
    }

    void captureCleansHoweverItIsSplit()
    {
        QFETCH(QByteArray, bytes);
        QFETCH(QString, text);
        for (qsizetype piece = 1; piece <= bytes.size(); ++piece)
            QCOMPARE(captured(bytes, piece), text);
    }

    void captureCountsWhatItLeavesOut()
    {
        QCOMPARE(captured(QByteArray(1000, 'x'), 7, 1000), QString(1000, 'x'));
        for (const int count : {501, 2000, 50'000}) {
            for (const QByteArray prefix : {"", "x"}) {
                const QString text = captured(prefix + QByteArray("😀").repeated(count) + prefix, 999, 1000);
                QVERIFY(text.size() <= 1000);
                QVERIFY(text.isValidUtf16());
                QVERIFY(!text.contains(QChar::ReplacementCharacter));
                QCOMPARE(text.count("😀") + text.section(' ', 1, 1).toInt(), count);
            }
        }
    }

    void scrubberCatchesSecretsAcrossPieces()
    {
        Secrets secrets;
        secrets.add("hunter2-hunter2");
        const QByteArray stream = "a hunter2-hunter2 b hunter2-hunter2hunter2-hunter2 hunt";
        for (qsizetype piece = 1; piece < stream.size(); ++piece) {
            StreamScrubber scrubber(secrets);
            QByteArray out;
            for (qsizetype at = 0; at < stream.size(); at += piece)
                out += scrubber.add(stream.mid(at, piece));
            QCOMPARE(out + scrubber.finish(), secrets.scrub(stream));
        }
    }

    void logKeepsStreamsAndBothEnds()
    {
        const Folder folder;
        CommandLog silent(folder.path("logs/silent"), 4096);
        QVERIFY(!silent.finish());
        QVERIFY(!folder.has("logs"));

        CommandLog log(folder.path("logs/loud"), 4096);
        log.add(OutputStream::Err, "first");
        for (int round = 0; round < 100; ++round)
            log.add(OutputStream::Out, QByteArray(1000, '#'));
        log.add(OutputStream::Err, "last");
        QVERIFY(log.finish());
        QVERIFY(folder.read("logs/loud").size() <= 4096);
        const QList<LogChunk> chunks = must(CommandLog::read(folder.path("logs/loud")));
        QVERIFY(chunks.first().stream == OutputStream::Err && chunks.first().bytes == "first");
        QVERIFY(chunks.last().stream == OutputStream::Err && chunks.last().bytes == "last");
        QByteArray all;
        for (const LogChunk &chunk : chunks)
            all += chunk.bytes;
        QCOMPARE(all.count('#') + QString(all).section(' ', 1, 1).toInt(), 100'000);

        folder.write("logs/cut", folder.read("logs/loud").left(20));
        QCOMPARE(must(CommandLog::read(folder.path("logs/cut"))).first().bytes, "first");
    }
};

QTEST_GUILESS_MAIN(ToolTextTest)
#include "ToolTextTest.moc"
