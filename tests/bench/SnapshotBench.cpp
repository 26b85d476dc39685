// Times snapshots beside a shadow git repository on the same tree. Usage: SnapshotBench [FILES]
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/sandbox/SnapshotRig.h"

#include <QCoreApplication>
#include <QElapsedTimer>
#include <QRandomGenerator>
#include <unistd.h>

using namespace paddock;
using namespace paddock::test;

namespace {

// A tenth of the files share one folder; the rest lie three deep, fifty to a folder.
QString pathOf(int index)
{
    return index % 10 == 0 ? QString("flat/%1.txt").arg(index)
                           : QString("src/%1/%2/%3.txt").arg(index / 2500).arg(index / 50 % 50).arg(index);
}

QByteArray sourceText(int seed)
{
    QRandomGenerator random(seed);
    QByteArray text;
    for (int line = random.bounded(10, 60); line > 0; --line)
        text += "    const value" + QByteArray::number(random.bounded(1000)) + " = compute(" +
                QByteArray::number(random.generate()) + ");\n";
    return text;
}

double medianMs(int rounds, const std::function<void()> &prepare, const std::function<void()> &work)
{
    std::vector<double> times;
    for (int round = 0; round < rounds; ++round) {
        prepare();
        QElapsedTimer timer;
        timer.start();
        work();
        times.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

} // namespace

int main(int argc, char **argv)
{
    const QCoreApplication application(argc, argv);
    const int files = argc > 1 ? QByteArray(argv[1]).toInt() : 50'000;
    if (files < 20) {
        fputs("Usage: SnapshotBench [FILES], with at least 20 files.\n", stderr);
        return 2;
    }
    SnapshotRig rig;
    for (int index = 0; index < files; ++index)
        rig.folder.write(pathOf(index), sourceText(index));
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
    compare("one file", 51, 5, [&] { rig.folder.write(pathOf(11), sourceText(++edits)); });
    compare("one file in a large folder", 51, 5, [&] { rig.folder.write(pathOf(10), sourceText(++edits)); });
    compare("no change", 51, 5, [] {});
    return 0;
}
