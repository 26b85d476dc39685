#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace paddock::layout {

// Patterns for absolute, normal paths. `**` stands for any number of names. Within one name, `*`, `?`,
// `[...]` and `\` are as in fnmatch, and they match a leading dot too.
class PathPatterns {
public:
    enum class Case : uint8_t { Exact, Ignored };

    PathPatterns() = default;
    explicit PathPatterns(const std::vector<std::string> &patterns, Case letterCase = Case::Exact);

    bool isEmpty() const { return m_patterns.empty(); }
    // Whether the path matches, or a folder above it that lies below `top`.
    bool covers(std::string_view path, std::string_view top = "/") const;
    // Whether the path's last name is one that a pattern passes through, other than by `**`.
    bool leadsThrough(std::string_view path) const;
    // Whether the same names below either folder would match alike.
    bool treatsAlike(std::string_view folder, std::string_view other) const;

private:
    struct Name {
        std::string text;
        bool isPlain = false;
        bool isAnyDepth = false;
    };
    using Pattern = std::vector<Name>;
    using Reached = std::vector<size_t>; // sorted: how many of a pattern's names can be used up by now

    bool matches(const Name &wanted, const std::string &name) const;
    void reach(const Pattern &pattern, size_t position, Reached &reached) const;
    void advance(const Pattern &pattern, const Reached &from, const std::string &name, Reached &to) const;
    Reached follow(const Pattern &pattern, const std::vector<std::string> &names) const;

    std::vector<Pattern> m_patterns;
    Case m_case = Case::Exact;
};

// The pattern that matches just this path.
std::string literalPattern(std::string_view path);

} // namespace paddock::layout
