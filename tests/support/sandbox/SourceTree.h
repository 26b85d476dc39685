#pragma once

#include "tests/support/sandbox/Check.h"

namespace paddock::test {

// A made-up project for benchmarks. A tenth of its files share one folder; the rest lie three deep, fifty to
// a folder.
QString sourcePath(int index);
QByteArray sourceText(int seed);
void writeSourceTree(const Folder &folder, int files);

double median(std::vector<double> values);
double medianMs(int rounds, const std::function<void()> &prepare, const std::function<void()> &work);

} // namespace paddock::test
