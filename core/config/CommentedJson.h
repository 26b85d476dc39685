#pragma once

#include "base/OrderedJson.h"

// JSON as people write it, with comments and trailing commas.
namespace paddock {

// With spaces in place of those, so that an error still names the right line and column.
QByteArray plainJson(const QByteArray &text);

// The text, changed as little as possible to hold `wanted`. Every comment stays. It must be valid.
QByteArray rewrittenJson(QByteArray text, const Json &wanted);

} // namespace paddock
