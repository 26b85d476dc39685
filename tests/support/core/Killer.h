#pragma once

#include "tests/support/core/Cli.h"

#include <QRandomGenerator>

namespace paddock::test {

// Runs `paddock` and kills it, or one of its own helper processes, on the way.
class Killer {
public:
    explicit Killer(quint32 seed) : random(seed) {}

    // At its nth write to disk, from 1.
    CliResult atSync(Cli &paddock, const QStringList &arguments, int nth);
    // At a random moment within `spanMs`. The victim is paddock, paddock-guest or paddock-script.
    CliResult atRandom(Cli &paddock, const QStringList &arguments, const QString &victim, int spanMs);

    QRandomGenerator random;
    int kills = 0; // those that hit a live process
};

// The processes that work in the folder or name it.
QList<qint64> processesUsing(const QString &folder);

} // namespace paddock::test
