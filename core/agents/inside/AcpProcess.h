#pragma once

#include "core/config/InsideAgents.h"
#include "core/net/JsonRpcPeer.h"
#include "core/providers/Turn.h"
#include "core/text/LineReader.h"
#include "sandbox/client/Process.h"

namespace paddock {

class Sandbox;

// One process of an ACP agent in a sandbox, with one session. Close it before it ends.
class AcpProcess {
public:
    struct Owner {
        std::function<void(const Json &update)> update;
        std::function<Task<Result<Json>>(Json request)> permit;
    };

    AcpProcess(InsideAgentSpec spec, Owner owner);

    // The variables are filled into its command and environment. It goes on with the `earlier` session if it
    // can.
    Task<Result<>> start(Sandbox &sandbox, QMap<QString, QString> variables, QString earlier, Cancel cancel);
    const InsideAgentSpec &spec() const { return m_spec; }
    const QString &session() const { return m_session; }
    bool isLost() const { return m_peer.isLost(); }

    // Gives the reason for which the turn ended.
    Task<Result<QString>> prompt(QList<Turn> messages);
    void cancelTurn();
    // The limits on what it sends count from here.
    void beginStep() { m_bytes = m_messages = 0; }
    // `how` goes on from the agent's name.
    void lose(const QString &how);
    // One that is idle gets a moment to save its session.
    Task<> close(bool isIdle);

private:
    Task<Result<Json>> ask(QString method, Json params, Cancel cancel);
    Task<Result<>> openSession(Json abilities, QString folder, QString earlier, Cancel cancel);
    Task<Result<>> send(Json message);
    Task<> watch();
    void read(OutputStream stream, const QByteArray &bytes);
    Error explained(const QString &how) const;

    const InsideAgentSpec m_spec;
    const Owner m_owner;
    JsonRpcPeer m_peer;
    LineReader m_lines;
    std::shared_ptr<Process> m_process;
    QString m_session;
    bool m_takesImages = false;
    QByteArray m_complaints;
    std::optional<Error> m_loss;
    qint64 m_bytes = 0;
    qint64 m_messages = 0;
    TaskScope m_tasks;
};

} // namespace paddock
