#pragma once

#include "base/Async.h"
#include "core/config/Catalog.h"

namespace paddock {

class Engine;

// What the user filled in for one model.
struct ModelSetup {
    ModelChoice choice;
    QString key;       // empty keeps the one there is
    QJsonObject facts; // those that differ from what is known, with the keys of ModelFacts
};

struct SavedSetup {
    Config config;
    QString warning;
};

// On core's thread: makes it the model of new conversations.
Task<Result<SavedSetup>> saveModelSetup(Engine &engine, ModelSetup setup, Cancel cancel);

} // namespace paddock
