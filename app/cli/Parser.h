#pragma once

#include "app/cli/Command.h"

namespace paddock::cli {

inline bool isOption(const Parameter &parameter)
{
    return parameter.name.startsWith("--");
}

// The command's own parameters, then --json and --help.
QList<Parameter> allParameters(const Command &command);

// Reads the words that follow the command's name. Errors are Error::Kind::Usage.
Result<Arguments> parseArguments(const Command &command, QStringList words);

} // namespace paddock::cli
