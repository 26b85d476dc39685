#include "sandbox/layout/PathPatterns.h"

#include "sandbox/layout/HostPaths.h"

#include <algorithm>
#include <fnmatch.h>
#include <strings.h>

namespace paddock::layout {

namespace {
constexpr std::string_view specialCharacters = "*?[\\";
}

PathPatterns::PathPatterns(const std::vector<std::string> &patterns, Case letterCase) : m_case(letterCase)
{
    for (const std::string &text : patterns) {
        Pattern &pattern = m_patterns.emplace_back();
        for (const std::string &name : split(text, '/'))
            pattern.push_back({name, name.find_first_of(specialCharacters) == name.npos, name == "**"});
    }
}

bool PathPatterns::matches(const Name &wanted, const std::string &name) const
{
    if (!wanted.isPlain)
        return fnmatch(wanted.text.c_str(), name.c_str(), m_case == Case::Ignored ? FNM_CASEFOLD : 0) == 0;
    if (m_case == Case::Exact || wanted.text.size() != name.size())
        return wanted.text == name;
    return strcasecmp(wanted.text.c_str(), name.c_str()) == 0;
}

// Positions arrive in ascending order, and one before a `**` brings the next along.
void PathPatterns::reach(const Pattern &pattern, size_t position, Reached &reached) const
{
    if (reached.empty() || reached.back() < position)
        reached.push_back(position);
    if (position < pattern.size() && pattern[position].isAnyDepth)
        reach(pattern, position + 1, reached);
}

void PathPatterns::advance(const Pattern &pattern, const Reached &from, const std::string &name,
                           Reached &to) const
{
    to.clear();
    for (const size_t position : from) {
        if (position == pattern.size() || pattern[position].isAnyDepth)
            reach(pattern, position, to);
        else if (matches(pattern[position], name))
            reach(pattern, position + 1, to);
    }
}

PathPatterns::Reached PathPatterns::follow(const Pattern &pattern,
                                           const std::vector<std::string> &names) const
{
    Reached reached;
    Reached next;
    reach(pattern, 0, reached);
    for (const std::string &name : names) {
        advance(pattern, reached, name, next);
        reached.swap(next);
    }
    return reached;
}

bool PathPatterns::covers(std::string_view path, std::string_view top) const
{
    const std::vector<std::string> names = split(path, '/');
    const size_t topDepth = split(top, '/').size();
    Reached reached;
    Reached next;
    for (const Pattern &pattern : m_patterns) {
        reached.clear();
        reach(pattern, 0, reached);
        for (size_t depth = 0; depth < names.size() && !reached.empty(); ++depth) {
            if (depth <= topDepth && reached.back() == pattern.size() && topDepth > 0)
                reached.pop_back();
            advance(pattern, reached, names[depth], next);
            reached.swap(next);
        }
        if (!reached.empty() && reached.back() == pattern.size())
            return true;
    }
    return false;
}

bool PathPatterns::leadsThrough(std::string_view path) const
{
    std::vector<std::string> above = split(path, '/');
    if (above.empty())
        return false;
    const std::string last = std::move(above.back());
    above.pop_back();
    return std::ranges::any_of(m_patterns, [&](const Pattern &pattern) {
        return std::ranges::any_of(follow(pattern, above), [&](size_t position) {
            return position < pattern.size() && !pattern[position].isAnyDepth &&
                   matches(pattern[position], last);
        });
    });
}

bool PathPatterns::treatsAlike(std::string_view folder, std::string_view other) const
{
    const std::vector<std::string> names = split(folder, '/');
    const std::vector<std::string> otherNames = split(other, '/');
    return std::ranges::all_of(m_patterns, [&](const Pattern &pattern) {
        return follow(pattern, names) == follow(pattern, otherNames);
    });
}

std::string literalPattern(std::string_view path)
{
    std::string pattern;
    for (const char letter : path) {
        if (specialCharacters.find(letter) != std::string_view::npos)
            pattern += '\\';
        pattern += letter;
    }
    return pattern;
}

} // namespace paddock::layout
