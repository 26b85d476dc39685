#include "core/engine/Session.h"
#include "core/undo/Undo.h"
#include "ui/changes/ChangeListModel.h"
#include "ui/changes/ChangesView.h"
#include "ui/changes/OfferUndo.h"
#include "ui/code/PaneColumn.h"
#include "ui/snapshots/ActionDialog.h"
#include "ui/snapshots/Dialogs.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QListView>
#include <QPushButton>

namespace paddock {

namespace {

void announceRestore(Workbench &workbench, const Restored &restored)
{
    const QString what = restored.setAside.isEmpty()
                             ? "Restored. "
                             : "Rewound. What followed is kept as a thread of its own. ";
    const QString files = restored.changes.isEmpty() ? "No file differed."
                                                     : "Files: " + summarizeChanges(restored.changes) + '.';
    offerUndo(workbench, what + files, restored);
}

// A selected row has a tick, and the others an empty ring.
class TickedDelegate : public MarkDelegate {
public:
    using MarkDelegate::MarkDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem *option, const QModelIndex &index) const override
    {
        option->features |= QStyleOptionViewItem::HasDecoration;
        option->icon = option->state & QStyle::State_Selected ? Theme::icon("done", Color::Accent)
                                                              : Theme::icon("queued", Color::Faint);
        MarkDelegate::initStyleOption(option, index);
    }
};

class RestoreDialog : public ActionDialog {
public:
    // With `beforePrompt`, it rewinds to just before that prompt. `then` follows a success.
    RestoreDialog(Workbench &workbench, const QString &title, const RestoreRequest &request,
                  qint64 beforePrompt, std::function<void(const Restored &)> then)
        : ActionDialog(workbench, "restoreDialog", title,
                       beforePrompt     ? "Rewind and send"
                       : request.rewind ? "Rewind"
                                        : "Restore files"),
          m_workbench(workbench),
          m_request(request),
          m_beforePrompt(beforePrompt),
          m_then(std::move(then)),
          m_changes(new ChangesView(workbench)),
          m_files(new ChangeListModel(this)),
          m_chooser(named(new QListView, "restoreChooser", "Files to restore")),
          m_pages(new QStackedWidget)
    {
        makeRoomy();
        m_chooser->setModel(m_files);
        m_chooser->setItemDelegate(new TickedDelegate(m_chooser));
        padRows(m_chooser);
        m_chooser->setUniformItemSizes(true);
        m_chooser->setFrameShape(QFrame::NoFrame);
        m_chooser->setSelectionMode(QAbstractItemView::MultiSelection);
        m_pages->addWidget(m_changes);
        m_pages->addWidget(m_chooser);
        body()->addWidget(framed(m_pages));
        addOptions();
        connect(m_chooser->selectionModel(), &QItemSelectionModel::selectionChanged, this,
                &RestoreDialog::refreshButton);
        connect(confirmButton(), &QPushButton::clicked, this, &RestoreDialog::carryOut);
        loadPreview();
    }

private:
    void addOptions()
    {
        if (!m_request.rewind) {
            auto *choose = named(new QCheckBox("Only chosen files"), "restoreChosen", "Only chosen files");
            options()->addWidget(choose);
            connect(choose, &QCheckBox::toggled, this, [this](bool on) {
                m_pages->setCurrentIndex(on ? 1 : 0);
                refreshButton();
            });
        }
        if (!m_beforePrompt) {
            auto *git = named(new QCheckBox("Git history too"), "restoreGit", "Git history too");
            git->setToolTip("Also puts .git folders back, which drops the commits made since");
            options()->addWidget(git);
            connect(git, &QCheckBox::toggled, this, [this](bool on) {
                m_request.includeGit = on;
                loadPreview();
            });
        }
    }

    bool isChoosing() const { return m_pages->currentWidget() == m_chooser; }

    void refreshButton()
    {
        const qsizetype chosen = m_chooser->selectionModel()->selectedRows().size();
        if (!m_request.rewind)
            confirmButton()->setText(!isChoosing() ? "Restore files"
                                     : chosen == 0 ? "Click the files to restore"
                                                   : "Restore " + countOf(chosen, "file"));
        confirmButton()->setEnabled(m_previewed &&
                                    (m_request.rewind || (isChoosing() ? chosen : m_files->rowCount()) > 0));
    }

    void loadPreview()
    {
        m_previewed = false;
        refreshButton();
        m_changes->setEmptyText("Comparing…", "Looking at the files as they are now.");
        m_workbench.inSession(
            [request = m_request, prompt = m_beforePrompt](Session &session) {
                return prompt ? previewRewindBeforePrompt(session, prompt) : previewRestore(session, request);
            },
            this,
            [this, git = m_request.includeGit](const Result<RestorePreview> &preview) {
                if (git == m_request.includeGit)
                    showPreview(preview);
            });
    }

