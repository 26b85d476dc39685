#pragma once

#include "base/OrderedJson.h"

namespace paddock {

enum class OptionalProperties { Kept, RequiredButNullable };

// A tool's schema as servers take it: one object at the top, and items for each array. `plain` also leaves
// out references and the keywords that Gemini refuses. Paddock checks the input against the whole schema
// anyway.
Json portableSchema(const Json &schema, bool plain);

// The schema in the subset that strict modes take; absent when it has no such form. Bounds are left out.
std::optional<Json> strictSchema(const Json &schema, OptionalProperties optional);
// Removes the nulls that stand for optional properties under RequiredButNullable.
QJsonValue withoutNullOptionals(const QJsonValue &value, const QJsonValue &schema);

} // namespace paddock
