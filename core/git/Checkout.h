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

    // Error::Kind::NotFound when the thread works in no repository on this machine.
    static Task<Result<Checkout>> of(Session &session, Cancel cancel = {});
    // The same, with the identity and keys that the user's settings give only at a copy's origin.
    static Task<Result<Checkout>> forChanges(Session &session, Cancel cancel);

    // Gives its standard output, or fails with its own words.
    Task<Result<QByteArray>> run(QString program, QStringList arguments, QByteArray input = {}) const;
    Task<Result<QByteArray>> git(QStringList arguments, QByteArray input = {}) const;
    // The output without its line end; empty when git fails.
    Task<QString> ask(QStringList arguments) const;
    Checkout with(const QString &variable) const;
};

// The items of an output that git was asked to end with NUL.
QStringList itemsIn(const QByteArray &output);
// For --pathspec-from-file: exactly these paths from the top of the working tree.
QByteArray literalPaths(const QStringList &paths, bool excluded = false);
Task<Result<>> checkBranchName(Checkout checkout, QString name);

} // namespace paddock
