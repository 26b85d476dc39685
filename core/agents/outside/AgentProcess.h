#pragma once

#include "base/Async.h"
#include "base/OrderedJson.h"
#include "core/config/OutsideAgents.h"
#include "core/config/Paths.h"
#include "core/text/LineReader.h"

#include <QProcess>

namespace paddock {

// What another maker's program is kept from seeing. Each of these folders is empty for it.
struct Blindfold {
    QString folder; // where it starts; one of them
    QStringList hidden;

    // Paddock's data, where commands can write, and the project that a copy came from.
    static Blindfold over(const Paths &paths, const Settings &settings, const SandboxInfo &sandbox = {});
    bool operator==(const Blindfold &) const = default;
};

// Such a program while it runs on this machine, as the user, and speaks in lines of JSON.
class AgentProcess {
public:
    struct Launch {
        QStringList arguments;
        QMap<QString, QString> variables; // beside the user's own
        QString fileName;                 // of a file that only it sees; empty for none
        QByteArray file;
        QString scratchFolder; // is empty for it, and lasts as long as it does
    };

    explicit AgentProcess(const OutsideAgent &agent) : m_agent(agent) {}
    ~AgentProcess();
    Q_DISABLE_COPY_MOVE(AgentProcess)

    Result<> start(const Blindfold &blindfold, const Launch &launch);
    void send(const QByteArray &line);
    void setFrozen(bool frozen);
    // Ends it with all that it has started, after this time for it to end by itself.
    Task<> stop(std::chrono::milliseconds grace);

    std::function<void(const QByteArray &line)> onLine;
    std::function<void(const Error &)> onEnd; // unless it was stopped

private:
    void signalAll(int signal);
    void readOutput();
    void end(const QString &how);

    const OutsideAgent &m_agent;
    LineReader m_lines{maxLineBytes};
    QByteArray m_complaints;
    pid_t m_group = 0;
    bool m_hasEnded = false;
    Deferred<bool> m_gone;
    QProcess m_process;

    static constexpr qsizetype maxLineBytes = 64 << 20;
};

} // namespace paddock
