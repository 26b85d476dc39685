#include "tests/support/sandbox/SourceTree.h"

#include <QElapsedTimer>
#include <QRandomGenerator>

namespace paddock::test {

QString sourcePath(int index)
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

void writeSourceTree(const Folder &folder, int files)
{
    for (int index = 0; index < files; ++index)
        folder.write(sourcePath(index), sourceText(index));
}

double median(std::vector<double> values)
{
    std::ranges::sort(values);
    return values.at(values.size() / 2);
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
    return median(times);
}

} // namespace paddock::test
