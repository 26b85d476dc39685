#pragma once

#include "base/Async.h"
#include "base/Json.h"

#include <QStringList>

class QProcess;

namespace paddock {

// A program to run on this machine, outside any sandbox.
struct HostCommand {
    QString program;
    QStringList arguments;
    QStringList variables; // NAME=value, added to Paddock's own
    bool inheritsEnvironment = true;
    QString folder;        // where it starts
    bool cleansUp = false; // it is asked to end, and not killed, so that it can remove its locks

    PADDOCK_FIELDS(program, arguments, variables)
};

// Starts it in a session of its own, so that a Ctrl+C meant for Paddock does not reach it.
// `ended` is called exactly once, from the event loop, also when it fails to start.
void startHostProcess(QProcess &process, const HostCommand &command, const std::function<void()> &ended);
void killGroup(const QProcess &process);
// What an ended process said on stderr, or else how it ended.
QString failureOf(const QProcess &process, const QByteArray &errors);

// Gives its standard output. Any exit status but 0 is an error.
Task<Result<QByteArray>> runOnHost(HostCommand command, Cancel cancel = {}, QByteArray input = {},
                                   std::chrono::seconds patience = std::chrono::minutes(2));

// One line for a POSIX shell, with each word quoted.
QString shellWords(const QStringList &words);

} // namespace paddock
