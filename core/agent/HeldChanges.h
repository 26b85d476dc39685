#pragma once

#include "core/journal/Events.h"
#include "sandbox/base/Async.h"

#include <QTimer>

namespace paddock {

class Interrupts;
class Sandbox;
class Session;

// Puts before a person what the sandbox held back because the host would run it, and makes the changes that
// they approve. The bytes wait in a file beside the conversation's logs, since the journal blanks secrets.
class HeldChanges {
public:
    HeldChanges(Session &session, Interrupts &interrupts);

    // When a call has ended. Gives what the model must be told; empty when nothing was held.
    Task<QString> collect(std::shared_ptr<Sandbox> sandbox, QString callKey);
    // For what a background process or the terminal does, once that has come to rest.
    void collectSoon();

    bool isWaiting() const;
    // Call it before the answer is recorded, so that a crash loses no approval.
    Result<> noteAnswer(const event::Interrupt &interrupt, const event::Answer &answer);
    // Makes the approved changes, and tells the model. It needs a Hold.
    Task<> release();

private:
    Task<> collectBetweenCalls();
    Task<Result<>> releaseFile(QString file);
    QString fileFor(const QString &name) const;

    Session &m_session;
    Interrupts &m_interrupts;
    QTimer m_rest;
    bool m_mayHaveApproved = true;
    std::optional<Deferred<bool>> m_releasing;
};

} // namespace paddock
