#pragma once

#include "core/calls/CallLedger.h"

namespace paddock {

// Runs the calls that are for Paddock to run, with the ledger's leave.
class CallRunner {
public:
    CallRunner(ThreadState &thread, Workspace &workspace, Hooks &hooks, Toolbox &toolbox, CallLedger &ledger);

    // Runs the open ones of these calls in their order, as far as they can go without a person.
    Task<> settle(QStringList keys, ToolSet tools, Cancel cancel);

    void cancel(const QString &key);
    // From now on a cancelled script that waits for a person stays paused.
    void prepareToClose() { m_closing = true; }

private:
    // `turn` holds the result back until those before it in the model's order are stored.
    using Turn = std::optional<Deferred<ToolOutput>>;
    struct Step {
        ToolSet tools;
        Cancel cancel;
    };

    Task<ToolOutput> run(const Step &step, QString key, Cancel outer, Turn turn = {});
    Task<ToolOutput> runNested(const Step &step, QString parentKey, int index, QString name,
                               QJsonObject input, Cancel cancel);
    Task<ToolOutput> invoke(const Step &step, Tool tool, Invocation invocation);
    bool waitsForPerson(const QString &script) const;

    ThreadState &m_thread;
    Workspace &m_workspace;
    Hooks &m_hooks;
    Toolbox &m_toolbox;
    CallLedger &m_ledger;
    QHash<QString, std::stop_source> m_stops;
    bool m_closing = false;
};

} // namespace paddock
