#pragma once

#include "app/cli/Command.h"

namespace paddock::cli {

// Replaces this process with paddock-gui, so it returns only with the reason why it could not.
Error openWindow(const QStringList &arguments);

QList<Command> windowCommands(); // open, demo

} // namespace paddock::cli
