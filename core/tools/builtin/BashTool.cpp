#include "core/tools/builtin/Executors.h"
#include "core/tools/builtin/RunCommand.h"
#include "core/workspace/Finder.h"
#include "sandbox/client/Sandbox.h"

#include <QDir>
#include <QRegularExpression>

namespace paddock::builtin {

namespace {

ProcessSpec commandOf(const QJsonObject &input)
{
    ProcessSpec spec{.shellText = input["command"].toString(),
                     .folder = input["workingDirectory"].toString()};
    const QJsonObject environment = input["env"].toObject();
    for (auto variable = environment.begin(); variable != environment.end(); ++variable)
        spec.environment.insert(variable.key(), variable.value().toString());
    spec.keepInputOpen = input.contains("waitUntil");
    if (input.contains("timeout") || input.contains("waitUntil"))
        spec.timeoutMs = input["timeout"].toInteger(0);
    return spec;
}

QString describeReach(const SandboxInfo &sandbox)
{
    if (!sandbox.isolating)
        return "There is NO isolation: commands act on the user's machine, so stay inside the workspace.";
    QString text =
        "Commands run in a sandbox, where the workspace, a private /tmp and a private HOME are writable "
        "and the user's home folder is absent. Git works as usual, but a change to a file that the user's "
        "machine "
        "runs by itself (git's hooks and such settings, .envrc, editors' tasks) waits for their approval. ";
    for (const Mount &mount : sandbox.mounts)
        text += QString("%1 is mounted %2. ").arg(mount.path, mount.writable ? "writable" : "read-only");
    return text +
           std::array{"The network is off, so nothing can be downloaded; servers that you start are "
                      "reachable on localhost.",
                      "HTTP and HTTPS go through a proxy that asks the user about each new host; other "
                      "protocols do not work.",
                      "The network is on."}
               .at(size_t(sandbox.network));
}

} // namespace

bool usesBlankAsValue(const QString &command)
{
    static const QRegularExpression assignment(R"([\w"'] ?[=:] ?["']?\[secret\])");
    return command.contains(assignment);
}

Task<ToolOutput> bash(Invocation call)
{
    std::optional<std::chrono::milliseconds> wait;
    if (call.input.contains("waitUntil"))
        wait.emplace(call.input.value("waitUntil").toInteger());
    const ProcessSpec command = commandOf(call.input);
    if (usesBlankAsValue(command.shellText) && call.finder && call.finder->screen().hasValues())
        co_return ToolOutput::failure(
            {"This did not run: [secret] stands for a value that you cannot see, and a command would use "
             "that very word, or write it over the value. Use Edit or Write, which keep values, or let the "
             "command read the file."});
    co_return co_await runCommand(call, command, wait);
}

Task<Result<QJsonObject>> previewBash(Invocation call)
{
    const QDir workspace(call.sandbox->info().shownWorkspace());
    co_return QJsonObject{
        {"folder", QDir::cleanPath(workspace.filePath(call.input.value("workingDirectory").toString()))}};
}

Task<Result<QString>> describeBash(SandboxInfo sandbox, QJsonObject)
{
    const QString shell =
        sandbox.shell.endsWith("bash") ? "bash" : "/bin/sh (bash is missing: write POSIX shell)";
    co_return QString(
        "Runs a command with %1 and returns its output and exit code. Each call is a new shell "
        "in the workspace, %2: cd and exports do not carry over. There is no terminal and no input, "
        "so pass non-interactive flags. Long output is cut to its beginning and end. The default "
        "timeout is %3 ms. For a server or a long job, set waitUntil, then use Process. Prefer Read, "
        "Edit, Grep and List for files. %4")
        .arg(shell, sandbox.shownWorkspace(), QString::number(sandbox.commandTimeoutMs),
             describeReach(sandbox));
}

} // namespace paddock::builtin
