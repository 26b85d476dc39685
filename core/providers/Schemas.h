#pragma once

#include "sandbox/base/Json.h"

namespace paddock {

// JSON text with these keys first. Qt sorts keys, but models fill in arguments in the order that they read.
QByteArray jsonTextLedBy(const QJsonObject &object, const QJsonArray &firstKeys);
// A schema's text, with its required properties first at every level.
QByteArray schemaText(const QJsonObject &schema);

enum class OptionalProperties { Kept, RequiredButNullable };

// The schema in the subset that strict modes take; absent when it has no such form. Bounds are left out:
// Paddock checks the input against the whole schema anyway.
std::optional<QJsonObject> strictSchema(const QJsonObject &schema, OptionalProperties optional);
// Removes the nulls that stand for optional properties under RequiredButNullable.
QJsonValue withoutNullOptionals(const QJsonValue &value, const QJsonValue &schema);

} // namespace paddock
