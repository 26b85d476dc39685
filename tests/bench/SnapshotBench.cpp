// Times snapshots beside a shadow git repository on the same tree. Usage: SnapshotBench [FILES]
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/sandbox/SnapshotRig.h"
#include "tests/support/sandbox/SourceTree.h"

#include <QCoreApplication>
#include <unistd.h>

using namespace paddock;
using namespace paddock::test;

int main(int argc, char **argv)
{
    const QCoreApplication application(argc, argv);
    const int files = argc > 1 ? QByteArray(argv[1]).toInt() : 50'000;
    if (files < 20) {
        fputs("Usage: SnapshotBench [FILES], with at least 20 files.\n", stderr);
        return 2;
    }
    SnapshotRig rig;
    writeSourceTree(rig.folder, files);
    const QString git = "git --git-dir=" + rig.data.path("git") + " --work-tree=. ";
    runShell(rig.folder.path(), git + "init -q");
    const auto gitBytes = [&] {
        return runShell(rig.data.path(), "du -sB1 git/objects").split('\t').first().toLongLong();
    };

    const auto compare = [&](const char *name, int rounds, int gitRounds,
                             const std::function<void()> &change) {
        const qint64 stored = rig.storedBytes();
        const double ours = medianMs(rounds, change, [&] { rig.scan(); });
        const qint64 grown = rig.storedBytes() - stored;
        runShell(rig.folder.path(), rounds > 1 ? git + "add -A && " + git + "write-tree" : "true");
        const qint64 gitStored = gitBytes();
        const double theirs = medianMs(
            gitRounds, change, [&] { runShell(rig.folder.path(), git + "add -A && " + git + "write-tree"); });
        puts(jsonText(QJsonObject{{"case", name},
                                  {"files", files},
                                  {"ms", ours},
                                  {"gitMs", theirs},
                                  {"timesFaster", theirs / ours},
                                  {"bytes", grown / rounds},
                                  {"gitBytes", (gitBytes() - gitStored) / gitRounds}})
                 .constData());
        fflush(stdout);
        rig.scan();
        sync();
    };
    int edits = files;
    compare("first", 1, 1, [] { sync(); });
    compare("new process", 3, 3, [&] { rig.reopen(); });
    compare("one file", 51, 5, [&] { rig.folder.write(sourcePath(11), sourceText(++edits)); });
    compare("one file in a large folder", 51, 5,
            [&] { rig.folder.write(sourcePath(10), sourceText(++edits)); });
    compare("no change", 51, 5, [] {});
    return 0;
}
