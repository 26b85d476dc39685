#include "ui/files/FileCommands.h"

#include "core/workspace/SnapshotFiles.h"
#include "ui/changes/ChangesPane.h"
#include "ui/files/FileSource.h"
#include "ui/files/FileTab.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QFileDialog>
#include <QMenu>
#include <QSaveFile>
#include <QScreen>

namespace paddock {
namespace {

constexpr qint64 saveChunkBytes = 32 << 20;
constexpr qsizetype maxHistoryEntries = 30;

Task<Result<>> copyOut(QPointer<FileSource> source, QString path, QString root, QString target)
{
    const QString thread = source->workbench().currentThread().id;
    QSaveFile file(target);
    const auto writeError = [&] {
        return fail(QObject::tr("Could not save %1: %2.").arg(target, file.errorString()));
    };
    if (!file.open(QIODevice::WriteOnly))
        co_return writeError();
    for (qint64 done = 0, size = 1; done < size;) {
        if (!source || source->workbench().currentThread().id != thread)
            co_return fail(
                QObject::tr("%1 was not saved, because another conversation was opened.").arg(target));
        const Result<FileBytes> chunk = co_await source->read(path, done, saveChunkBytes, root);
        if (!chunk)
            co_return fail(QObject::tr("%1 was not saved. %2").arg(target, chunk.error().message));
        if (co_await onWorker([&] { return file.write(chunk->bytes); }) < 0)
            co_return writeError();
        done += chunk->bytes.size();
        size = chunk->bytes.isEmpty() ? done : chunk->size;
    }
    if (!co_await onWorker([&] { return file.commit(); }))
        co_return writeError();
    co_return success();
}

void listHistory(QMenu *menu, Workbench &workbench, const QString &path,
                 const QList<event::Snapshot> &snapshots)
{
    for (auto snapshot = snapshots.rbegin();
         snapshot != snapshots.rend() && menu->actions().size() < maxHistoryEntries; ++snapshot) {
        const bool byCall =
            snapshot->cause == SnapshotCause::Call && workbench.timeline().call(snapshot->key);
        const Selection moment = byCall ? Selection::call(snapshot->key) : Selection::snapshot(snapshot->id);
        const QString text = menu->fontMetrics().elidedText(describeSnapshot(workbench.timeline(), *snapshot),
                                                            Qt::ElideRight, 420);
        menu->addAction(Theme::icon(byCall ? "tool" : "user"), QString(text).replace('&', "&&"), menu,
                        [&workbench, moment, path] {
                            workbench.select(moment);
                            workbench.frame().showTab("changes");
                            static_cast<ChangesPane *>(workbench.frame().tab("changes"))->showFile(path);
                        });
    }
    if (snapshots.size() > maxHistoryEntries)
        menu->addAction(
                QObject::tr("and %1").arg(countOf(snapshots.size() - maxHistoryEntries, "earlier change")))
            ->setEnabled(false);
    if (snapshots.isEmpty())
        menu->addAction(QObject::tr("Nothing in this conversation changed it"))->setEnabled(false);
}

} // namespace

void openFileTab(FileSource &source, const QString &path, int line)
{
    Frame &frame = source.workbench().frame();
    if (!source.hasWorkspace())
        return frame.showMessage(QObject::tr("This conversation has no files to open."));
    const QString clean = source.normalized(path);
    const QString id = FileTab::idOf(clean);
    if (!frame.tab(id))
        frame.addTab({id, revealHidden(clean.section('/', -1)), "file", clean}, new FileTab(source, clean));
    frame.showTab(id);
    if (line > 0)
        static_cast<FileTab *>(frame.tab(id))->goToLine(line);
}

void saveFileAs(FileSource &source, const QString &path)
{
    Workbench &workbench = source.workbench();
    auto *dialog = named(
        new QFileDialog(workbench.frame().widget(), QObject::tr("Save a copy – Paddock"), QDir::homePath()),
        "saveFileDialog", QObject::tr("Save a copy"));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->selectFile(path.section('/', -1));
    QObject::connect(dialog, &QFileDialog::fileSelected, &source,
                     [&source, &workbench, path, root = source.pastRoot()](const QString &target) {
                         QCoro::connect(copyOut(&source, path, root, target), &source,
                                        [&workbench, target](const Result<> &saved) {
                                            if (saved)
                                                workbench.frame().showMessage(
                                                    QObject::tr("Saved %1").arg(target));
                                            else
                                                workbench.showError(saved.error());
                                        });
                     });
    dialog->open();
}

void fillWithHistory(QMenu *menu, Workbench &workbench, const QString &path)
{
    menu->setObjectName("fileHistoryMenu");
    QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, &workbench, path] {
        menu->clear();
        menu->addAction(QObject::tr("Looking…"))->setEnabled(false);
        QCoro::connect(snapshotsThatChanged(workbench.paths(), workbench.timeline().snapshots(), path), menu,
                       [menu, &workbench, path](const Result<QList<event::Snapshot>> &snapshots) {
                           menu->clear();
                           if (snapshots)
                               listHistory(menu, workbench, path, *snapshots);
                           else
                               workbench.showError(snapshots.error());
                           // It was placed while it was smaller.
                           if (menu->isVisible())
                               menu->move(std::min(menu->x(), menu->screen()->availableGeometry().right() -
                                                                  menu->width()),
                                          menu->y());
                       });
    });
}

bool isWebPage(const QString &path)
{
    return QStringList{"html", "htm", "xhtml", "svg"}.contains(path.section('.', -1), Qt::CaseInsensitive);
}

} // namespace paddock
