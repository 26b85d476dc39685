#pragma once

#include "core/agent/Secrets.h"
#include "core/config/Config.h"
#include "core/journal/Journal.h"
#include "core/journal/Timeline.h"
#include "sandbox/base/Async.h"

namespace paddock {

class Checkpoints;
class Engine;
class HeldChanges;
class Hooks;
class ModelLink;
class SandboxHost;
class Toolbox;

namespace secrets {
class Finder;
}

// One open thread: the commands that clients give it, and what the parts of a run share.
class Session : public std::enable_shared_from_this<Session> {
public:
    // The thread's lease: while one is held, this process is the thread's only writer.
    using Hold = std::shared_ptr<void>;

    Session(Engine &engine, Thread thread, Config config);
    ~Session();

    // Runs until the model is done or a person is needed. During a run, the prompt is queued for the
    // next step instead. An error means that no run started.
    Task<Result<event::End>> prompt(event::Prompt prompt);
    // Records the answers and goes on; with none, continues after a crash, a failure or a limit.
    Task<Result<event::End>> resume(QList<event::Answer> answers = {});
    // Ends the run, here or in another process, and withdraws its interrupts.
    Task<Result<>> cancel();
    // Ends one running call; the run goes on.
    void cancelCall(const QString &key);
    // Summarises the history now. Error::Kind::Busy during a run.
    Task<Result<>> compact();
    // Stores options that have the keys of Settings. They apply from the next call or step.
    Result<> changeSettings(const QJsonObject &options);
    void setContext(const QString &key, const QString &value);
    Result<> reloadConfig();
    // A thread opens without an extra configuration file that is broken or gone, but nothing may run without
    // that file's rules and limits. This reads it again, or says why it cannot.
    Result<> checkConfig();
    // Ends the run but leaves its interrupts pending, then stops the sandbox and servers.
    Task<> close();

    bool isRunning() const;
    QList<event::Prompt> queuedPrompts() const;

    const QString &id() const;
    const Thread &thread() const;
    const Settings &settings() const; // with what a hook changed for this step
    const Config &config() const;
    QJsonObject context() const;     // per-run values, never stored
    Secrets &secrets();              // those that Paddock was given: keys, credentials and context
    secrets::Finder &secretFinder(); // adds those of the workspace
    Engine &engine() const;
    SandboxHost &sandbox();
    Checkpoints &checkpoints();
    HeldChanges &heldChanges();
    Toolbox &toolbox();
    Hooks &hooks();
    ModelLink &model();

    // Takes or shares the lease, and reads what others have written. Error::Kind::Busy when another
    // live process has it.
    Result<Hold> hold();
    // Current while a Hold exists. It keeps the calls of the last step only.
    const Timeline &timeline() const;

    // Appends to the journal, with secrets blanked out. It needs a Hold; a run has one. If this fails
    // during a run, the run ends with the error.
    Result<Event> record(const Event &event, const Exchange *exchange = nullptr);
    template <typename Payload>
    Result<Event> record(const Payload &payload, const Exchange *exchange = nullptr)
    {
        return record(Event::of(payload), exchange);
    }
    // Points the thread at another event. It needs a Hold, and no run.
    Result<> moveHead(qint64 event);

    // For the loop: what a hook changed for this step, and the prompts that wait for it.
    void overrideStep(const QJsonObject &settings, const QJsonObject &context);
    QList<event::Prompt> takeQueuedPrompts();

    // The innermost call that is running now, for what its commands cause; empty when there is none.
    QString runningCall() const;
    // Raises an interrupt while a call runs. The answer is absent if no client can give one now or on
    // cancel; the interrupt then stays pending, and the run pauses once the step's calls are done.
    Task<std::optional<event::Answer>> ask(event::Interrupt interrupt, Cancel cancel);

private:
    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
