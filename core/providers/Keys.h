#pragma once

#include "core/providers/Catalog.h"
#include "sandbox/base/Async.h"

namespace paddock {

// The system keyring holds one key for each origin, so a stored key can reach no other host.
// Reading gives an empty key when none is stored. The keyring may wait for the user to unlock it.
Task<Result<QString>> readStoredKey(QUrl server, Cancel cancel);
Task<Result<>> storeKey(QUrl server, QString key, Cancel cancel);
Task<Result<>> forgetKey(QUrl server, Cancel cancel);

QString keyFromEnvironment(const Endpoint &endpoint);
// The environment's key, else the keyring's; empty when there is none.
Task<QString> findKey(Endpoint endpoint, Cancel cancel);

} // namespace paddock
