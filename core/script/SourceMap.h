#pragma once

#include <QByteArray>
#include <optional>

namespace paddock {

// The original line of a place in generated code, by the `mappings` of a source map (ECMA-426).
// Lines and columns count from 1; column 0 stands for the start of the line.
std::optional<int> originalLine(const QByteArray &mappings, int line, int column);

} // namespace paddock
