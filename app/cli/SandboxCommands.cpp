#include "app/cli/Command.h"

namespace paddock::cli {

QList<Command> sandboxCommands()
{
    QList<Parameter> execParameters = sandboxParameters();
    execParameters.append({"--timeout", "MS",
                           "End the command after this long; 0 for never. Default: limits.commandTimeoutMs"});
    execParameters.append({.name = "COMMAND",
                           .help = "After --: one shell command, or a program and its arguments",
                           .required = true,
                           .repeatable = true});
    return {{"exec", "Run one command in the sandbox, and exit with its status", execParameters, execCommand},
            {"doctor",
             "Check the set-up, trying each sandbox driver",
             {{"--config", "FILE", "Also read this configuration file"}},
             doctorCommand}};
}

} // namespace paddock::cli
