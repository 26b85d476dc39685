#include "core/undo/TryFirst.h"

#include "base/System.h"
#include "core/engine/Session.h"
#include "core/text/Validation.h"
#include "core/tools/builtin/BuiltinTools.h"
#include "core/tools/builtin/Executors.h"
#include "core/workspace/HeldReport.h"
#include "core/workspace/PrivateCopy.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/snapshots/ChannelStream.h"

#include <QDir>

namespace paddock {

using namespace undo;
using snapshots::attemptOnWorker;

namespace {

constexpr auto triedTool = "Bash";

struct TrialSetUp {
    Session &session;
    Tool tool;
    Invocation call;
    Place place;
};

bool canHoldTrial(const SandboxInfo &sandbox)
{
    return sandbox.isolating && sandbox.runsCommands && (!sandbox.remote || sandbox.driver == "ssh");
}

Result<QJsonObject> inputToTry(Session &session, const Tool &tool, const QString &id,
                               const std::optional<QJsonObject> &edited)
{
    const auto pending = session.state.journal().pendingInterrupts();
    if (!pending)
        return fail(pending.error());
    const auto found = std::ranges::find_if(*pending, [&](const PendingInterrupt &entry) {
        return entry.thread == session.state.id() && entry.interrupt.id == id;
    });
    if (found == pending->end())
        return fail(
            QString("This thread has no pending interrupt \"%1\". `paddock resume THREAD` lists them.")
                .arg(id),
            Error::Kind::NotFound);
    const SandboxInfo trial = describe(session.workspace.sandbox.throwAwaySpec());
    if (!canHoldTrial(trial))
        return fail(
            QString("Try first needs an isolating sandbox on this machine or an SSH host, such as bwrap; "
                    "this thread's driver is %1.")
                .arg(trial.driver));
    if (!canTryFirst(trial, found->interrupt))
        return fail("Only the approval of a command can be tried first.");
    if (trial.network != Network::Off)
        return fail(
            QString("The driver %1 cannot turn the network off, which a trial needs.").arg(trial.driver));

    QJsonObject input = edited.value_or(found->interrupt.input);
    if (const auto &foreign = found->interrupt.does)
        input = {{"command", input.value(foreign->subject)}};
    if (const auto valid = validate(tool.inputSchema.toQt().toObject(), input); !valid)
        return fail(valid.error().message, Error::Kind::Usage);
    const Verdict verdict =
        decide(session.state.rules(), session.workspace.sandbox.info(), tool.factsOf(input));
    if (verdict.action == Verdict::Action::Deny)
        return fail(verdict.reason);
    return input;
}

// Only the guest sees an overlay, so it does the scanning, with this machine's stat cache.
Task<Result<Trial>> runIn(std::shared_ptr<Sandbox> sandbox, TrialSetUp setUp)
{
    const Paths paths = setUp.session.state.paths();
    const auto channel = co_await sandbox->openScanService();
    if (!channel)
        co_return fail(channel.error());
    auto site = scan::remoteSite(snapshots::channelStream(*channel));
    std::optional<Store> store;
    std::optional<snapshots::Workspace> files;
    const auto before = co_await attemptOnWorker([&] {
        files.emplace(std::move(site), scanRulesOf(setUp.place, paths),
                      cacheFileOf(setUp.place, paths).toStdString());
        return files->scan(store.emplace(paths.snapshots().toStdString())).root;
    });
    if (!before)
        co_return fail(before.error());

    setUp.call.sandbox = sandbox;
    ToolOutput output = co_await setUp.tool.execute(setUp.call);
    if (const auto held = co_await sandbox->takeHeld(); held && !held->isEmpty())
        builtin::addNote(output.text, "These would wait for a further approval: " +
                                          HeldReport::of(*held, sandbox->info().shownWorkspace()).causes +
                                          '.');
    if (setUp.call.cancel.stop_requested())
        co_return cancelled();
    Trial trial{setUp.call.input.value("command").toString(), output.text};
    if (output.value["exitCode"].isDouble())
        trial.exitCode = output.value["exitCode"].toInt();
    co_return co_await attemptOnWorker([&] {
        const Hash after = files->scan(*store, {.full = true}).root;
        trial.beforeRoot = rootText(*before);
        trial.afterRoot = rootText(after);
        trial.changes = listChanges(*store, *before, after, snapshots::GitFolders::AsOneChange);
        return trial;
    });
}

Task<Result<Trial>> runWith(SandboxSpec spec, TrialSetUp setUp)
{
    const auto sandbox = Sandbox::create(std::move(spec));
    const auto started = co_await sandbox->start();
    const auto trial = started ? co_await runIn(sandbox, std::move(setUp)) : fail(started.error());
    co_await sandbox->stop();
    co_return trial;
}

// Brings the stat cache up to date, copies the files if `copy` is named, and says where they are.
Task<Result<QString>> prepareTrial(LiveWorkspace &workspace, QString copy, Cancel cancel)
{
    const auto access = co_await workspace.access(std::move(cancel));
    if (!access)
        co_return fail(access.error());
    const auto root = co_await attemptOnWorker([&] {
        const Hash present = (*access)->scan().root;
        (*access)->files().saveCache();
        return present;
    });
    if (!root || copy.isEmpty())
        co_return root.map([&](const Hash &) { return workspace.place().folder; });
    co_return (co_await fillCopy(*access, std::nullopt, copy, {})).map([](const Filled &filled) {
        return filled.place.folder;
    });
}

Task<Result<Trial>> runOnCopy(SandboxSpec spec, TrialSetUp setUp, QString copy)
{
    const auto folder =
        co_await prepareTrial(setUp.session.workspace.checkpoints.workspace(), copy, setUp.call.cancel);
    spec.throwAway = false;
    if (spec.origin.isEmpty())
        spec.origin = setUp.place.folder;
    setUp.place.site->redirect(spec, folder.value_or(QString()));
    const auto trial = folder ? co_await runWith(spec, setUp) : fail(folder.error());
    std::ignore = co_await discardCopy(setUp.session.state.paths(), copy); // what stays is left to gc
    co_return trial;
}

} // namespace

bool canTryFirst(const SandboxInfo &sandbox, const event::Interrupt &interrupt)
{
    return canHoldTrial(sandbox) && interrupt.kind == InterruptKind::Approval &&
           interrupt.shape().kind == CallKind::Command;
}

Task<Result<Trial>> tryFirst(Session &session, QString interrupt, std::optional<QJsonObject> input,
                             Cancel cancel)
{
    const QList<Tool> tools = builtinTools();
    const Tool &tool = *std::ranges::find(tools, triedTool, &Tool::name);
    const auto checked =
        session.state.checkConfig().and_then([&] { return inputToTry(session, tool, interrupt, input); });
    LiveWorkspace &workspace = session.workspace.checkpoints.workspace();
    const auto prepared = checked ? co_await prepareTrial(workspace, {}, cancel) : fail(checked.error());
    if (!prepared)
        co_return fail(prepared.error());

    session.workspace.finder.expire();
    const auto screen = co_await session.workspace.finder.update({}, cancel);
    if (!screen)
        co_return fail(screen.error());

    const QString scratch = session.state.paths().workspaces() + "/trial-" + randomId();
    QDir().mkpath(scratch);
    const TrialSetUp setUp{session,
                           tool,
                           {.key = randomId(),
                            .input = *checked,
                            .cancel = cancel,
                            .logFile = scratch + "/log",
                            .secrets = screen->secrets(),
                            .showOutput = [](OutputStream, const QByteArray &) {}},
                           workspace.place()};
    const SandboxSpec spec = session.workspace.sandbox.throwAwaySpec();
    Result<Trial> trial = co_await runWith(spec, setUp);
    if (!trial && trial.error().kind == Error::Kind::Usage) // this driver has no overlay
        trial = co_await runOnCopy(spec, setUp, QFileInfo(scratch).canonicalFilePath() + "-files");
    co_await onWorker([&] { return measureFolder(scratch, true); });
    if (!trial)
        co_return trial;
    // The command may have printed a secret that it made.
    const auto whole =
        co_await screenBetween(session.state.paths(), *screen, trial->beforeRoot, trial->afterRoot);
    co_return whole.map([&](const secrets::Screen &after) {
        trial->output = after.secrets().scrub(trial->output);
        return *trial;
    });
}

} // namespace paddock
