#pragma once

#include "tests/support/core/MockModel.h"
#include "tests/support/sandbox/Check.h"

#include <QProcess>

namespace paddock::test {

struct CliResult {
    int status = -1; // -1 when a signal ended it
    QByteArray out;
    QString err;

    QList<QJsonObject> lines(const QString &type = {}) const; // of --json; a cut-off last one is left out
    QString thread() const { return lines("thread").value(0)["id"].toString(); }
    QString interrupt() const { return lines("interrupt").value(0)["id"].toString(); }
};

// The real `paddock` program on throw-away folders, with a mock model.
class Cli {
public:
    Cli();

    Folder home;
    Folder workspace;
    MockModel model;
    QProcessEnvironment environment;

    // It runs in the workspace, with nothing on standard input.
    std::unique_ptr<QProcess> start(const QStringList &arguments) const;
    CliResult operator()(const QStringList &arguments) const;
    // The arguments of `run --json` against the mock.
    QStringList runArguments(const QStringList &options = {}, const QString &prompt = "Go") const;
    CliResult run(const QStringList &options = {}, const QString &prompt = "Go") const;

    static CliResult finish(QProcess &process);
};

} // namespace paddock::test
