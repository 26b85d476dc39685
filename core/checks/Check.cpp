#include "core/checks/Check.h"

#include "base/System.h"
#include "core/calls/LiveOutput.h"
#include "core/checks/ChangedTests.h"
#include "core/tools/builtin/CommandLog.h"
#include "core/tools/builtin/Executors.h"
#include "core/tools/builtin/RunCommand.h"
#include "sandbox/client/Sandbox.h"

#include <QScopeGuard>

namespace paddock {

namespace {

constexpr qint64 usualTimeoutMs = 30 * 60'000;

Task<Result<event::Checked>> runBetweenSnapshots(ThreadState &thread, Workspace &workspace, Invocation call)
{
    const Result<> captured = co_await workspace.checkpoints.beforeCall(call.key, call.cancel, false);
    if (!captured && workspace.checkpoints.takesSnapshots())
        co_return fail(captured.error());
    const auto screen = co_await workspace.finder.updateBeforeCall(captured.has_value(), call.cancel);
    LiveOutput live([&](OutputStream stream, const QByteArray &bytes) {
        emit thread.notifier().outputStreamed(thread.id(), call.key, stream, bytes);
    });
    call.secrets = thread.screen().secrets();
    call.showOutput = std::bind_front(&LiveOutput::add, &live);
    auto checked =
        screen ? co_await executeCheck(thread.settings().check, thread.config(), call) : fail(screen.error());
    live.pause();
    if (co_await workspace.checkpoints.findSecretsOf(call.key, checked ? checked->output : QString()))
        CommandLog::scrub(call.logFile, thread.screen().secrets());
    if (const QString held = co_await workspace.heldChanges.collect(call.sandbox, call.key);
        checked && !held.isEmpty())
        builtin::addNote(checked->output, held);
    co_await workspace.checkpoints.afterCall(call.key);
    co_return checked;
}

} // namespace

Task<Result<event::Checked>> executeCheck(QString command, Config config, Invocation call)
{
    const qint64 began = now();
    const ProcessSpec spec{.shellText = command,
                           .timeoutMs = config.section("limits")["checkTimeoutMs"].toInteger(usualTimeoutMs)};
    ToolOutput output = co_await runCommand(call, spec);
    // A server that it left would answer the next check, with the code of this one.
    if (const QString left = output.details.value("processId").toString(); !left.isEmpty()) {
        std::ignore = co_await call.sandbox->stopDaemon(left);
        output.text = output.text.section("\n[Background children", 0, -2);
    }
    if (output.outcome != Outcome::Done)
        co_return call.cancel.stop_requested() ? cancelled() : fail(output.text);
    const int exitCode = output.details["exitCode"].toInt();
    co_return event::Checked{call.key, command,     exitCode == 0 && !output.details.contains("reason"),
                             exitCode, output.text, now() - began};
}

Task<Result<>> runCheck(ThreadState &thread, Workspace &workspace, Cancel cancel)
{
    const Settings settings = thread.settings();
    const auto idle = qScopeGuard([&thread] { thread.show({}); });
    const QString key = event::Checked::keyPrefix + randomId();
    const auto sandbox = co_await workspace.sandbox.acquire(cancel);
    if (sandbox && !(*sandbox)->info().isolating && thread.timeline().checksHandedBack() == 0)
        thread.warn(
            QString("The %1 driver does not isolate the check, which runs what the agent has written.")
                .arg(settings.driver));
    thread.show({Activity::Kind::Check, "Running the check: " + settings.check.simplified()});
    auto checked =
        sandbox ? co_await runBetweenSnapshots(
                      thread, workspace,
                      {.key = key,
                       .sandbox = *sandbox,
                       .cancel = cancel,
                       .logFile = thread.paths().logs(thread.thread().conversation) + '/' + key + ".log"})
                : fail(sandbox.error());
    const auto isAgents = [&](const Daemon &daemon) { return daemon.command != settings.check; };
    const auto tests =
        checked ? co_await changedTests(thread.paths(), thread.timeline().snapshots(), settings.check,
                                        !(*sandbox)->namesWriters() &&
                                            std::ranges::any_of((*sandbox)->daemons(), isAgents))
                : fail(checked.error());
    if (!tests)
        co_return fail("The check has no verdict. " + tests.error().message, tests.error().kind);
    checked->changedTests = *tests;
    checked->testsUnwatched = !workspace.checkpoints.takesSnapshots();
    // An agent that only reads could mend nothing.
    checked->handedBack = !checked->ok && settings.mode != Mode::ReadOnly &&
                          thread.timeline().checksHandedBack() < settings.checkRetries;
    co_return thread.record(*checked);
}

} // namespace paddock
