#pragma once

#include "base/TaskScope.h"
#include "core/journal/Timeline.h"
#include "core/script/Program.h"
#include "core/script/ScriptHelper.h"
#include "core/tools/Tool.h"

#include <QSet>
#include <deque>
#include <map>

namespace paddock {

class ThreadState;

// One pass of a script from its top, until it ends or waits only for people.
//
// The script sees one result at a time, in the order in which the journal has them. So a first pass and a
// replay are the same thing: a replay merely finds its first results already there.
class ScriptRun {
public:
    // `tools` maps the script's globals to the names of tools.
    static Task<ToolOutput> execute(ThreadState &thread, QJsonObject tools, Invocation invocation);

private:
    struct Request {
        int index = 0;
        QString name;
        QJsonObject input;
        qsizetype bytes = 0;
    };

    ScriptRun(ThreadState &thread, Invocation invocation);
    Task<Result<>> begin(QJsonObject tools);
    Result<event::ScriptStarted> readJournal();
    void receive(const QString &type, const QJsonObject &message);
    void print(const QString &text);
    Result<> accept(const QJsonObject &call);

    void advance();
    bool releaseNextResult();
    bool isReplaying() const;
    Task<> makeCall(Request request);
    const Call *journalled(int index) const;

    void finish(const QJsonObject &data);
    void failWith(const QString &message, const QString &stack = {});
    void end(ToolOutput output);
    QString consoleText() const;

    ThreadState &m_thread;
    Invocation m_invocation;
    ScriptLimits m_limits;
    Program m_program;

    int m_recordedCalls = 0;   // in the journal before this pass
    int m_recordedResults = 0; // of those, the ones still to be released
    int m_calls = 0;           // asked for in this pass
    int m_paused = 0;
    bool m_hasCaughtUp = false; // what is printed before that has been shown already
    std::deque<Request> m_queue;
    qsizetype m_queuedBytes = 0;
    QSet<int> m_running;
    std::map<qint64, int> m_results; // to be released, by their event

    QString m_console;
    qint64 m_leftOut = 0;
    std::optional<ToolOutput> m_output;
    Deferred<bool> m_settled; // there is an output, and no call runs
    TaskScope m_callsMade;
    ScriptHelper m_helper;
};

} // namespace paddock
