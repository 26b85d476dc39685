#pragma once

#include "base/OrderedJson.h"

namespace paddock {

// A model's input in the spelling of the tool's schema: its names for keys, and its types for values. Input
// that fits stays as it is, and so does any part that could mean two things, for validation to name.
QJsonObject plainMeaning(const QString &tool, const Json &schema, const QJsonObject &input,
                         const QString &order);

} // namespace paddock
