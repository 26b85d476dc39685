#pragma once

#include "base/OrderedJson.h"

namespace paddock {

enum class OptionalProperties { Kept, RequiredButNullable };

// The schema in the subset that strict modes take; absent when it has no such form. Bounds are left out:
// Paddock checks the input against the whole schema anyway.
std::optional<Json> strictSchema(const Json &schema, OptionalProperties optional);
// Removes the nulls that stand for optional properties under RequiredButNullable.
QJsonValue withoutNullOptionals(const QJsonValue &value, const QJsonValue &schema);

} // namespace paddock
