#pragma once

#include <array>

namespace paddock {

enum class Mode { ReadOnly, Ask, Edits, Auto, AllowAll };
constexpr auto enumNames(Mode)
{
    return std::array{"read-only", "ask", "edits", "auto", "allow-all"};
}

} // namespace paddock
