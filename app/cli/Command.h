#pragma once

#include "core/engine/Engine.h"

namespace paddock::cli {

enum ExitStatus { Finished = 0, Failed = 1, WrongUsage = 2, Paused = 3, AtLimit = 4, Cancelled = 130 };

// "--name" is an option, and a flag when it has no value; any other name is a positional argument.
struct Parameter {
    QString name;
    QString value; // the placeholder in the help, such as "DIR"; two words take two values
    QString help;
    QStringList choices;
    bool required = false;
    bool repeatable = false;
};

// What the user typed, in order.
struct Arguments {
    QList<std::pair<QString, QStringList>> given;

    bool has(const QString &name) const;
    QString value(const QString &name) const; // the last
    QStringList values(const QString &name) const;
};

// One row of the table that the parser, the help, the man page and shell completion are made from.
struct Command {
    QString name;
    QString summary;
    QList<Parameter> parameters; // every command also takes --json
    // Gives the exit status. An error is printed, and exits with 1, or 2 for Error::Kind::Usage.
    // `cancel` is requested by SIGINT and SIGTERM.
    std::function<Task<Result<int>>(Engine &engine, Arguments arguments, Cancel cancel)> run;
};

// The THREAD that most commands take.
Parameter threadParameter();
// Without symlinks; the current one when none is given.
Result<QString> existingFolder(const QString &given);

QList<Command> runCommands();      // run, resume, cancel
QList<Command> editorCommands();   // acp
QList<Command> threadCommands();   // threads, show, search, rename, delete
QList<Command> sandboxCommands();  // exec, doctor
QList<Command> snapshotCommands(); // snapshots, diff, restore, rewind, fork, apply, gc
QList<Command> checkCommands();    // attempts, bisect
QList<Command> exchangeCommands(); // import, export
QList<Command> configCommands();   // config, trust
QList<Command> projectCommands();  // grants, mcp
QList<Command> modelCommands();    // models, key, compact

Task<Result<int>> doctorCommand(Engine &engine, Arguments arguments, Cancel cancel);
Task<Result<int>> execCommand(Engine &engine, Arguments arguments, Cancel cancel);

// The options of `run` that choose and shape a sandbox, a model and an agent, and all given options as keys
// of Settings.
QList<Parameter> sandboxParameters();
QList<Parameter> modelParameters();
QList<Parameter> agentParameters();
QList<Parameter> threadOptions(); // all three, and --remember
Result<QJsonObject> settingsOptions(const Arguments &arguments);
// That thread, or else a new one, with these options.
Task<Result<std::shared_ptr<Session>>> sessionFor(Engine &engine, Arguments arguments,
                                                  std::optional<QString> thread);

} // namespace paddock::cli
