#include "sandbox/snapshots/Patch.h"
#include "sandbox/snapshots/TextDiff.h"
#include "sandbox/snapshots/TreeMerge.h"
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/sandbox/SnapshotRig.h"

using namespace paddock;
using namespace paddock::snapshots;
using namespace paddock::test;

namespace {

Hash after(SnapshotRig &rig, const QString &script)
{
    runShell(rig.folder.path(), script);
    return rig.scan().root;
}

// Each file with its content, on one line.
QString contents(const SnapshotRig &rig)
{
    return runShell(rig.folder.path(), "find . -type f -printf '%P=' -exec sh -c 'cat \"$0\" | tr \"\\n\\0\" "
                                       "\" ?\"; echo' {} ';' | LC_ALL=C sort")
        .simplified();
}

} // namespace

class TreeChangeTest : public QObject {
    Q_OBJECT

private slots:
    void restores_data()
    {
        QTest::addColumn<QString>("start");
        QTest::addColumn<QString>("change");
        QTest::addColumn<QString>("path");
        QTest::addColumn<QString>("expected");
        const QString repository =
            "mkdir -p .git/objects .git/refs; echo one > .git/HEAD; echo c > .git/config";
        QTest::newRow("keeps what is left out")
            << "echo 1 > a" << "mkdir -p web/cache; touch web/cache/CACHEDIR.TAG; echo w > web/w" << ""
            << "a=1 web/cache/CACHEDIR.TAG=";
        QTest::newRow("keeps a cache")
            << "echo 1 > a" << "mkdir target; touch target/CACHEDIR.TAG" << "" << "a=1 target/CACHEDIR.TAG=";
        QTest::newRow("keeps a file that grew too large")
            << "echo 1 > a" << "echo 123456789012 > a" << "" << "a=123456789012";
        QTest::newRow("keeps a file that was too large")
            << "echo 123456789012 > a" << "echo 1 > a" << "" << "a=1";
        QTest::newRow("keeps commits") << repository + "; echo 1 > a" << "echo two > .git/HEAD; echo 2 > a"
                                       << "" << ".git/HEAD=two .git/config=c a=1";
        QTest::newRow("keeps a new repository")
            << "echo 1 > a" << repository << "" << ".git/HEAD=one .git/config=c a=1";
        QTest::newRow("puts back a repository")
            << repository << "rm -r .git" << "" << ".git/HEAD=one .git/config=c";
        QTest::newRow("refills a gutted repository")
            << repository << "rm -r .git/[Hor]*; echo d > .git/config" << "" << ".git/HEAD=one .git/config=d";
        QTest::newRow("a repository on request")
            << repository << "echo two > .git/HEAD" << ".git" << ".git/HEAD=one .git/config=c";
        QTest::newRow("one file") << "mkdir d; echo 1 | tee d/a d/ab b" << "echo 2 | tee d/a d/ab b" << "d/a"
                                  << "b=2 d/a=1 d/ab=2";
        QTest::newRow("one file of a deleted folder")
            << "mkdir d; echo 1 | tee d/a d/b" << "rm -r d" << "d/a" << "d/a=1";
        QTest::newRow("one new file")
            << "echo 1 > a" << "mkdir d; echo 2 | tee d/a d/b" << "d/a" << "a=1 d/b=2";
    }

    void restores()
    {
        QFETCH(QString, start);
        QFETCH(QString, change);
        QFETCH(QString, path);
        QFETCH(QString, expected);
        SnapshotRig rig({.maxFileBytes = 10});
        const Hash first = after(rig, start);
        after(rig, change);
        const RestorePlan plan =
            rig.restore(first, path.isEmpty() ? RestoreScope() : RestoreScope{{path.toStdString()}});
        QCOMPARE(contents(rig), expected);
        QVERIFY(plan.result == rig.scanFromScratch());
    }

