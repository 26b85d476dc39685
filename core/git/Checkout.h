#pragma once

#include "base/Async.h"
#include "sandbox/drivers/HostCommand.h"

// The user's own git and gh, on this machine and outside any sandbox. Call all of core/git on core's thread.

namespace paddock {

class Session;

// The working tree that a thread works in.
struct Checkout {
    QString folder;
    QString origin;        // if it is a copy
    QStringList variables; // NAME=value
    QStringList wrapper;   // the command that git runs under
    Cancel cancel;
    uint64_t maxCopiedBytes = 0;

    // For what nobody clicked on: its git runs no hook or filter, and reaches no remote.
    // Error::Kind::NotFound when the thread works in no repository on this machine.
    static Task<Result<Checkout>> of(Session &session, Cancel cancel = {});
    // Git as the user has it, with the identity and keys that their settings give only at a copy's origin.
    static Task<Result<Checkout>> forChanges(Session &session, Cancel cancel);

    // Gives its standard output, or fails with its own words.
    Task<Result<QByteArray>> run(QString program, QStringList arguments, QByteArray input = {}) const;
    Task<Result<QByteArray>> git(QStringList arguments, QByteArray input = {}) const;
    // The output without its line end; empty when git fails.
    Task<QString> ask(QStringList arguments) const;
    Task<QString> emptyTree() const { return ask({"hash-object", "-t", "tree", "/dev/null"}); }
    Checkout with(const QString &variable) const;
    // One whose index is a copy in this folder, so that the real one stays as it is.
    Task<Result<Checkout>> withIndexIn(QString scratch) const;
};

// The items of an output that git was asked to end with NUL.
QStringList itemsIn(const QByteArray &output);
// The other way round.
QByteArray inputOf(const QStringList &paths, const QByteArray &prefix = {});
Task<Result<>> checkBranchName(Checkout checkout, QString name);

} // namespace paddock
