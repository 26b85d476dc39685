#pragma once

#include "core/journal/Events.h"
#include <QSet>

#include <QHash>

namespace paddock {

enum class CallStatus { Queued, Waiting, Running, Done, Failed, Denied, Cancelled, Unknown };
constexpr auto enumNames(CallStatus)
{
    return std::array{"queued", "waiting", "running", "done", "failed", "denied", "cancelled", "unknown"};
}

// All that the journal says of one call.
struct Call {
    ToolCall request;
    QString parentKey; // the script or subagent that made it
    QStringList children;
    std::optional<event::Interrupt> interrupt; // the latest one, requests for network or context aside
    std::optional<event::Answer> answer;       // its answer
    std::optional<event::CallStarted> started; // since that interrupt
    bool waitsForContext = false;
    std::optional<event::ScriptStarted> script;
    std::optional<event::ToolResult> result;
    QString snapshotBefore; // ids
    std::optional<event::Snapshot> snapshotAfter;
    bool isUndone = false; // its changes were taken back

    qint64 requestEvent = 0; // the assistant or nested_call event
    qint64 startEvent = 0;
    qint64 resultEvent = 0;
    qint64 requestedAt = 0;
    qint64 startedAt = 0;
    qint64 finishedAt = 0;
    qint64 waitedMs = 0; // for people

    CallStatus status() const;
    // What ran or would run: the model's input, unless a person or a hook changed it.
    QJsonObject input() const;
    bool isScripts() const { return !parentKey.isEmpty() && request.key.startsWith(parentKey + '.'); }
    bool isSubagents() const { return !parentKey.isEmpty() && !isScripts(); }
    QString helperThread() const; // of an Agent call that has started; otherwise empty
};

struct Totals {
    int steps = 0;
    Usage usage;
    qint64 cacheReadTokens = 0;
    double cost = 0;
    bool costKnown = true; // false once a step had no price

    void add(const Totals &more);
    PADDOCK_FIELDS(steps, usage, cacheReadTokens, cost, costKnown)
};

// The state that a thread's events add up to. It takes whole events and outlines alike.
class Timeline {
public:
    // Returns the keys of the calls that the event added or changed.
    QStringList add(const Event &event);

    const QList<Call> &calls() const { return m_calls; } // in the order asked for, scripts' calls too
    const Call *call(const QString &key) const;
    // The model's own calls of the last step, in its order.
    const QStringList &stepCalls() const { return m_stepCalls; }
    const QList<event::Interrupt> &pendingInterrupts() const { return m_pending; }
    const QList<event::Snapshot> &snapshots() const { return m_snapshots; }
    const QJsonObject &scriptData() const { return m_scriptData; }
    // Whether the model has read or written all of a file's content, given by its version.
    bool hasSeen(const QString &version) const { return m_seenLines.value(version) == allLines; }

    // Whether the model has had this text as the instructions of a file.
    bool wasGiven(const QString &text) const { return m_givenTexts.contains(qHash(text)); }
    // The prompts that start with a "/name", and have had neither a reply nor its instructions.
    const QStringList &namedSkills() const { return m_namedSkills; }

    const Totals &totals() const { return m_totals; }
    const Totals &runTotals() const { return m_runTotals; } // since the last prompt, or limit
    qint64 contextTokens() const { return m_contextTokens; }
    const QString &quota() const { return m_quota; }
    // The last check, unless the agent has gone on or files have changed since.
    const std::optional<event::Checked> &verdict() const { return m_verdict; }
    // Whether this run has that verdict already.
    bool isChecked() const { return m_verdict && m_isChecked; }
    int checksHandedBack() const { return m_checksHandedBack; } // since the last prompt, or limit
    // That of the last prompt.
    const Omittable<AttemptGroup> &attemptGroup() const { return m_attemptGroup; }
    // Whether attempts were started from this thread since it last went on.
    bool endsInAttempts() const { return m_endsInAttempts; }

    // How the last run ended; absent while it goes on, and after a crash.
    const std::optional<event::End> &end() const { return m_end; }
    // The last message is a prompt or a result.
    bool awaitsModel() const { return m_awaitsModel; }

    Finish lastFinish() const { return m_lastFinish; }
    const QJsonObject &stepOverrides() const { return m_stepOverrides; }

    // For a holder of whole events that needs only the current step. An open script keeps all of its calls,
    // and a call that started a subagent stays, since that may go on.
    void forgetSettledCalls();

private:
    static constexpr qint64 allLines = std::numeric_limits<qint64>::max();

    void followChecks(const Event &event);
    void addAssistant(const Event &event, QStringList &touched);
    void addCall(const Event &event, const ToolCall &request, const QString &parentKey);
    QString addInterrupt(const Event &event);
    QString addAnswer(const Event &event);
    QString addStart(const Event &event);
    QString addResult(const Event &event);
    QStringList addSnapshot(const Event &event);
    void count(int steps, const std::optional<Usage> &usage, qint64 cacheRead, std::optional<double> cost);
    void count(const Totals &more);
    Call *find(const QString &key);

    QList<Call> m_calls;
    QHash<QString, qsizetype> m_callIndex;
    QStringList m_stepCalls;
    QList<event::Interrupt> m_pending;
    QHash<QString, qint64> m_askedAt;
    QList<event::Snapshot> m_snapshots;
    QHash<QString, qint64> m_seenLines; // from the first on
    QSet<size_t> m_givenTexts;
    QStringList m_namedSkills;
    QJsonObject m_scriptData;
    std::optional<event::ScriptData> m_uncommittedData; // counts once its script has a good result
    Totals m_totals;
    Totals m_runTotals;
    qint64 m_contextTokens = 0;
    QString m_quota;
    std::optional<event::End> m_end;
    std::optional<event::Checked> m_verdict;
    bool m_isChecked = false;
    int m_checksHandedBack = 0;
    Omittable<AttemptGroup> m_attemptGroup;
    bool m_endsInAttempts = false;
    bool m_awaitsModel = false;
    Finish m_lastFinish = Finish::Stop;
    QJsonObject m_stepOverrides;
};

} // namespace paddock