    void showPreview(const Result<RestorePreview> &preview)
    {
        if (!preview) {
            m_changes->setEmptyText("This cannot be done", preview.error().message);
            return;
        }
        QStringList text;
        QStringList warnings = preview->warnings;
        if (m_request.rewind)
            text.append(QString("The conversation goes back too: %1 and %2 move to a thread of their own.")
                            .arg(countOf(preview->promptsSetAside, "prompt"),
                                 countOf(preview->callsSetAside, "call")));
        if (!preview->changes.isEmpty())
            text.append("Files: " + summarizeChanges(preview->changes) + '.');
        text.append("A snapshot of the present is taken first, so this can be undone.");
        for (const SnapshotChange &change : preview->changes) {
            if (change.path.section('/', -1) == ".git")
                warnings.append(QString("The repository %1 is put back as well.").arg(change.path));
        }
        setExplanation(text.join(' '));
        setWarnings(warnings);
        m_changes->setEmptyText("No file changes", "The files are already as they were then.");
        m_changes->setRoots({preview->presentRoot, preview->resultRoot});
        m_files->setChanges(preview->changes);
        m_previewed = true;
        refreshButton();
    }

    void carryOut()
    {
        RestoreRequest request = m_request;
        for (const QModelIndex &row :
             isChoosing() ? m_chooser->selectionModel()->selectedRows() : QModelIndexList())
            request.paths.append(m_files->changes()[row.row()].path);
        setWorking(true);
        withdrawUndo(m_workbench);
        m_workbench.inSession(
            [request, prompt = m_beforePrompt](Session &session) {
                return prompt ? rewindBeforePrompt(session, prompt) : restore(session, request);
            },
            this,
            [this](const Result<Restored> &restored) {
                setWorking(false);
                if (!restored)
                    return showFailure(restored.error());
                m_workbench.select({});
                m_then(*restored);
                accept();
            });
    }

    Workbench &m_workbench;
    RestoreRequest m_request;
    qint64 m_beforePrompt;
    std::function<void(const Restored &)> m_then;
    ChangesView *m_changes;
    ChangeListModel *m_files;
    QListView *m_chooser;
    QStackedWidget *m_pages;
    bool m_previewed = false;
};

} // namespace

bool checkIdle(Workbench &workbench)
{
    if (workbench.isRunning())
        workbench.showError({"The agent is still working. Stop it first."});
    return !workbench.isRunning();
}

ThreadPoint pointOf(const Workbench &workbench, const Selection &moment)
{
    const Timeline &timeline = workbench.timeline();
    if (const Call *call = timeline.call(moment.id)) {
        const QString description = "after " + nameOfCall(*call);
        return call->snapshotAfter
                   ? ThreadPoint{call->snapshotAfter->id, 0, description}
                   : ThreadPoint{{}, std::max(call->requestEvent, call->resultEvent), description};
    }
    if (const qsizetype index = indexOfSnapshot(timeline, moment.id); index >= 0)
        return {moment.id, 0,
                index == 0 ? "the start"
                           : "“" + describeSnapshot(timeline, timeline.snapshots()[index]) + "”"};
    return {{}, moment.event, moment.event ? "this step" : "now"};
}

QString summarizeChanges(const QList<SnapshotChange> &changes)
{
    using enum SnapshotChange::Kind;
    const auto count = [&](SnapshotChange::Kind kind) {
        return std::ranges::count(changes, kind, &SnapshotChange::kind);
    };
    return countsInWords(count(Added), count(Changed), count(Deleted));
}

void askToRestore(Workbench &workbench, const ThreadPoint &point, bool rewind)
{
    if (!checkIdle(workbench))
        return;
    (new RestoreDialog(workbench, (rewind ? "Rewind to " : "Restore the files to ") + point.description,
                       {.snapshot = point.snapshot, .rewind = rewind, .afterEvent = point.afterEvent}, 0,
                       [&workbench](const Restored &restored) { announceRestore(workbench, restored); }))
        ->open();
}

void askToReplacePrompt(Workbench &workbench, qint64 promptEvent, const event::Prompt &prompt)
{
    if (!checkIdle(workbench))
        return;
    (new RestoreDialog(workbench, "Run again from the edited prompt", {.rewind = true}, promptEvent,
                       [&workbench, prompt](const Restored &) { workbench.sendPrompt(prompt); }))
        ->open();
}

} // namespace paddock
