#pragma once

#include "base/Result.h"
#include "core/policy/Shell.h"

#include <optional>

namespace paddock {

// Text in which each * matches anything. Matching never backtracks.
class Wildcard {
public:
    explicit Wildcard(const QString &pattern) : m_literals(pattern.split('*')) {}
    // Words are matched as words, and a quoted * is no wildcard.
    explicit Wildcard(const ShellCommand &words);

    bool matches(const QString &text) const;
    // Whether a text that starts like this could match.
    bool mayMatchAfter(const QString &start) const;

private:
    QStringList m_literals;
};

// The form in which a Wildcard takes a command.
QString joinedWords(const ShellCommand &words);

// Whether a name that the user wrote, in any letter case and perhaps with a *, means this tool.
bool namesTool(const QString &pattern, const QString &tool);

// `Tool` or `Tool(pattern)`.
struct Rule {
    QString text;
    QString tool;
    std::optional<QString> pattern;

    static Result<Rule> parse(const QString &text);

    // What follows `domain:` in the pattern.
    std::optional<QString> domain() const;
    bool namesHost(const QString &host) const;
};

// The pattern of a Bash rule.
class CommandPattern {
public:
    explicit CommandPattern(const QString &pattern);

    bool isOneCommand() const { return m_isOneCommand; }
    bool matches(const ShellCommand &command) const;
    // Whether it could match once the shell has expanded the command's words.
    bool mayMatch(const ShellCommand &command) const;

private:
    QList<Wildcard> m_forms; // with and without a closing *
    bool m_isOneCommand = false;
};

} // namespace paddock
