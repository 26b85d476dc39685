#pragma once

#include "core/workspace/Checkpoints.h"

#include <QTimer>

namespace paddock {

// Puts before a person what the sandbox held back because the host would run it, and makes the changes that
// they approve. The bytes wait in a file beside the conversation's logs, since the journal blanks secrets.
class HeldChanges {
public:
    HeldChanges(ThreadState &thread, SandboxHost &sandbox, secrets::Finder &finder, Checkpoints &checkpoints);

    // When a call has ended. Gives what the model must be told; empty when nothing was held.
    Task<QString> collect(std::shared_ptr<Sandbox> sandbox, QString callKey);

    bool isWaiting() const;
    // Makes the approved changes, and tells the model. It needs a Hold.
    Task<> release();

private:
    // For what a background process or the terminal does, once that has come to rest.
    Task<> collectBetweenCalls();
    Result<> noteAnswer(const event::Interrupt &interrupt, const event::Answer &answer);
    Task<Result<>> releaseFile(QString file);
    QString fileFor(const QString &name) const;

    ThreadState &m_thread;
    SandboxHost &m_sandbox;
    secrets::Finder &m_finder;
    Checkpoints &m_checkpoints;
    QTimer m_rest;
    bool m_mayHaveApproved = true;
    std::optional<Deferred<bool>> m_releasing;
};

} // namespace paddock
