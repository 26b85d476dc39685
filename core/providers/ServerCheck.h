#pragma once

#include "base/Async.h"
#include "core/config/Catalog.h"

namespace paddock {

struct ListedModel {
    QString name;
    std::optional<qint64> contextTokens; // where the server says
};

struct LocalServer {
    Provider provider;
    QList<ListedModel> models;
};

// With an empty key, these use the one in the environment or the keyring.
// Error::Kind::NotFound means that the server wants a key and there is none.
Task<Result<QList<ListedModel>>> listModels(Endpoint endpoint, QString key, Cancel cancel);
// Asks the model to call a tool, and says how it went.
Task<Result<QString>> testConnection(Endpoint endpoint, QString key, Cancel cancel);

// The providers on this machine that answer with a list of models.
Task<QList<LocalServer>> findLocalServers(Config config, Cancel cancel);

} // namespace paddock
