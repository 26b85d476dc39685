#pragma once

#include <optional>
#include <string>
#include <vector>

namespace paddock::layout {

// Runs this machine's git outside any sandbox, with no hooks, monitor or network, and blind to the files
// that make history look other than it is. It blocks.
class Git {
public:
    // With no search path it takes PATH.
    explicit Git(std::string searchPath);

    // Gives its standard output; nothing unless it exits with 0 within two minutes.
    std::optional<std::string> operator()(std::vector<std::string> arguments,
                                          std::string_view input = {}) const;
    // The same, cut at each separator.
    std::vector<std::string> lines(std::vector<std::string> arguments, char separator = '\n',
                                   std::string_view input = {}) const;

private:
    std::string m_searchPath;
};

// For execve and its kind. The strings must outlive the result.
std::vector<char *> pointersTo(const std::vector<std::string> &strings);

} // namespace paddock::layout
