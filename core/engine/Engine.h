#pragma once

#include "core/agents/Agent.h"

namespace paddock {

class Session;

// Opens and closes threads. It lives on one thread of execution, which starts every process. The window and
// the command line are both its clients.
class Engine {
public:
    static Result<std::unique_ptr<Engine>> open(const Paths &paths);

    const Paths &paths() const { return m_paths; }
    Journal &journal() { return *m_journal; }
    Notifier &notifier() { return m_notifier; }
    // Threads whose `agent` has this name get that kind of agent, and all others the one that their model
    // names.
    void addAgent(const QString &name, Agent::Factory factory) { m_agents[name] = std::move(factory); }

    // The options have the keys of Settings, and `copy`. The thread is listed once it has an event.
    Task<Result<Thread>> createThread(QJsonObject options);
    // Opens the thread, or returns its open session. This takes no lease and starts nothing.
    Result<std::shared_ptr<Session>> session(const QString &thread);
    QList<std::shared_ptr<Session>> openSessions() const { return m_sessions.values(); }
    // Keeps the thread open. Each time a pin is dropped, the sessions that have none, and no run, background
    // process or shell, are closed, so that sandboxes do not pile up. Drop it before the engine ends.
    [[nodiscard]] std::shared_ptr<void> pin(const QString &thread);
    Task<> closeIfIdle(QString thread);
    // A draft that never got an event is deleted with it.
    Task<> closeSession(QString thread);
    Result<> renameThread(const QString &thread, const QString &title);
    // With its forks. Files stay; gc frees the storage.
    Task<Result<>> deleteConversation(QString conversation);
    // Await this before destroying the engine.
    Task<> shutDown();

private:
    Engine(const Paths &paths, std::unique_ptr<Journal> journal);
    std::shared_ptr<Session> addSession(const Thread &thread, Config config);
    bool isIdle(Session &session) const;
    void closeIdleSessions();
    void stopRivalsOf(const QString &thread);

    Paths m_paths;
    std::unique_ptr<Journal> m_journal;
    Notifier m_notifier;
    Scheduler m_scheduler;
    QHash<QString, Agent::Factory> m_agents;
    QHash<QString, std::shared_ptr<Session>> m_sessions;
    QStringList m_pins;
    QHash<QString, Deferred<bool>> m_closing;
    TaskScope m_tasks;
};

} // namespace paddock
