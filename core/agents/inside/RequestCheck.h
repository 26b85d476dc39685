#pragma once

#include "base/OrderedJson.h"
#include "core/text/Secrets.h"

// Looks into a model request that someone else wrote, in any of the protocols.
namespace paddock {

// What in it would have the provider reach the web; empty when nothing would.
QString webUseOf(const Json &request);
// Nothing when it holds none.
std::optional<Json> withoutSecrets(const Json &value, const Secrets &secrets);

} // namespace paddock
