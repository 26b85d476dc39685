#pragma once

#include "core/exchange/Import.h"

namespace paddock {

// A conversation that another maker's agent keeps on this machine.
struct InstalledSession {
    QString agent;
    QString project; // the folder that it worked in
    QString title;
    QString file;
    qint64 time = 0;

    PADDOCK_FIELDS(agent, project, title, file, time)
};

// The newest of them, by project, and the newest project first. It reads files, so call it on a worker.
QList<InstalledSession> installedSessions();
// Imports it as a thread in its project, with its agent. The options are those of Engine::createThread.
Task<Result<ImportReport>> continueSession(Engine &engine, InstalledSession session, QJsonObject options,
                                           ImportWatch watch);

} // namespace paddock