    void merges_data()
    {
        QTest::addColumn<QString>("ours");
        QTest::addColumn<QString>("theirs");
        QTest::addColumn<QString>("expected");
        QTest::addColumn<int>("conflicts");
        QTest::newRow("other files") << "echo o > o" << "echo t > t; rm -r d" << "f=1 2 3 4 5 o=o t=t" << 0;
        QTest::newRow("other lines") << "sed -i s/1/o/ f" << "sed -i s/5/t/ f" << "d/x=x f=o 2 3 4 t" << 0;
        QTest::newRow("the same change") << "echo s > f" << "echo s > f" << "d/x=x f=s" << 0;
        QTest::newRow("the same line") << "sed -i s/1/o/ f" << "sed -i s/1/t/ f"
                                       << "d/x=x f=<<<<<<< folder o ======= t >>>>>>> copy 2 3 4 5" << 1;
        QTest::newRow("binary") << "printf 'o\\0' > f" << "printf 't\\0' > f" << "d/x=x f.from-copy=t? f=o?"
                                << 1;
        QTest::newRow("deleted here") << "rm -r d" << "echo t > d/x" << "d/x=t f=1 2 3 4 5" << 1;
        QTest::newRow("deleted there") << "echo o > d/x" << "rm -r d" << "d/x=o f=1 2 3 4 5" << 1;
        QTest::newRow("new file in a deleted folder")
            << "echo o > d/o" << "rm -r d" << "d/o=o f=1 2 3 4 5" << 0;
        QTest::newRow("file and folder")
            << "echo o > n" << "mkdir n; echo t > n/t" << "d/x=x f=1 2 3 4 5 n.from-copy/t=t n=o" << 1;
        QTest::newRow("kinds swapped")
            << "true" << "rm -r d f; mkdir f; echo t | tee d f/t" << "d=t f/t=t" << 0;
        QTest::newRow("never a repository")
            << "true" << "mkdir -p d/.git/hooks; echo t > d/.git/hooks/h" << "d/x=x f=1 2 3 4 5" << 0;
    }

    void merges()
    {
        QFETCH(QString, ours);
        QFETCH(QString, theirs);
        QFETCH(QString, expected);
        QFETCH(int, conflicts);
        SnapshotRig rig;
        const Hash base = after(rig, "seq 5 > f; mkdir d; echo x > d/x");
        const Hash copy = after(rig, theirs);
        rig.moveTo(base);
        Store store(rig.storePath());
        const MergedTree merged = mergeTrees(store, base, after(rig, ours), copy);
        store.commit();
        rig.moveTo(merged.root);
        QCOMPARE(contents(rig), expected);
        QCOMPARE(std::ssize(merged.conflicts), conflicts);
    }

    void aPatchAppliesWithGit()
    {
        SnapshotRig rig;
        const Hash before = after(rig, "umask 022; seq 30 > text; printf 'a\\r\\nb\\r\\n' > crlf; printf "
                                       "open > open; printf 'a\\0b' | tee binary gone-binary;"
                                       "touch gone-empty filled script; echo x | tee gone 'a space' to-link "
                                       "to-folder emptied; ln -s text link;"
                                       "mkdir to-file; echo x > to-file/x; printf 'caf\\351\\n' > latin");
        const Hash changed = after(rig, "umask 022; sed -i s/2/two/ text; printf 'a\\r\\nB\\r\\n' > crlf; "
                                        "printf opened > open; printf 'c\\0d' | tee binary new-binary;"
                                        "rm -r gone* to-*; touch new-empty; : > emptied; chmod +x script; ln "
                                        "-sf crlf link; ln -s text to-link; mkdir to-folder;"
                                        "echo y | tee filled 'a space' to-file to-folder/y $'tab\\t\\042' "
                                        "$'caf\\351' $'new\\nline' >> latin");
        const QStringList expected = dumpFolder(rig.folder.path());
        QByteArray patch;
        Store store(rig.storePath());
        writePatch(store, before, changed, [&](const QByteArray &part) { patch += part; });
        rig.data.write("patch", patch);
        rig.moveTo(before);
        runShell(rig.folder.path(), "umask 022; git apply " + rig.data.path("patch"));
        QCOMPARE(dumpFolder(rig.folder.path()), expected);
    }

    void hunksCanBeTakenBackOneByOne()
    {
        const QByteArray middle = "1\n2\n3\n4\n5\n6\n7\n8\n";
        const QByteArray edited = "new\n" + middle + "end";
        const TextDiff diff = diffText("old\r\n" + middle, edited);
        QCOMPARE(diff.hunks.size(), 2);
        QCOMPARE(diff.added, 2);
        QCOMPARE(must(withoutHunk(edited, diff.hunks[0])), "old\r\n" + middle + "end");
        QCOMPARE(must(withoutHunk(edited, diff.hunks[1])), "new\n" + middle);
        QVERIFY(!withoutHunk("other", diff.hunks[0]));
        QVERIFY(diffText("a", QByteArray("\0", 1)).binary);
        QCOMPARE(unifiedDiff("f", std::nullopt, "a\n"), "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n");
    }
};

QTEST_GUILESS_MAIN(TreeChangeTest)
#include "TreeChangeTest.moc"
