#include "core/text/Markdown.h"
#include "tests/support/sandbox/Check.h"

using namespace paddock;

class MarkdownTest : public QObject {
    Q_OBJECT

private slots:
    void renders_data()
    {
        QTest::addColumn<QString>("markdown");
        QTest::addColumn<QString>("html");
        QTest::newRow("emphasis") << "a **b**" << "<p>a <strong>b</strong></p>";
        QTest::newRow("table") << "a|b\n-|-\n1|2" << "<td>2</td>";
        QTest::newRow("table with CRLF") << "a|b\r\n-|-\r\n1|2\r\n" << "<td>2</td>";
        QTest::newRow("task") << "- [x] done" << "checked";
        QTest::newRow("home paths") << "~/a and ~/b~" << "~/a and ~/b~";
        QTest::newRow("open fence") << "```\na < b" << "<pre><code>a &lt; b</code></pre>";
        QTest::newRow("inline HTML") << "a QList<int> b" << "QList&lt;int&gt;";
        QTest::newRow("HTML block") << "<script>x()</script>" << "&lt;script&gt;x()";
        QTest::newRow("image") << "![cat](cat.png)" << R"(<a href="cat.png" title="cat.png">Image: cat</a>)";
        QTest::newRow("path with line") << "[a](src/a.py:12)" << R"(href="src/a.py:12")";
        QTest::newRow("false title") << R"([a](https://a.invalid "b"))" << R"(title="https://a.invalid")";
    }

    void renders()
    {
        QFETCH(QString, markdown);
        QFETCH(QString, html);
        QVERIFY_CONTAINS(markdownToHtml(markdown), html);
    }

    void keepsOnlyTheTextOfOtherLinks()
    {
        for (const QString target : {"javascript:x()", "JavaScript:1", "data:text/html,a", "file:///a",
                                     "//a.invalid/b", "vscode://a", "qrc:/a"}) {
            QCOMPARE(markdownToHtml("[a](" + target + ")"), "<p>a</p>\n");
            QCOMPARE(markdownToHtml("![a](" + target + ")"), "<p>Image: a</p>\n");
        }
    }

    void highlightsFencedCode()
    {
        const auto mark = [](const QString &code, const QString &language) { return language + ':' + code; };
        const QStringList blocks = markdownToHtmlBlocks("a\n\n```py title\nx\n```", mark);
        QCOMPARE(blocks.size(), 2);
        QCOMPARE(blocks[1].trimmed(), "<pre><code>py:x</code></pre>");
    }

    void survivesDepthAndLength()
    {
        QVERIFY_CONTAINS(markdownToHtml(QString("> ").repeated(5000) + "deep"), "deep");
        QVERIFY(markdownToHtml(QString(maxMarkdownLength + 1, '<')).startsWith("<pre><code>&lt;"));
    }
};

QTEST_GUILESS_MAIN(MarkdownTest)
#include "MarkdownTest.moc"
