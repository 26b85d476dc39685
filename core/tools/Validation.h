#pragma once

#include "sandbox/base/Json.h"

namespace paddock {

// Checks a value against a JSON Schema. The error names each wrong key and what it should be.
Result<> validate(const QJsonObject &schema, const QJsonValue &value);

} // namespace paddock
