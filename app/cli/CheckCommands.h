#pragma once

#include "app/cli/Command.h"

namespace paddock {
class Session;
}

namespace paddock::cli {

// The arguments of each attempt, with one of the models and one of the agents. None without --attempts.
Result<QList<Arguments>> dealAttempts(const Arguments &arguments);
// Those of the thread that they start from, which keeps its own model and agent.
Arguments forSource(const QList<Arguments> &dealt);
// The threads of each round that was started from this one; with `onlyIfLast`, none if it has gone on since.
QList<QStringList> attemptsFrom(Session &source, bool onlyIfLast);

// Both print the attempts as they go and then their ranks, and give the exit status.
Task<Result<int>> startAttempts(Engine &engine, Session &source, QList<Arguments> dealt, QString prompt,
                                Cancel cancel);
Task<Result<int>> followAttempts(Engine &engine, Session &source, QString member, bool json, Cancel cancel);

} // namespace paddock::cli
