#pragma once

#include <array>

namespace paddock {

enum class Mode { ReadOnly, Ask, Auto, AllowAll };
constexpr auto enumNames(Mode)
{
    return std::array{"read-only", "ask", "auto", "allow-all"};
}

} // namespace paddock
