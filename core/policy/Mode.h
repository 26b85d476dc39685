#pragma once

#include <array>

namespace paddock {

enum class Mode { ReadOnly, Ask, Edits, Auto, AllowAll };
constexpr auto enumNames(Mode)
{
    return std::array{"read-only", "ask", "edits", "auto", "allow-all"};
}

struct ModeWords {
    const char *title;
    const char *meaning;
};
constexpr ModeWords wordsFor(Mode mode)
{
    constexpr std::array<ModeWords, 5> words{{{"Read only", "nothing can be changed"},
                                              {"Ask", "reads run, the rest asks"},
                                              {"Edits", "file edits run, commands ask"},
                                              {"Auto", "what stays inside the sandbox runs"},
                                              {"Allow all", "no approvals; deny rules still hold"}}};
    return words.at(std::size_t(mode));
}

} // namespace paddock
