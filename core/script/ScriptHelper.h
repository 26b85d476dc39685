#pragma once

#include "base/TaskScope.h"
#include "core/script/ChildProcess.h"
#include "core/script/ScriptLimits.h"
#include "core/text/LineReader.h"

#include <QJsonObject>

namespace paddock {

// One paddock-script process, which runs resources/core/script/<role>.js.
//
// The receiver gets its messages until stop(). The last may be {type: "failed", message, stack}: the
// code threw, it ran out of memory or time, or the process died.
class ScriptHelper {
public:
    using Receiver = std::function<void(const QString &type, const QJsonObject &message)>;

    ScriptHelper(const QString &role, const ScriptLimits &limits, Receiver receiver);

    void send(const QJsonObject &message);
    // It has run all that it was sent as far as that goes.
    bool isIdle() const { return m_unanswered == 0; }

    void stop();
    bool isStopped() const { return m_stopped; }
    // Await this after stop(), before destroying the helper.
    Task<> ended() const { return m_tasks.join(); }

private:
    void readOutput();
    void receive(const QByteArray &line);
    void reportFailure(const QString &message, QJsonObject details = {});
    Task<> reportExit();

    ScriptLimits m_limits;
    Receiver m_receiver;
    LineReader m_lines;
    QString m_spentBudget; // the error to give, once the helper has said where it was
    int m_unanswered = 0;
    bool m_stopped = false;
    ChildProcess m_process;
    TaskScope m_tasks;
};

} // namespace paddock
