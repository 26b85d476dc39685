#pragma once

#include "core/agent/CallRunner.h"
#include "core/agent/HeldChanges.h"
#include "core/agent/Interrupts.h"
#include "core/agent/Leftovers.h"
#include "core/agent/ModelLink.h"
#include "core/agent/Run.h"
#include "core/agent/Session.h"
#include "core/agent/ThreadLog.h"
#include "core/script/Hooks.h"
#include "core/secrets/Finder.h"
#include "core/tools/Toolbox.h"
#include "core/undo/Checkpoints.h"
#include "core/workspace/SandboxHost.h"

namespace paddock {

// Session.cpp keeps this state, and SessionCommands.cpp carries out what clients ask.
struct Session::Private {
    Private(Session &session, Engine &engine, Thread thread, Config config);

    void updateSettings();
    void readMail();
    void announceQueue();

    Task<Result<>> prepareToRun();
    Task<Result<event::End>> startRun(Hold held);
    Result<> checkContextAnswer(const QString &key, const QString &value);
    Task<Result<>> checkAnswers(QList<event::Answer> answers);
    Task<Result<Hold>> postAndWait(Mailbox::Mail mail);
    Task<Result<event::End>> answerElsewhere(QList<event::Answer> answers);
    Task<> exclusiveWorkDone();

    Session &session;
    Engine &engine;
    ThreadLog log;
    Config config;
    Settings settings;
    QJsonObject stepSettings;
    QJsonObject context;
    QJsonObject stepContext;
    Secrets secrets;
    secrets::Finder finder{session};
    Leftovers leftovers;
    Interrupts interrupts;
    HeldChanges heldChanges;
    CallRunner calls;

    // Made once the session can be used, since they may look at it.
    std::optional<Hooks> hooks;
    std::optional<Toolbox> toolbox;
    std::optional<SandboxHost> sandbox;
    std::optional<Checkpoints> checkpoints;
    std::optional<ModelLink> model;

    std::shared_ptr<Run> run;
    Deferred<event::End> runEnded;
    QList<event::Prompt> queue;
    // Work outside a run that the next command must wait for, such as compaction.
    std::optional<Deferred<bool>> exclusiveWork;
    std::stop_source stopExclusiveWork;
    bool closing = false;
    QObject connections;
};

} // namespace paddock
