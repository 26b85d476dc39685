#pragma once

#include "app/cli/Command.h"

namespace paddock::cli {

// All of these are made from the table of commands, so they cannot drift from it.
QString overviewHelp(const QList<Command> &commands);
QString commandHelp(const Command &command);
QString manualPage(const QList<Command> &commands);
QString bashCompletion(const QList<Command> &commands);

} // namespace paddock::cli
