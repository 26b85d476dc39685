#pragma once

#include "core/agent/Admission.h"

namespace paddock {

// Takes the calls of the last step to their results: one each, and each effect at most once.
class CallRunner {
public:
    CallRunner(Session &session, Interrupts &interrupts);

    bool hasOpenCalls() const;
    // Runs the open calls in the model's order, as far as they can go without a person.
    Task<> settle(ToolSet tools, Cancel cancel);
    // Gives every open call a result without running it, and withdraws all interrupts.
    Task<Result<>> abandon(QString why);
    // Takes the snapshot that a crash left out after a stored result.
    Task<> recoverSnapshot();

    void cancel(const QString &key);
    // From now on a cancelled script that waits for a person stays paused.
    void prepareToClose() { m_closing = true; }
    QString runningCall() const { return m_running.isEmpty() ? QString() : m_running.last(); }

private:
    // `turn` holds the result back until those before it in the model's order are stored.
    using Turn = std::optional<Deferred<ToolOutput>>;

    Task<ToolOutput> run(QString key, Cancel outer, Turn turn = {});
    Task<ToolOutput> runNested(QString parentKey, int index, QString name, QJsonObject input, Cancel cancel);
    Task<ToolOutput> execute(Call call, Tool tool, Admission::Permit permit, Cancel cancel, Turn turn);
    Task<ToolOutput> invoke(Tool tool, Invocation invocation);
    Task<ToolOutput> finish(QString key, ToolOutput output, bool snapshotFollows);
    Task<> abandonCall(QString key, QString why);
    ToolOutput store(const QString &key, const ToolOutput &output);
    bool onlyReads(const Call &call) const;
    bool waitsForPerson(const QString &script) const;
    Call callFor(const QString &key) const;

    Session &m_session;
    Interrupts &m_interrupts;
    Admission m_admission;
    ToolSet m_tools;
    Cancel m_runCancel;
    QHash<QString, std::stop_source> m_stops;
    QStringList m_running;
    std::optional<Deferred<bool>> m_lastFinished;
    bool m_closing = false;
};

} // namespace paddock
