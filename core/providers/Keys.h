#pragma once

#include "base/Async.h"
#include "core/config/Catalog.h"

namespace paddock {

// The system keyring holds one key for each origin, so a stored key can reach no other host.
// Reading gives an empty key when none is stored. The keyring may wait for the user to unlock it.
Task<Result<QString>> readStoredKey(QUrl server, Cancel cancel);
Task<Result<>> storeKey(QUrl server, QString key, Cancel cancel);
Task<Result<>> forgetKey(QUrl server, Cancel cancel);
// For a machine without a keyring: the calling thread knows the key until the process ends.
void holdKeyInMemory(const QUrl &server, const QString &key);

// Any other secret, as one line, under a name of its own. An empty one is removed.
Task<Result<QString>> readSecret(QString name, Cancel cancel);
Task<Result<>> storeSecret(QString name, QString secret, Cancel cancel);

// The keyring also holds one password for each user of an origin.
Task<Result<>> storePassword(QUrl server, QString password, Cancel cancel);
// The URL with its real password in place of the mask, from memory or else from the keyring.
Task<Result<QUrl>> withPassword(QUrl url, Cancel cancel);

QString keyFromEnvironment(const Endpoint &endpoint);
// The environment's key, else one held in memory, else the keyring's; empty when there is none.
Task<QString> findKey(Endpoint endpoint, Cancel cancel);
// The keyring is slow and may prompt, so it is not asked about a server on this machine that is not known
// to have a key there.
bool expectsKey(const Endpoint &endpoint);

} // namespace paddock
