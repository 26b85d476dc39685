#pragma once

#include "core/attempts/Standings.h"
#include "core/undo/Fork.h"

// Several forks at one task. `thread` is the one that they start from, or any of them. Call these on core's
// thread.

namespace paddock {

constexpr int maxAttempts = 100;

struct AttemptsRequest {
    event::Prompt prompt;       // without text, they go on with the task
    QList<QJsonObject> options; // one for each attempt: the keys of Settings that differ
    bool stopsAtFirstPass = false;
    QString snapshot; // where they start, as in ForkRequest
    qint64 afterEvent = 0;
};

// Makes the forks, all with the same files, and queues them in the journal. Nothing runs yet. Gives the
// first, by which the others are found also once the thread has started more.
Task<Result<QString>> queueAttempts(Engine &engine, QString thread, AttemptsRequest request, Cancel cancel);
// Runs those that are queued or were cut off; if there are none, those that ended at a limit or failed.
// `cancel` only keeps them from starting.
Task<Result<Standings>> runAttempts(Engine &engine, QString thread, Cancel cancel = {});
Task<Result<>> stopAttempts(Engine &engine, QString thread);
Task<Result<Standings>> standingsOf(Engine &engine, QString thread);

} // namespace paddock
