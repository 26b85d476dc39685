#include "sandbox/client/Probe.h"

#include "sandbox/client/Sandbox.h"

#include <QTemporaryDir>

namespace paddock {

namespace {

Task<Result<QString>> tryOut(std::shared_ptr<Sandbox> sandbox)
{
    if (const Result<> started = co_await sandbox->start(); !started)
        co_return fail(started.error());
    if (const auto listing = co_await sandbox->list("", {.maxEntries = 1}); !listing)
        co_return fail(listing.error().message);
    const SandboxInfo info = sandbox->info();
    if (info.runsCommands) {
        const auto output = co_await sandbox->run({.shellText = "echo ready"});
        if (!output || output->out != "ready\n")
            co_return fail("The sandbox starts, but its shell does not work: " +
                           (output ? output->err + output->end.explanation : output.error().message));
    }
    const auto search = co_await sandbox->ripgrep({"--version"}, "", {});
    if (!search || (co_await (*search)->finished()).exitCode != 0)
        co_return fail(
            "The sandbox starts, but search does not work in it. Install ripgrep on this machine, for "
            "example with `sudo apt install ripgrep`.");
    if (!info.runsCommands)
        co_return QString("file operations and search work; runs no commands");
    co_return QString("runs commands with %1, %2")
        .arg(info.shell, info.isolating ? "isolated" : "with no isolation");
}

} // namespace

Task<Result<QString>> probeDriver(SandboxSpec spec)
{
    const QTemporaryDir scratch;
    if (spec.workspace.isEmpty())
        spec.workspace = describe(spec).remote ? "/tmp" : scratch.path();
    const auto sandbox = Sandbox::create(spec);
    Result<QString> found = co_await tryOut(sandbox);
    co_await sandbox->stop();
    co_return found;
}

} // namespace paddock
