#pragma once

#include "core/agents/History.h"
#include "core/agents/native/ModelCaller.h"

namespace paddock {

// How many of the last turns stay as they are, within a budget. The newest prompt stays in any case while
// the model has not answered it.
qsizetype turnsToKeep(const QList<Turn> &turns, qint64 tokenBudget);

// Has the model summarise all but the last `kept` turns, and records the compaction.
Task<Result<>> compactHistory(ThreadState *thread, ModelCaller *caller, History history, qsizetype kept,
                              qint64 preambleTokens, Cancel cancel);

} // namespace paddock
