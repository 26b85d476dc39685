#include "ui/workbench/Panes.h"

#include "base/System.h"
#include "core/engine/Session.h"
#include "core/exchange/Export.h"
#include "core/exchange/Import.h"
#include "core/workspace/Finder.h"
#include "ui/exchange/SessionsDialog.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QAction>
#include <QCoreApplication>
#include <QFileDialog>
#include <QRegularExpression>

namespace paddock {

namespace {

constexpr qsizetype maxWarningsShown = 4;

QFileDialog *fileDialog(Workbench &workbench, const QString &name, const QString &title)
{
    auto *const dialog = named(
        new QFileDialog(workbench.frame().widget(), title + " – Paddock", QDir::homePath()), name, title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    return dialog;
}

void showImported(Workbench &workbench, const ImportReport &report)
{
    QString text = QString("Imported from %1. Nothing in it was run.").arg(report.format);
    for (const QString &warning : report.warnings.mid(0, maxWarningsShown))
        text += ' ' + warning;
    if (const qsizetype more = report.warnings.size() - maxWarningsShown; more > 0)
        text += QString(" `paddock import` lists %1 more.").arg(more);
    const Banner banner{"import", text, report.warnings.isEmpty() ? Color::Success : Color::Warning};
    workbench.openThread(report.thread.id, [&workbench, banner] { workbench.frame().showBanner(banner); });
}

template <typename Work>
void importWith(Workbench &workbench, const QString &path, Work work)
{
    const auto show = [&workbench, path](const QString &share) {
        workbench.frame().showMessage("Importing " + path + "… " + share);
    };
    show({});
    // The watch ends with the window, which then does not wait for the rest.
    const auto stop = std::make_shared<std::stop_source>();
    QObject::connect(&workbench, &QObject::destroyed, [stop] { stop->request_stop(); });
    const ImportWatch watch{stop->get_token(), [show, stop](int percent) {
                                QMetaObject::invokeMethod(qApp, [=] {
                                    if (!stop->stop_requested())
                                        show(QString("%1%").arg(percent));
                                });
                            }};
    workbench.core().inEngine([work, watch](Engine &engine) { return work(engine, watch); }, &workbench,
                              [&workbench](const Result<ImportReport> &report) {
                                  workbench.frame().showMessage({});
                                  if (report)
                                      showImported(workbench, *report);
                                  else
                                      workbench.showError(report.error());
                              });
}

void importToRead(Workbench &workbench, const QString &path)
{
    importWith(workbench, path,
               [path](Engine &engine, const ImportWatch &watch) { return importFile(engine, path, watch); });
}

void importToContinue(Workbench &workbench, const InstalledSession &session)
{
    importWith(workbench, session.file, [session](Engine &engine, const ImportWatch &watch) {
        return continueSession(engine, session, attendedOptions(), watch);
    });
}

void chooseFileToImport(Workbench &workbench)
{
    QFileDialog *const dialog = fileDialog(workbench, "importDialog", "Import a conversation");
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->setFilter(dialog->filter() | QDir::Hidden); // other agents keep their sessions in dot folders
    QObject::connect(dialog, &QFileDialog::fileSelected, &workbench,
                     [&workbench](const QString &path) { importToRead(workbench, path); });
    dialog->open();
}

void chooseWhatToImport(Workbench &workbench)
{
    workbench.core().inEngine([](Engine &) { return onWorker(installedSessions); }, &workbench,
                              [&workbench](const Result<QList<InstalledSession>> &sessions) {
                                  if (!sessions || sessions->isEmpty())
                                      return chooseFileToImport(workbench);
                                  showSessionsDialog(workbench.frame().widget(), *sessions,
                                                     {std::bind_front(importToContinue, std::ref(workbench)),
                                                      std::bind_front(importToRead, std::ref(workbench)),
                                                      [&workbench] { chooseFileToImport(workbench); }});
                              });
}

void saveExport(Workbench &workbench, const QString &thread, ExportFormat format, const QString &path,
                const Secrets &secrets)
{
    workbench.core().readJournal(
        [=](Journal &journal) { return exportToFile(journal, thread, format, secrets, path); }, &workbench,
        [&workbench, path](const Result<> &saved) {
            if (saved)
                workbench.frame().showMessage("Exported to " + path);
            else
                workbench.showError(saved.error());
        });
}

void chooseFileToExport(Workbench &workbench, ExportFormat format, const QString &suffix)
{
    static const QRegularExpression unsuitable("\\W+", QRegularExpression::UseUnicodePropertiesOption);
    const Thread thread = workbench.currentThread();
    const QString stem = thread.title.left(40).toLower().replace(unsuitable, " ").trimmed().replace(' ', '-');
    QFileDialog *const dialog = fileDialog(workbench, "exportDialog", "Export the conversation");
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(suffix);
    dialog->selectFile((stem.isEmpty() ? thread.id : stem) + '.' + suffix);
    QObject::connect(
        dialog, &QFileDialog::fileSelected, &workbench,
        [&workbench, id = thread.id, format](const QString &path) {
            workbench.core().inSession(
                id, [](Session &session) { return session.workspace.finder.updateIfNear(); }, &workbench,
                [=, &workbench](const Result<secrets::Screen> &screen) {
                    saveExport(workbench, id, format, path, screen.value_or(secrets::Screen()).secrets());
                });
        });
    dialog->open();
}

void addExport(Workbench &workbench, ExportFormat format, const QString &title, const QString &suffix,
               const QString &shortcut)
{
    QAction *const action = workbench.frame().addCommand(
        {"export" + title, "Export as " + title + "…", Menu::File, shortcut, "export"},
        [=, &workbench] { chooseFileToExport(workbench, format, suffix); });
    const auto update = [&workbench, action] { action->setEnabled(!workbench.events().isEmpty()); };
    QObject::connect(&workbench, &Workbench::threadOpened, action, update);
    QObject::connect(&workbench, &Workbench::eventAdded, action, update);
    update();
}

} // namespace

void installExchange(Workbench &workbench)
{
    workbench.frame().addCommand({"importConversation", "Import…", Menu::File, "Ctrl+I", "import"},
                                 [&workbench] { chooseWhatToImport(workbench); });
    addExport(workbench, ExportFormat::Html, "HTML", "html", "Ctrl+E");
    addExport(workbench, ExportFormat::Markdown, "Markdown", "md", "Ctrl+Shift+E");
    addExport(workbench, ExportFormat::Json, "JSON", "json", "Ctrl+Alt+E");
    addExport(workbench, ExportFormat::Atif, "ATIF", "json", "Ctrl+Alt+Shift+E");
}

} // namespace paddock
