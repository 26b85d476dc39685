#include "app/cli/SnapshotCommands.h"

#include "app/cli/Output.h"
#include "app/cli/Terminal.h"
#include "core/engine/Session.h"
#include "core/git/Branch.h"
#include "core/undo/Blame.h"
#include "core/undo/Fork.h"
#include "core/undo/Garbage.h"
#include "core/undo/Storage.h"
#include "core/undo/TryFirst.h"
#include "core/undo/Undo.h"
#include "core/workspace/Branch.h"
#include "core/workspace/Finder.h"
#include "core/workspace/Naming.h"

#include <QLocale>

namespace paddock::cli {

namespace {

using SessionCommand = Task<Result<int>> (*)(Session &, Arguments);

Task<Result<int>> openAndRun(SessionCommand command, Engine &engine, Arguments arguments)
{
    const auto session = engine.session(arguments.value("THREAD"));
    co_return session ? co_await command(**session, arguments) : fail(session.error());
}

auto onThread(SessionCommand command)
{
    return [command](Engine &engine, Arguments arguments, Cancel) {
        return openAndRun(command, engine, std::move(arguments));
    };
}

void printChanges(const QList<SnapshotChange> &changes, bool json)
{
    for (const SnapshotChange &change : changes) {
        if (json)
            printJson({{"type", "change"}, {"path", change.path}, {"change", nameOf(change.kind)}});
        else
            printLine(nameOf(change.kind).leftJustified(9) + change.path);
    }
}

void printMoves(const QStringList &moves, bool json)
{
    for (const QString &move : moves) {
        if (json)
            printJson({{"type", "move"}, {"text", move}});
        else
            printLine("git      " + move);
    }
}

void printConflicts(const QList<FileConflict> &conflicts, bool json)
{
    for (const FileConflict &conflict : conflicts) {
        if (json)
            printJson({{"type", "conflict"}, {"path", conflict.path}, {"resolution", conflict.resolution}});
        else
            printLine(QString("conflict %1: %2").arg(conflict.path, conflict.resolution));
    }
}

void printRestoreWarnings(const QStringList &warnings, bool json)
{
    for (const QString &warning : warnings) {
        if (json)
            printJson({{"type", "warning"}, {"text", warning}});
        else
            printWarning(warning);
    }
}

void printSnapshot(const event::Snapshot &snapshot, bool json)
{
    if (json)
        return printJson(jsonLine(Event::of(snapshot)));
    QStringList files;
    for (const FileChange &file : snapshot.files.mid(0, 3))
        files.append(file.path);
    files += snapshot.moves.value_or(QStringList()).mid(0, 2);
    const QString counts =
        QString("+%1 ~%2 -%3").arg(snapshot.added).arg(snapshot.changed).arg(snapshot.deleted);
    printLine(QStringList{snapshot.id, nameOf(snapshot.cause).leftJustified(14), counts.leftJustified(12),
                          snapshot.label.isEmpty() ? files.join(", ") : snapshot.label}
                  .join("  ")
                  .trimmed());
}

Task<Result<int>> printLeftOut(Session &session, event::Snapshot snapshot, bool json)
{
    const auto entries = co_await leftOutOfSnapshot(session.state.paths(), snapshot.root);
    for (const SnapshotEntry &entry : entries.value_or(QList<SnapshotEntry>())) {
        if (json)
            printJson({{"type", "left_out"}, {"path", entry.path}, {"reason", entry.reason}});
        else
            printLine(QString("Left out: %1 (%2)").arg(entry.path, entry.reason));
    }
    co_return entries.map([](const auto &) { return int(Finished); });
}

Task<Result<int>> listSnapshots(Session &session, Arguments arguments)
{
    const bool json = arguments.has("--json");
    if (arguments.has("--take")) {
        co_return (co_await takeNamedSnapshot(session, arguments.value("--take")))
            .map([&](const auto &taken) {
                printSnapshot(taken, json);
                return int(Finished);
            });
    }
    auto snapshots = co_await snapshotsOf(session);
    if (snapshots && arguments.has("--file"))
        snapshots = co_await snapshotsThatChanged(
            session.state.paths(), *snapshots,
            undo::pathInWorkspace(arguments.value("--file"), session.state.settings().workspace));
    if (!snapshots)
        co_return fail(snapshots.error());
    if (snapshots->isEmpty() && !json)
        printLine(arguments.has("--file") ? "No snapshot changed that path."
                                          : "This thread has no snapshots yet.");
    for (const event::Snapshot &snapshot : std::as_const(*snapshots))
        printSnapshot(snapshot, json);
    const bool listsLeftOut = arguments.has("--left-out") || (!json && !arguments.has("--file"));
    if (!listsLeftOut || snapshots->isEmpty() || snapshots->last().leftOut == 0)
        co_return Finished;
    // An imported thread has snapshots without their files.
    const Result<int> listed = co_await printLeftOut(session, snapshots->last(), json);
    co_return arguments.has("--left-out") ? listed : int(Finished);
}

Task<Result<int>> printDiff(Session &session, Arguments arguments)
{
    const auto snapshots = co_await snapshotsOf(session);
    if (!snapshots)
        co_return fail(snapshots.error());
    if (snapshots->isEmpty() && !arguments.has("FROM"))
        co_return Finished;
    const auto from =
        arguments.has("FROM") ? undo::findSnapshot(*snapshots, arguments.value("FROM")) : snapshots->first();
    if (!from)
        co_return fail(from.error());
    const QString target = arguments.has("TO") ? arguments.value("TO") : snapshots->last().id;
    const auto to = target == "now"
                        ? co_await presentRoot(session)
                        : undo::findSnapshot(*snapshots, target).map([](const event::Snapshot &found) {
                              return found.root;
                          });
    if (!to)
        co_return fail(to.error());

    const Paths &paths = session.state.paths();
    const bool json = arguments.has("--json");
    if (arguments.has("--names")) {
        const auto moves = co_await snapshotMoves(paths, from->root, *to);
        co_return (co_await snapshotChanges(paths, from->root, *to)).map([&](const auto &changes) {
            printChanges(changes, json);
            printMoves(moves.value_or(QStringList()), json);
            return int(Finished);
        });
    }
    const auto screen = co_await session.workspace.finder.updateIfNear();
    if (!screen)
        co_return fail(screen.error());
    const auto print = [json](const QByteArray &patch) {
        if (!json)
            printBytes(patch);
        else if (!patch.isEmpty())
            printJson({{"type", "diff"}, {"patch", QString::fromUtf8(patch)}});
    };
    const bool reveals = arguments.has("--show-secrets");
    const auto hidden = co_await writeSnapshotPatch(paths, reveals ? screen->revealingAll() : *screen,
                                                    from->root, *to, print);
    if (hidden && !hidden->isEmpty())
        printWarning(
            QString("`git apply` will skip %1: a part that has something hidden is only a comment.%2")
                .arg(undo::fewOf(*hidden),
                     reveals ? "" : " --show-secrets hides only what a Read rule denies."));
    co_return hidden.map([](const QStringList &) { return int(Finished); });
}

Task<Result<int>> goBack(Session &session, Arguments arguments, bool rewind)
{
    const bool json = arguments.has("--json");
    const RestoreRequest request{arguments.value("SNAPSHOT"), arguments.values("PATH"),
                                 arguments.has("--git"), rewind};
    if (arguments.has("--dry-run")) {
        co_return (co_await previewRestore(session, request)).map([&](const RestorePreview &preview) {
            printChanges(preview.changes, json);
            printRestoreWarnings(preview.warnings, json);
            if (!json && rewind)
                printLine(QString("Prompts to be set aside: %1. Calls: %2.")
                              .arg(preview.promptsSetAside)
                              .arg(preview.callsSetAside));
            if (!json)
                printLine(preview.changes.isEmpty() ? "No file would change."
                                                    : "This was a dry run: nothing has changed.");
            return int(Finished);
        });
    }
    // A failure shows below. One of a folder that cannot be read yet does not stop the restore.
    const QStringList warnings =
        (co_await previewRestore(session, request)).value_or(RestorePreview()).warnings;
    printRestoreWarnings(warnings, json);
    if (!warnings.isEmpty() && !json && hasTerminal() &&
        !(co_await readTerminalLine("Go on? [y/N] ", {})).value_or("").startsWith('y', Qt::CaseInsensitive))
        co_return cancelled();
    auto restored = co_await restore(session, request);
    if (!restored)
        co_return fail(restored.error());
    printChanges(restored->changes, json);
    restored->warnings.removeIf([&](const QString &warning) { return warnings.contains(warning); });
    printRestoreWarnings(restored->warnings, json);
    if (json) {
        printJson({{"type", "restored"},
                   {"undo", restored->before.id},
                   {"setAside", rewind ? restored->setAside : QJsonValue()}});
        co_return Finished;
    }
    if (restored->changes.isEmpty())
        printLine("No file differed.");
    if (rewind)
        printLine("What followed is kept as thread " + restored->setAside + '.');
    printLine(QString("To undo: paddock %1 %2 %3%4")
                  .arg(rewind ? "rewind" : "restore", session.state.id(), restored->before.id,
                       request.includeGit ? " --git" : ""));
    co_return Finished;
}

Task<Result<int>> restoreFiles(Session &session, Arguments arguments)
{
    return goBack(session, std::move(arguments), false);
}

Task<Result<int>> rewindThread(Session &session, Arguments arguments)
{
    return goBack(session, std::move(arguments), true);
}

Task<Result<int>> makeFork(Engine &engine, Arguments arguments, Cancel)
{
    const auto options = settingsOptions(arguments);
    if (!options)
        co_return fail(options.error());
    const auto fork = co_await forkThread(
        engine, arguments.value("THREAD"),
        {.snapshot = arguments.value("SNAPSHOT"), .options = *options, .title = arguments.value("--title")});
    if (!fork)
        co_return fail(fork.error());
    if (arguments.has("--json"))
        printJson(jsonLine(*fork));
    else
        printLine(QString("%1  %2\nGo on with: paddock run --thread %1 PROMPT")
                      .arg(fork->id, fork->settings.workspace));
    co_return Finished;
}

Result<int> printApplied(const Result<Applied> &applied, const Arguments &arguments, const QString &done)
{
    if (!applied)
        return fail(applied.error());
    const bool json = arguments.has("--json");
    printChanges(applied->changes, json);
    printConflicts(applied->conflicts, json);
    if (!json)
        printLine(applied->changes.isEmpty()   ? "There is nothing to change in " + applied->origin + '.'
                  : arguments.has("--dry-run") ? "This was a dry run: nothing has changed."
                                               : done.arg(applied->origin));
    return applied->conflicts.isEmpty() ? Finished : Failed;
}

Task<Result<int>> applyCopyAsBranch(Session &session, Arguments arguments)
{
    if (arguments.has("--dry-run") || !arguments.has("--branch"))
        co_return fail("--message goes with --branch, and --dry-run without it.", Error::Kind::Usage);
    const QString name = arguments.value("--branch");
    const bool json = arguments.has("--json");
    co_return (co_await applyAsBranch(session, name, arguments.value("--message"), {}))
        .map([&](const BranchMade &made) {
            if (!made.leftOut.isEmpty())
                printRestoreWarnings(
                    {"Not committed, since they may hold secrets: " + undo::fewOf(made.leftOut) + '.'}, json);
            if (json)
                printJson({{"type", "applied"},
                           {"folder", made.origin},
                           {"branch", name},
                           {"commit", made.commit}});
            else
                printLine(
                    QString("%1 has the new branch %2, at %3.").arg(made.origin, name, made.commit.left(12)));
            return int(Finished);
        });
}

Task<Result<int>> printBlame(Session &session, Arguments arguments)
{
    co_return (co_await blameFile(session, arguments.value("FILE"))).map([&](const QList<BlamedLine> &lines) {
        qsizetype width = 0;
        for (const BlamedLine &line : lines)
            width = std::max(width, line.call.size());
        int number = 0;
        for (const BlamedLine &line : lines) {
            const auto orNull = [&](const QString &name) { return line.key.isEmpty() ? QJsonValue() : name; };
            if (arguments.has("--json"))
                printJson({{"type", "line"},
                           {"number", ++number},
                           {"text", line.text},
                           {"call", orNull(line.call)},
                           {"key", orNull(line.key)}});
            else
                printLine(line.call.leftJustified(width) + QString::number(++number).rightJustified(6) +
                          "  " + line.text);
        }
        return int(Finished);
    });
}

Task<Result<int>> applyCopy(Session &session, Arguments arguments)
{
    if (arguments.has("--branch") || arguments.has("--message"))
        co_return co_await applyCopyAsBranch(session, arguments);
    const bool dryRun = arguments.has("--dry-run");
    const auto applied = co_await (dryRun ? previewApply(session) : applyToOrigin(session));
    const QString undo = "paddock undo " + session.state.id();
    const Result<int> status = printApplied(applied, arguments, "Applied to %1.\nTo undo: " + undo);
    if (applied && !dryRun && !applied->changes.isEmpty() && arguments.has("--json"))
        printJson({{"type", "applied"}, {"folder", applied->origin}, {"undo", undo}});
    co_return status;
}

int printUndone(const auto &undone, bool json)
{
    printChanges(undone.changes, json);
    printMoves(undone.moves, json);
    printConflicts(undone.conflicts, json);
    printRestoreWarnings(undone.warnings, json);
    if (!json && undone.changes.isEmpty() && undone.moves.isEmpty() && undone.conflicts.isEmpty())
        printLine("There is nothing to undo.");
    return undone.conflicts.isEmpty() ? Finished : Failed;
}

Task<Result<int>> undoWork(Session &session, Arguments arguments)
{
    using Scope = UndoRequest::Scope;
    const bool json = arguments.has("--json");
    const bool dryRun = arguments.has("--dry-run");
    const int scopes = arguments.has("--call") + arguments.has("--all") + arguments.has("--apply");
    if (scopes > 1)
        co_return fail("Give only one of --call, --all and --apply.", Error::Kind::Usage);
    if (arguments.has("--apply") || (scopes == 0 && co_await hasJustApplied(session)))
        co_return printApplied(co_await undoApply(session, dryRun), arguments, "The apply to %1 was undone.");

    const UndoRequest request{arguments.has("--call")  ? Scope::Call
                              : arguments.has("--all") ? Scope::Thread
                                                       : Scope::Run,
                              arguments.value("--call")};
    if (dryRun)
        co_return (co_await previewUndo(session, request)).map([&](const RestorePreview &preview) {
            const int status = printUndone(preview, json);
            if (!json)
                printLine("This was a dry run: nothing has changed.");
            return status;
        });
    co_return (co_await undoChanges(session, request)).map([&](const Restored &undone) {
        const int status = printUndone(undone, json);
        if (json && !undone.before.id.isEmpty())
            printJson({{"type", "restored"}, {"undo", undone.before.id}, {"setAside", QJsonValue()}});
        else if (!undone.before.id.isEmpty())
            printLine(QString("To take this back: paddock restore %1 %2%3")
                          .arg(session.state.id(), undone.before.id, undone.moves.isEmpty() ? "" : " --git"));
        return status;
    });
}

Task<Result<int>> printStorage(Engine &engine, Arguments arguments, Cancel)
{
    const auto projects = co_await storageByProject(engine.paths());
    for (const ProjectStorage &project : projects.value_or(QList<ProjectStorage>())) {
        if (arguments.has("--json"))
            printJson({{"type", "storage"},
                       {"folder", project.folder},
                       {"snapshots", project.snapshots},
                       {"copies", project.copies},
                       {"other", project.other}});
        else
            printLine(QLocale::c().formattedDataSize(project.total()).rightJustified(11) + "  " +
                      project.folder);
    }
    co_return projects.map([](const auto &) { return int(Finished); });
}

Task<Result<int>> freeStorage(Engine &engine, Arguments arguments, Cancel)
{
    const bool dryRun = arguments.has("--dry-run");
    const auto freed = co_await collectGarbage(engine, dryRun);
    if (!freed)
        co_return fail(freed.error());
    if (arguments.has("--json")) {
        printJson({{"type", "gc"},
                   {"bytes", freed->bytes},
                   {"objects", freed->objects},
                   {"folders", toJsonValue(freed->folders)},
                   {"kept", toJsonValue(freed->kept)}});
        co_return Finished;
    }
    printLine(QString("%1 %2. Snapshot objects: %3. Folders: %4.")
                  .arg(dryRun ? "Would free" : "Freed", QLocale::c().formattedDataSize(freed->bytes))
                  .arg(freed->objects)
                  .arg(freed->folders.size()));
    for (const QString &folder : freed->kept)
        printLine(
            QString(
                "Kept %1: its thread is gone, but it holds work that was never applied. Delete it by hand.")
                .arg(folder));
    co_return Finished;
}

} // namespace

Task<Result<>> printTrial(Session &session, event::Answer approval, bool json, Cancel cancel)
{
    const auto trial = co_await tryFirst(session, approval.interrupt, approval.input, cancel);
    if (!trial)
        co_return fail(trial.error());
    QByteArray patch;
    const auto written = co_await writeSnapshotPatch(session.state.paths(), session.workspace.finder.screen(),
                                                     trial->beforeRoot, trial->afterRoot,
                                                     [&](const QByteArray &part) { patch += part; });
    if (json)
        printJson({{"type", "trial"},
                   {"interrupt", approval.interrupt},
                   {"output", trial->output},
                   {"exitCode", toJsonValue(trial->exitCode)},
                   {"diff", QString::fromUtf8(patch)}});
    else
        printLine(QString("$ %1\n%2\n%3")
                      .arg(trial->command, trial->output,
                           trial->changes.isEmpty() ? "It changed no file." : "It would change:"));
    printChanges(trial->changes, json);
    if (!json)
        printBytes(patch);
    co_return succeeded(written);
}

QList<Command> snapshotCommands()
{
    const Parameter thread = threadParameter();
    const Parameter snapshot{"SNAPSHOT", {}, "A snapshot's id, the start of one, or its name", {}, true};
    const Parameter dryRun{"--dry-run", {}, "Only show what would change"};
    const Parameter git{"--git", {}, "Also put back .git folders, which drops later commits"};
    return {{"snapshots",
             "List a thread's snapshots, oldest first",
             {thread,
              {"--take", "NAME", "Take a snapshot now, with this name"},
              {"--file", "PATH", "Only those that changed this file or folder"},
              {"--left-out", {}, "With --json, also list what the last one leaves out"}},
             onThread(listSnapshots)},
            {"diff",
             "Print a unified diff between snapshots",
             {thread,
              {"FROM", {}, "A snapshot; by default the first"},
              {"TO", {}, "A snapshot, or \"now\"; by default the last snapshot"},
              {"--names", {}, "Only name the files"},
              {"--show-secrets", {}, "Do not blank out secret values, so that the whole patch applies"}},
             onThread(printDiff)},
            {"undo",
             "Take back what the agent changed in its last run, and keep all else",
             {thread,
              {"--call", "ID", "Only what this call changed"},
              {"--all", {}, "What it changed in the whole thread"},
              {"--apply", {}, "The last apply, which is the default right after one"},
              dryRun},
             onThread(undoWork)},
            {"restore",
             "Put all files back exactly as they were at a snapshot",
             {thread,
              snapshot,
              {.name = "PATH", .help = "Only these files and folders", .repeatable = true},
              git,
              dryRun},
             onThread(restoreFiles)},
            {"rewind",
             "Put files, conversation and script data back",
             {thread, snapshot, git, dryRun},
             onThread(rewindThread)},
            {"fork", "Make a thread with a workspace of its own",
             QList<Parameter>{thread,
                              {"SNAPSHOT", {}, "Where to fork; by default, now"},
                              {"--title", "TEXT", "The fork's title"},
                              {"--agent", "NAME", "The agent that goes on, such as claude-code or codex"}} +
                 modelParameters(),
             makeFork},
            {"apply",
             "Merge a private workspace's changes into the folder it came from",
             {thread,
              dryRun,
              {"--branch", "NAME",
               "Instead, make this branch there, with the copy's commits and one more for the rest"},
              {"--message", "TEXT", "Of that commit; by default the thread's title"}},
             onThread(applyCopy)},
            {"blame",
             "Print a file with the call that last changed each line",
             {thread, {"FILE", {}, "Its path in the workspace", {}, true}},
             onThread(printBlame)},
            {"storage", "Show what each project takes in the data folder", {}, printStorage},
            {"gc", "Free what nothing refers to", {dryRun}, freeStorage}};
}

} // namespace paddock::cli
