#pragma once

#include <QJsonObject>

namespace paddock {

// The part of a schema that can be checked safely, whoever wrote it. Local references are written out;
// remote and circular ones, and malformed keywords, are dropped, so it only ever accepts more.
// "pattern" becomes "x-pattern", and the type "integer" becomes "number" with "x-whole".
QJsonObject checkableSchema(const QJsonObject &schema);

// Compiles each schema once per thread.
bool matchesSchema(const QJsonObject &schema, const QJsonValue &value);

} // namespace paddock
