#pragma once

#include "base/Async.h"
#include "core/config/Catalog.h"

namespace paddock {

// With what only its server knows: the context that a local model was loaded with, or the limits of a Claude
// that is newer than Paddock. Its effort becomes one that the model takes.
Task<Endpoint> withServersFacts(Endpoint endpoint, QString key, Cancel cancel);

// The most that may be sent to a server which drops the start of a longer request without a word.
std::optional<qint64> silentLimitOf(const Endpoint &endpoint);

} // namespace paddock
