#pragma once

#include <QStringList>

namespace paddock {

struct ShellWord {
    QString text;           // without its quotes; an expansion stays as written
    QList<qsizetype> stars; // where the text has an unquoted *
    bool expands = false;   // holds a variable, a substitution or braces, so its value is unknown
    bool globs = false;
    bool quoted = false;
    bool assigns = false; // NAME=value
};

using ShellCommand = QList<ShellWord>;

struct ShellRedirect {
    ShellWord file;
    bool writes = false;
};

// All that a piece of shell text would do, however it is nested.
struct ShellParts {
    QList<ShellCommand> commands;
    QList<ShellRedirect> redirects; // to or from files
    // False after a syntax error or past a limit: there may be more parts than these.
    bool complete = true;
    // It uses arithmetic or indirection, in which the shell can run what a variable holds.
    bool evaluates = false;
};

// Takes time in line with the text, and accepts any text at all.
ShellParts splitShell(const QString &text);

// The text as one word of a command, quoted if need be.
QString quoteShellWord(const QString &text);

} // namespace paddock
