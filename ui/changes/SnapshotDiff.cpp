#include "ui/changes/SnapshotDiff.h"

#include "core/engine/Session.h"
#include "core/text/secrets/ScreenedDiff.h"
#include "core/workspace/Finder.h"
#include "core/workspace/Naming.h"
#include "ui/theme/CallSummary.h"
#include "ui/workbench/Workbench.h"

#include <QLocale>

namespace paddock {
namespace {

using Side = std::optional<SnapshotEntry>;

// So that many large files cannot fill the memory between them.
constexpr qint64 maxDiffedLines = 200'000;

Task<Result<QByteArray>> readSide(Paths paths, QString root, Side side)
{
    if (!side || side->kind == SnapshotEntry::Kind::Folder)
        co_return QByteArray();
    if (side->kind == SnapshotEntry::Kind::LeftOut)
        co_return fail(QObject::tr("Left out of the snapshot: %1").arg(side->reason));
    if (side->size > maxDiffedBytes)
        co_return fail(QObject::tr("Too large to compare: %1.").arg(QLocale().formattedDataSize(side->size)));
    co_return co_await readSnapshotFile(paths, root, side->path, maxDiffedBytes);
}

QString kindInWords(const Side &side)
{
    static const QStringList words{"a file", "a folder", "a symbolic link", "left out"};
    return words.at(int(side->kind));
}

QStringList notesOn(const SnapshotChange &change)
{
    const Side &any = change.after ? change.after : change.before;
    if (any->kind == SnapshotEntry::Kind::Folder && scan::isDependencyName(any->name().toStdString()))
        return {QObject::tr("A folder of dependencies, not listed.")};
    if (change.before && change.after && change.before->kind != change.after->kind)
        return {QObject::tr("Was %1, is now %2.").arg(kindInWords(change.before), kindInWords(change.after))};
    if (change.before && change.after && change.before->mode != change.after->mode)
        return {
            QObject::tr("Permissions %1 → %2").arg(change.before->mode, 0, 8).arg(change.after->mode, 0, 8)};
    if (any && any->kind != SnapshotEntry::Kind::File)
        return {QObject::tr("This is %1.").arg(kindInWords(any))};
    return any && any->size == 0 ? QStringList(QObject::tr("An empty file.")) : QStringList();
}

Task<Result<secrets::Screen>> screenFor(Workbench *workbench, RootPair roots, Cancel cancel)
{
    const Paths paths = workbench->paths();
    const Deferred<Result<secrets::Screen>> known;
    const std::stop_callback onCancel(cancel, [known] { known.resolve(cancelled()); });
    workbench->core().inSession(
        workbench->currentThread().id,
        [](Session &session) { return session.workspace.finder.updateIfNear(); }, workbench,
        [known](const Result<secrets::Screen> &screen) { known.resolve(screen); });
    const Result<secrets::Screen> screen = co_await known;
    co_return screen ? co_await screenBetween(paths, *screen, roots.from, roots.to) : screen;
}

} // namespace

Task<QList<FileDiff>> diffChanges(Workbench *workbench, RootPair roots, QList<SnapshotChange> changes,
                                  Cancel cancel)
{
    const Paths paths = workbench->paths();
    const auto screen = co_await screenFor(workbench, roots, cancel);
    if (!screen)
        co_return QList{FileDiff{.notes = {screen.error().message}}};
    QList<FileDiff> files;
    qint64 lines = 0;
    for (const SnapshotChange &change : changes) {
        if (cancel.stop_requested() || lines > maxDiffedLines)
            break;
        FileDiff file{change.path, nameOf(change.kind), notesOn(change)};
        const Result<QByteArray> before = co_await readSide(paths, roots.from, change.before);
        const Result<QByteArray> after = co_await readSide(paths, roots.to, change.after);
        if (before && after) {
            const secrets::ScreenedDiff diff = co_await onWorker([&] {
                return secrets::screenedDiff(*screen, undo::pathBytes(change.path), *before, *after);
            });
            file.text = diff.shown;
            file.exactHunks = diff.exact.hunks;
            if (!diff.withheld.isEmpty())
                file.notes.append(diff.withheld);
        } else {
            file.notes.append((before ? after : before).error().message);
        }
        lines += file.text.added + file.text.removed;
        files.append(file);
    }
    co_return files;
}

Task<QList<FileDiff>> diffSnapshots(Workbench *workbench, RootPair roots, Cancel cancel)
{
    const auto changes = co_await snapshotChanges(workbench->paths(), roots.from, roots.to);
    if (cancel.stop_requested())
        co_return {};
    if (!changes)
        co_return QList{FileDiff{.notes = {changes.error().message}}};
    QList<FileDiff> files = co_await diffChanges(workbench, roots, changes->mid(0, maxDiffedFiles), cancel);
    if (const qsizetype rest = changes->size() - files.size(); rest > 0)
        files.append({.notes = {QObject::tr("The Changes tab has %1.").arg(countOf(rest, "more file"))}});
    co_return files;
}

} // namespace paddock
