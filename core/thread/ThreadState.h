#pragma once

#include "base/TaskScope.h"
#include "core/config/RuleSources.h"
#include "core/text/secrets/Screen.h"
#include "core/thread/Interrupts.h"
#include "core/thread/Scheduler.h"
#include "core/thread/ThreadLog.h"

namespace paddock {

// One open thread, as its workspace, its tools and its agent share it.
class ThreadState : public QObject {
    Q_OBJECT

public:
    using Hold = ThreadLog::Hold;

    ThreadState(const Paths &paths, Journal &journal, Notifier &notifier, Scheduler &scheduler,
                TaskScope &tasks, Thread thread, Config config);

    const Paths &paths() const { return m_paths; }
    Journal &journal() const { return m_journal; }
    Notifier &notifier() const { return m_notifier; }
    Scheduler &scheduler() const { return m_scheduler; }
    TaskScope &tasks() const { return m_tasks; }
    ThreadLog &log() { return m_log; }
    Interrupts &interrupts() { return m_interrupts; }

    const QString &id() const { return thread().id; }
    const Thread &thread() const { return m_log.thread(); }
    // Current while a Hold exists. It keeps the open calls, and those of the last step.
    const Timeline &timeline() const { return m_log.timeline(); }
    Result<Hold> hold() { return m_log.hold(); }

    // Appends to the journal, with secrets blanked out. It needs a Hold; a run has one. A failure ends the
    // run.
    Result<> record(const Event &event, const Exchange *exchange = nullptr);
    // The same, where nothing depends on it but that the user learns of a failure.
    void note(const Event &event);
    Result<> record(const auto &payload, const Exchange *exchange = nullptr)
    {
        return record(Event::of(payload), exchange);
    }
    void note(const auto &payload) { note(Event::of(payload)); }
    void warn(const QString &text) const { emit m_notifier.warned(id(), text); }
    void show(Activity activity) const;

    const Settings &settings() const { return m_settings; } // with what a hook changed for this step
    const Config &config() const { return m_config; }
    Rules rules() const { return rulesOf(m_settings, m_config); }
    // Stores options that have the keys of Settings. They apply from the next call or step.
    Result<> changeSettings(const QJsonObject &given);
    // Gives these options to the project's later threads as well.
    Result<> remember(QJsonObject options);
    void overrideStep(const QJsonObject &settings, const QJsonObject &context);
    Result<> reloadConfig();
    // A thread opens without an extra configuration file that is broken or gone, but nothing may run without
    // that file's rules and limits. This reads it again, or says why it cannot.
    Result<> checkConfig();

    QJsonObject context() const; // per-run values, never stored
    void setContext(const QString &key, const QJsonValue &value);

    Secrets &secrets() { return m_secrets; } // those that Paddock was given: keys, credentials and context
    // Adds those that were found in the workspace.
    secrets::Screen screen() const { return found.withGiven(m_secrets); }
    secrets::Screen found;

    QJsonObject givenServers; // an editor's, as in `mcpServers`; never stored

    // Prompts that were sent during a run, and wait for its next step.
    const QList<event::Prompt> &queuedPrompts() const { return m_queue; }
    void queuePrompt(const event::Prompt &prompt);
    QList<event::Prompt> takeQueuedPrompts();
    Result<> deliverQueuedPrompts();

    // What counts against the limits of a run: a thread and its helpers share them, and so do attempts.
    Totals spent() const;
    QHash<QString, Totals> spentByHelpers; // by the key of the call, until that has its result
    const ThreadState *helped = nullptr;   // while this thread runs as that one's helper

    // The innermost call that is running now, for what its commands cause; empty when there is none.
    QString runningCall() const { return runningCalls.value(runningCalls.size() - 1); }
    QStringList runningCalls;

signals:
    void contextChanged();

private:
    void updateSettings();
    void announceQueue() const;

    const Paths &m_paths;
    Journal &m_journal;
    Notifier &m_notifier;
    Scheduler &m_scheduler;
    TaskScope &m_tasks;
    ThreadLog m_log;
    Interrupts m_interrupts{*this};
    Config m_config;
    Settings m_settings;
    QJsonObject m_stepSettings;
    QJsonObject m_context;
    QJsonObject m_stepContext;
    Secrets m_secrets;
    QList<event::Prompt> m_queue;
};

} // namespace paddock
