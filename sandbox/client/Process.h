#pragma once

#include "base/Async.h"
#include "base/Result.h"

#include <QMap>
#include <QStringList>

namespace paddock {

enum class OutputStream { Out, Err };
// Gets raw bytes as they arrive, which may end in the middle of a character.
using OutputSink = std::function<void(OutputStream, const QByteArray &)>;

struct TerminalSize {
    int columns = 80;
    int rows = 24;
};

struct ProcessSpec {
    QString shellText;     // run by the sandbox's shell; or else
    QStringList arguments; // a program and its arguments; with neither, an interactive shell
    QString folder;        // as a model would write it; the workspace when empty
    QMap<QString, QString> environment;
    std::optional<qint64> timeoutMs; // Limits::commandTimeoutMs when unset; 0 for none
    QByteArray input;
    bool keepInputOpen = false;           // for Process::write; otherwise stdin ends after `input`
    std::optional<TerminalSize> terminal; // a pseudo-terminal: all output is Out, and input stays open
    QString call;                         // the key of the one that starts it
    bool isUsers = false;                 // its changes are not the agent's
};

struct ProcessEnd {
    enum class Reason {
        Exited,
        Signalled,
        TimedOut,
        Stopped,
        FileSize,
        WorkspaceSize,
        Processes,
        Memory,
        Lost
    };

    Reason reason = Reason::Exited;
    int exitCode = 0;    // 124 after a timeout, 128 plus the number after a signal
    QString explanation; // a sentence that names the signal or the bound; empty for a plain exit
    QString daemonId;    // set when background children live on, as the daemon of this id
};

// One command in a sandbox. Dropping the last handle stops it, unless it has become a daemon.
class Process {
public:
    virtual ~Process() = default;

    virtual QString id() const = 0;
    // Resolves when the shell ends, after the last of its output has gone to the sink.
    virtual Task<ProcessEnd> finished() = 0;
    // Nothing when it still runs after that long.
    virtual Task<std::optional<ProcessEnd>> finishedWithin(std::chrono::milliseconds time) = 0;

    // Await it to go no faster than the command reads; false when its input has ended.
    virtual Deferred<bool> write(QByteArray input) = 0;
    virtual void closeInput() = 0;
    virtual void resize(TerminalSize size) = 0;
    // Ends the whole tree: TERM, then KILL after two seconds.
    virtual void stop() = 0;
    // Lists it as the daemon id(). Its sink and its Cancel are let go, and so is the default timeout.
    virtual void leaveRunning() = 0;
};

struct ProcessOutput {
    ProcessEnd end;
    QByteArray out; // the first Limits::logBytes of each
    QByteArray err;
};

// A command that was left running, or the background children of one that has ended.
struct Daemon {
    QString id;
    QString command;
    qint64 startedAt = 0;
    bool running = true;
    bool acceptsInput = false;
    std::optional<ProcessEnd> end; // of its shell
};

// Both streams in order of arrival. Offsets count all bytes ever written; only the newest are kept.
struct DaemonLog {
    QByteArray bytes;
    qint64 start = 0; // above the offset asked for when bytes were dropped
    qint64 end = 0;
};

} // namespace paddock
