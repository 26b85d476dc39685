#include "ui/workbench/Panes.h"

#include "core/config/ConfigFile.h"
#include "core/config/Project.h"
#include "core/engine/Session.h"
#include "core/thread/Folders.h"
#include "core/tools/IdleRules.h"
#include "ui/code/CodeView.h"
#include "ui/settings/Store.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QDialog>
#include <QFileInfo>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>

namespace paddock {

namespace {

void reviewProject(Workbench &workbench);

void showConfigBanners(Workbench &workbench)
{
    struct Findings {
        Trust trust;
        QStringList warnings;
    };
    if (!workbench.hasThread())
        return;
    workbench.inSession(
        [](Session &session) {
            const Config &config = session.state.config();
            return Findings{config.trust(), config.warnings() + idleRules(session.state.settings(), config)};
        },
        &workbench,
        [&workbench](const Result<Findings> &found) {
            Frame &frame = workbench.frame();
            frame.hideBanner("trust");
            frame.hideBanner("configWarnings");
            if (!found)
                return workbench.showError(found.error());
            QStringList warnings = found->warnings;
            if (found->trust == Trust::Untrusted || found->trust == Trust::Changed) {
                warnings.removeFirst();
                frame.showBanner(
                    {"trust",
                     found->trust == Trust::Changed
                         ? "This project's configuration has changed since you trusted it. Only the "
                           "restrictions that you trusted are still in use."
                         : "This project brings its own configuration. It is not in use until you trust it.",
                     Color::Warning,
                     {{"Review…", [&workbench] { reviewProject(workbench); }}}});
            }
            if (!warnings.isEmpty())
                frame.showBanner({"configWarnings", warnings.mid(0, 3).join('\n'), Color::Warning});
        });
}

void setProjectTrust(Workbench &workbench, const Project &project, bool trusted)
{
    const auto change = [project, trusted](Engine &engine) {
        return (trusted ? trustProject(engine.paths(), project)
                        : distrustProject(engine.paths(), QFileInfo(project.folder).path()))
            .map([&] { reloadOpenSessions(engine); });
    };
    workbench.core().inEngine(change, &workbench, [&workbench, project](const Result<> &changed) {
        if (!changed)
            return workbench.showError(changed.error());
        refreshDraft(workbench,
                     parseConfig({}, project.files["config.json"]).value_or(Json()).toQt().toObject().keys());
        showConfigBanners(workbench);
    });
}

QLayout *projectViewer(const Project &project)
{
    auto *files = named(new QListWidget, "trustFiles", "Files");
    auto *view = named(new CodeView, "trustContent", "Content");
    view->setRevealsHiddenCharacters(true);
    view->setWrapped(true);
    files->setFrameShape(QFrame::NoFrame);
    files->ensurePolished(); // or its rows are placed before they have their padding
    const auto shown = project.shownFiles();
    for (const auto &[name, bytes] : shown)
        new QListWidgetItem(Theme::icon("file-code"), revealHidden(QString(name).remove(".paddock/")), files);
    QObject::connect(files, &QListWidget::currentRowChanged, view, [view, shown](int row) {
        view->setText(QString::fromUtf8(shown.value(row).second), shown.value(row).first);
    });
    files->setCurrentRow(0);
    files->setFixedWidth(190);
    files->setIconSize({16, 16});
    auto *row = new QHBoxLayout;
    row->addWidget(files);
    row->addWidget(view, 1);
    return row;
}

void showTrustDialog(Workbench &workbench, const Project &project)
{
    const bool trusted = project.trust == Trust::Trusted;
    auto *dialog = named(new QDialog(workbench.frame().widget()), "trustDialog", "Project configuration");
    dialog->setWindowTitle("Project configuration");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->resize(dialogSize(dialog->parentWidget(), {860, 600}));

    QPushButton *close = pushButton("closeTrust", trusted ? "Close" : "Not now");
    QPushButton *change =
        trusted ? pushButton("distrustProject", "Stop trusting", Role::Danger)
                : pushButton("trustProject", "Trust " + countOf(project.shownFiles().size(), "file"),
                             Role::Primary);
    QObject::connect(close, &QPushButton::clicked, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::rejected, &workbench, [&workbench] { showConfigBanners(workbench); });
    QObject::connect(change, &QPushButton::clicked, dialog, [&workbench, dialog, project, trusted] {
        setProjectTrust(workbench, project, !trusted);
        dialog->accept();
    });

    auto *buttons = new QHBoxLayout;
    buttons->addWidget(
        wrappedLabel("Trust covers exactly this content. After any change you are asked again.", Role::Muted),
        1);
    buttons->addWidget(close);
    buttons->addWidget(change);
    auto *column = new QVBoxLayout(dialog);
    column->setContentsMargins(16, 14, 16, 14);
    column->setSpacing(10);
    column->addWidget(
        plainLabel(trusted ? "You trust this configuration" : "Trust this configuration?", Role::Title));
    column->addWidget(
        wrappedLabel(revealHidden(project.name()) +
                     " can lift approvals, share your folders and keys, choose where prompts are sent, "
                     "and run programs outside the sandbox."));
    column->addLayout(projectViewer(project), 1);
    column->addLayout(buttons);
    dialog->open();
    close->setFocus();
}

void reviewProject(Workbench &workbench)
{
    const QString folder =
        workbench.hasThread() ? projectFolder(workbench.currentThread().settings) : workbench.folder();
    workbench.core().inEngine(
        [folder](Engine &engine) { return readProject(engine.paths(), folder); }, &workbench,
        [&workbench](const Result<Project> &project) {
            if (!project)
                workbench.showError(project.error());
            else if (project->trust == Trust::NoProject)
                workbench.frame().showMessage("This project has no .paddock/config.json and no .mcp.json.");
            else
                showTrustDialog(workbench, *project);
        });
}

} // namespace

void installProjectTrust(Workbench &workbench)
{
    workbench.frame().addCommand(
        {"reviewProject", "Project configuration…", Menu::File, "Ctrl+Alt+,", "shield-check"},
        [&workbench] { reviewProject(workbench); });
    QObject::connect(&workbench, &Workbench::threadOpened, &workbench,
                     [&workbench] { showConfigBanners(workbench); });
}

} // namespace paddock
